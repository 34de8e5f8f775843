import numpy as np
import pytest
from numpy.testing import assert_allclose

from sstcast.data.datasets import pdo_forecast
from sstcast.data.observed import Observed
from sstcast.data.own import Input, monthly
from sstcast.data.simulated import SimulatedOcean
from sstcast.extractors import Lags
from sstcast.hindcast import Holdout, hindcasts
from sstcast.hindcast.pipeline import run_together
from sstcast.models import Ridge
from sstcast.models.nets import stack
from sstcast.tuning.search import tune
from tests.configs import config_of, pipeline_of, search_of, shortened

SMALL = (
    "source=simulated",
    "data=pdo_forecast",
    "data.years=[1950,1990]",
    "extractor.modes=3",
    "extractor.window=3",
    "probabilities=true",
)


def test_all_leads_are_one_stack_and_adding_one_changes_no_other(monkeypatch):
    calls, train = [], stack.train_stack
    monkeypatch.setattr(stack, "train_stack", lambda *args, **options: calls.append(1) or train(*args, **options))
    both = run_together(pipeline_of(config_of(*SMALL, *shortened("gru"), "data.leads=[1,6]")).by_case())
    assert len(calls) == 1
    alone = pipeline_of(config_of(*SMALL, *shortened("gru"), "data.leads=6")).run()
    for name, values in alone.predictions.arrays.items():
        assert_allclose(both[1].predictions.arrays[name], values, atol=1e-4)
    assert set(alone.plan.samples.timing.time - alone.plan.samples.timing.last_usable) == {6}


def test_each_lead_is_tuned_on_its_own():
    tuning = "tune=bayes", "tune.trials=4", "tune.folds=2", "tune.winner=best"
    config = config_of(*SMALL, "model=lim", "data.leads=[1,6]", *tuning)
    best, studies = tune(pipeline_of(config), search_of(config))
    assert [study.study_name for study in studies] == ["1950-1981 at lead 1", "1950-1981 at lead 6"]
    for result, study in zip(run_together(best.by_case()), studies, strict=True):
        assert result.forecasters[0].model.penalty == study.best_params["model.penalty"]


def test_the_references_are_the_latest_anomaly_and_its_regression():
    task = pdo_forecast(SimulatedOcean(), (1950, 1990), 3, box=None)
    (result,) = hindcasts(task, Lags(1), Ridge(), Holdout(1982))
    anomaly = (task.target.values - result.forecasters[0].baseline.at(task.time))[:, 0]
    train, found = anomaly[3 : 32 * 12 - 2], result.predictions
    damping = train[3:] @ train[:-3] / (train[:-3] @ train[:-3])
    for name, share in (("persistence", 1), ("damped_persistence", damping)):
        assert_allclose((found.references[name] - found.baseline)[:, 0], share * anomaly[-111:-3])
    assert found.scores()["persistence/rmse"] == pytest.approx(
        np.sqrt(np.mean((anomaly[-111:-3] - anomaly[-108:]) ** 2))
    )


@pytest.mark.parametrize("baseline", ["auto", "trend"])
def test_damped_persistence_is_not_handicapped_by_a_forced_trend(real_data, baseline):
    index = Observed().index("nino34").rename("nino34").sel(time=slice("1950", "2020"))
    (result,) = hindcasts(monthly(Input(index), leads=12), Lags(1), Ridge(), Holdout(1998), baseline=baseline)
    years = index.to_numpy().reshape(-1, 12)
    years = years - years[:47].mean(axis=0)
    damping = (years[1:47] * years[:46]).sum() / (years[:46] ** 2).sum()
    from_flat = np.sqrt(np.mean((years[48:] - damping * years[47:-1]) ** 2))
    scores = result.predictions.scores()
    assert scores["damped_persistence/rmse"] == pytest.approx(from_flat, abs=0.01)
    assert scores["damped_persistence/rmse"] < scores["trend/rmse"] - 0.01
