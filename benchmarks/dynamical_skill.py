"""Dynamical models' hindcasts, calibrated and combined: three regions' rain, and NMME's Niño3.4.

Seven blocks of years are each forecast from the other six. A region's skill is the mean over its cells of
1 - MSE / MSE of the training mean, without the cells that have a gap or a lower tercile of zero.
"""

import warnings
from importlib.util import find_spec
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from regions import REGIONS, files_of, for_deepscale, hindcast_folder

import sstcast
from sstcast.data.own import dynamical

BLOCKS = 7
METHODS: dict[str, dict[str, Any]] = {
    "auto": {},
    "auto without SST": {"extractor": "lags"},
    "cca": {"model": "cca"},
    "cca, made normal": {"model": "cca", "model_transform": "normal"},
    "pcr": {"model": "pcr"},
    "local": {"model": "local"},
    "mean": {"model": "mean"},
}


def region_scores(region: str) -> dict[str, tuple[float, float]]:
    """Each method's skill and RPSS."""
    observed, models = files_of(region)
    scores = {}
    for method, options in METHODS.items():
        run = sstcast.train(observed, models=models, split="blocked", split_blocks=BLOCKS, **options)
        found = run.predictions
        counts = found.observed.notnull().all("time") & (found.observed.fillna(0).quantile(1 / 3, "time") > 0)
        scores[method] = skill(found.forecast, found, counts), float(run.scores.rpss.where(counts).mean())
    if find_spec("deepscale"):
        scores["accord-deepscale's CCA"] = skill(found.forecast.copy(data=deepscale_cca(region)), found, counts), np.nan
    return scores


def skill(forecast: xr.DataArray, found: xr.Dataset, counts: xr.DataArray) -> float:
    ours, flat = (
        ((values - found.observed) ** 2).sum("time").where(counts) for values in (forecast, found.climatology)
    )
    return float((1 - ours / flat).mean())


def deepscale_cca(region: str) -> np.ndarray:
    """[year, lat, lon]: the mean of each model's, with its default settings."""
    from deepscale.methods.cca import CCAMethod

    observed, models = files_of(region)
    task = dynamical({"path": observed}, models={name: {"path": path} for name, path in models.items()})
    target = for_deepscale(task.target, is_model=False)
    forecasts = np.zeros(target.shape)
    for model in (for_deepscale(driver, is_model=True) for driver in task.models):
        for test in np.array_split(np.arange(len(target)), BLOCKS):
            method = CCAMethod()
            with warnings.catch_warnings(action="ignore"):
                method.fit(model.drop_isel(year=test), target.drop_isel(year=test))
                forecasts[test] += [method.predict(model.isel(year=year)).mean("member") for year in test]
    return forecasts / len(task.models)


def nino34_crps(split: dict[str, Any]) -> pd.DataFrame:
    """In °C, by lead: of `auto`, and of all the members pooled, each less its model's mean error in training."""
    path = hindcast_folder() / "nmme_nino34_june_starts.nc"
    run = sstcast.train(path, variable="obs_n34", models={"nmme": {"path": path, "variable": "ssta"}}, split=split)
    with xr.open_dataset(path, decode_timedelta=False) as nmme:
        nmme = nmme.load().assign_coords(init_time=nmme.init_time.dt.year)
    rows = {}
    for lead, season in enumerate(run.scores.season.to_numpy()):
        found = run.predictions.sel(season=season)
        starts = (found.time.dt.year - (lead > 6)).to_numpy()
        members, observed = nmme.ssta.isel(lead=lead), nmme.obs_n34.isel(lead=lead)
        known = np.arange(nmme.init_time[0], starts[-1] + 1)
        blocks = np.array_split(starts, BLOCKS if split["name"] == "blocked" else len(starts))
        pooled = []
        for test in blocks:
            train = np.setdiff1d(known, test) if split["name"] == "blocked" else known[known < test[0]]
            corrected = members - (members.mean("member") - observed).sel(init_time=train).mean("init_time")
            pooled += [
                ensemble_crps(corrected.sel(init_time=year), float(observed.sel(init_time=year))) for year in test
            ]
        held = (found.lower <= found.observed) & (found.observed <= found.upper)
        rows[season] = {"auto": float(found.crps.mean()), "pooled": np.mean(pooled), "80% held": float(held.mean())}
    table = pd.DataFrame(rows)
    return table.assign(mean=table.mean(axis=1))


def ensemble_crps(members: xr.DataArray, observed: float) -> float:
    values = members.to_numpy()[np.isfinite(members.to_numpy())]
    return float(np.abs(values - observed).mean() - np.abs(values[:, None] - values).mean() / 2)


def main() -> None:
    by_region = {region: region_scores(region) for region in REGIONS}
    for number, score in enumerate(("Skill", "RPSS")):
        table = pd.DataFrame(by_region).map(lambda scores, number=number: scores[number]).dropna()
        print(f"{score} of dynamical models' rain\n{table.assign(mean=table.mean(axis=1)).round(3)}\n", flush=True)
    for split in ({"name": "blocked", "blocks": BLOCKS}, {"name": "forward"}):
        print(f"CRPS of NMME's Niño3.4 from June, split={split['name']}\n{nino34_crps(split).round(3).to_string()}\n")


if __name__ == "__main__":
    main()
