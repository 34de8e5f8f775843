"""Tanzania's four models, with each of 37 years left out in turn, on one core.

Each side has its arrays in memory, fits a CCA of three modes for each model and year, averages the models, and gives
tercile probabilities and scores. sstcast also gives intervals, the CRPS and four reference forecasts, and calibrates
each year's probabilities without that year. `auto` reads the observed SST too.
"""

from dataclasses import replace

import deepscale
from harness import Side, compare, one_core, timed
from regions import files_of, for_deepscale

from sstcast.data.observed import Observed
from sstcast.data.own import dynamical
from sstcast.extractors import Eofs, Extractor, Lags
from sstcast.hindcast import LeaveOut, Pipeline, Strict
from sstcast.models import Auto, Cca, Model

TROPICS = (-15, 15, 0, 360)
REPEATS = 5


def main() -> None:
    observed, paths = files_of("Tanzania")
    models = {name: {"path": path} for name, path in paths.items()}
    task = dynamical({"path": observed}, models=models, field={"box": TROPICS}, source=Observed())
    target = for_deepscale(task.target, is_model=False)
    tracks = {"rain": {driver.name: (for_deepscale(driver, is_model=True), None) for driver in task.models}}

    def ours(extractor: Extractor, model: Model) -> float:
        drivers = task.models if isinstance(extractor, Lags) else task.predictors
        anew = replace(task, predictors=[replace(driver) for driver in drivers])  # nothing is kept between repeats
        pipeline = Pipeline(anew, extractor, model, LeaveOut(1), Strict(), probabilities=True, threads=1)
        return pipeline.run().predictions.scores()["rpss"]

    def theirs() -> float:
        return deepscale.seasonal_mme(tracks, target, verbose=False).skill_report.scores["rpss"]

    with one_core():
        peer = Side("accord-deepscale", *timed(theirs, repeats=REPEATS))
        cca = timed(lambda: ours(Lags(), Cca(3, 3, 3, search=False, threads=1)), repeats=REPEATS)
        auto = timed(lambda: ours(Eofs(TROPICS, 12), Auto(threads=1)), repeats=REPEATS)
    compare("A CCA for each of four models, in 37 folds", Side("sstcast", *cca), [peer], skill="RPSS", tolerance=0.01)
    compare("model=auto on the same", Side("sstcast", *auto), [peer], skill="RPSS", tolerance=0.01)


if __name__ == "__main__":
    main()
