"""`model=auto` and `ridge` on 30 years of invented targets: noise, and a known correlation with ERSST's Niño3.4.

Each is 600 series in each of three periods, and the later 15 years are tested.
"""

import numpy as np
import pandas as pd
import xarray as xr

from sstcast.climate.regions import INDO_PACIFIC, NINO34
from sstcast.data.observed import Observed
from sstcast.data.own import Input, seasonal
from sstcast.extractors import Eofs, Oceans
from sstcast.hindcast import Forward, hindcast
from sstcast.models import Auto, Ridge

SERIES, YEARS, FIRST_YEARS = 600, 30, (1961, 1976, 1991)
MODELS = {"auto": (Oceans(), Auto()), "ridge": (Eofs(INDO_PACIFIC), Ridge())}
OCEAN = Observed()


def scores(model: str, correlation: float, stations: int, first_year: int) -> dict[str, float]:
    years = first_year + np.arange(YEARS)
    springs = (12 * years[:, None] + [2, 3, 4]).ravel()
    nino = OCEAN.sst(springs, NINO34).mean(["lat", "lon"]).values.reshape(YEARS, -1).mean(axis=1)
    nino = (nino - nino.mean()) / nino.std()
    noise = np.random.default_rng(first_year).normal(size=(YEARS, SERIES))
    values = correlation * nino[:, None] + np.sqrt(1 - correlation**2) * noise
    target = xr.DataArray(values, {"year": years, "station": np.arange(SERIES).astype(str)}, name="invented")

    extractor, fitted = MODELS[model]
    task = seasonal(Input(target, "JJAS"), Input(box=extractor.box), source=OCEAN)
    task = task.with_target(networks=SERIES // stations)
    found = hindcast(task, extractor, fitted, Forward(), probabilities=True).predictions
    told = [np.polyval(np.polyfit(nino[:year], values[:year], 1), nino[year]) for year in range(YEARS // 2, YEARS)]

    def skill(forecast: np.ndarray) -> float:
        ours, flat = (
            ((each - found.observed) ** 2).sum(axis=0) for each in (forecast, found.references["climatology"])
        )
        return float(np.mean(1 - ours / flat))

    return {
        "skill": skill(found.forecast),
        "of the regression that was told": skill(np.array(told)),
        "an outer chance of 50%": (np.fmax(found.odds["p_below"], found.odds["p_above"]) >= 0.5).mean(),
        "80% held": found.own_scores()["coverage"],
    }


def main() -> None:
    rows = {
        (f"correlation {correlation}", f"{stations} stations", model): pd.DataFrame(
            scores(model, correlation, stations, first_year) for first_year in FIRST_YEARS
        ).mean()
        for correlation in (0.0, 0.4)
        for stations in (1, 30)
        for model in MODELS
    }
    print(f"{YEARS} years; skill is against the training mean\n{pd.DataFrame(rows).T.round(3).to_string()}")


if __name__ == "__main__":
    main()
