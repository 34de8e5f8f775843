"""The ocean model's skill: on held-out climate models and on ERSST up to 1981 or, with --test, from 1982.

Choose nothing by --test. SSTCAST_SKILL_DATA is the folder that holds climate_models/ and dynamical/.
"""

import argparse
import os
import sys
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr

import sstcast
from sstcast.climate.anomalies import Climatology
from sstcast.climate.modes import leading_modes
from sstcast.climate.months import months_of, to_dates
from sstcast.climate.regions import NINO34, Box
from sstcast.data.observed import Observed
from sstcast.data.record import Record
from sstcast.ocean import OceanModel, Projection
from sstcast.ocean.fitting import SPIN_UP, Runs, fit
from sstcast.ocean.model import summarised, waves
from sstcast.ocean.reading import Reading

FIRST_YEAR, FIRST_DEVELOPED, FIRST_TESTED = 1871, 1950, 1982
LEADS = [3, 6, 9, 12, 18]
HELD_OUT = ["ACCESS", "CMCC", "FGOALS", "GFDL", "IPSL", "MIROC", "MRI"]  # families of climate models
NORTH_PACIFIC = Box(20, 60, 110, 260)
PARTS = {
    "30°S-30°N": Box(-30, 30, 0, 360),
    "the Pacific": Box(-30, 60, 110, 290),
    "20°S-20°N of it": Box(-20, 20, 120, 290),
}
RESAMPLES, BLOCK_YEARS = 1000, 3

Forecast = Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray]  # amplitudes, months, rows: [row, lead, mode]


def correlation(forecast: np.ndarray, observed: np.ndarray) -> float:
    return float(np.corrcoef(forecast, observed)[0, 1])


def show(heading: str, rows: dict) -> None:
    print(f"{heading}\n{pd.DataFrame(rows).T.to_string(float_format='{:.3f}'.format)}\n", flush=True)


def linear(model: OceanModel) -> Forecast:
    return lambda *known: np.stack([model.forecast(*known, [lead]) for lead in LEADS], axis=1)


def network(runs: Runs, first_guess: Forecast | None, narrow: int, wide: int, noise: float, decay: float) -> Forecast:
    """Two hidden layers, on the ridge's history, runs and shares. With a `first_guess` it learns that one's errors."""
    import torch

    def guess(amplitudes: np.ndarray, months: np.ndarray, rows: np.ndarray) -> np.ndarray:
        return first_guess(amplitudes, months, rows) if first_guess else summarised(amplitudes, rows)[1][:, None]

    parts = []
    rows = np.arange(SPIN_UP, len(runs.months) - max(LEADS))
    for amplitudes, scale, share in zip(runs.amplitudes, *runs.scales_and_shares(), strict=True):
        scaled = scale * (amplitudes - amplitudes.mean(axis=0))
        errors = scaled[rows[:, None] + LEADS] - guess(scaled, runs.months, rows)
        shares = np.full(len(rows), share * len(runs.names))
        of_run = summarised(scaled, rows)[0], waves(runs.months[rows]), errors.reshape(len(rows), -1), shares
        parts.append([torch.tensor(part, dtype=torch.float32) for part in of_run])
    history, wave, errors, shares = map(torch.cat, zip(*parts, strict=True))
    del parts

    torch.manual_seed(0)
    nn, spread, epochs, batch = torch.nn, 3.0, 5, 512
    narrowing = nn.Linear(history.shape[1], narrow, bias=False)
    layers = nn.Sequential(
        nn.Linear(3 * (narrow + 1), wide), nn.SiLU(), nn.Linear(wide, wide), nn.SiLU(), nn.Linear(wide, errors.shape[1])
    )

    def output(history: torch.Tensor, wave: torch.Tensor) -> torch.Tensor:
        narrowed = nn.functional.pad(narrowing(history / spread), (0, 1), value=1.0)
        return spread * layers((narrowed[:, None] * wave[:, :, None]).flatten(1))

    steps = len(history) // batch
    optimiser = torch.optim.AdamW([*narrowing.parameters(), *layers.parameters()], weight_decay=decay)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 0.002, total_steps=epochs * steps, pct_start=0.1)
    for _ in range(epochs):
        for drawn in torch.randperm(len(history))[: steps * batch].view(steps, batch):
            noisy = history[drawn] + noise * torch.randn(batch, history.shape[1])
            optimiser.zero_grad()
            (((output(noisy, wave[drawn]) - errors[drawn]) ** 2).mean(dim=1) * shares[drawn]).mean().backward()
            optimiser.step()
            schedule.step()

    def forecast(amplitudes: np.ndarray, months: np.ndarray, rows: np.ndarray) -> np.ndarray:
        inputs = summarised(amplitudes, rows)[0], waves(months[rows])
        added = output(*(torch.tensor(part, dtype=torch.float32) for part in inputs)).detach().numpy()
        return guess(amplitudes, months, rows) + added.reshape(len(rows), len(LEADS), -1)

    return forecast


def scores(forecast: Forecast, amplitudes: np.ndarray, months: np.ndarray, indices: dict, first: int) -> dict:
    """Of the target months from that year. `indices` has each one's weights on the modes, and its true series."""
    targets = np.flatnonzero(months // 12 >= first)
    starts = np.arange(targets[0] - max(LEADS), targets[-1])
    ahead, level = forecast(amplitudes, months, starts), summarised(amplitudes, starts)[1]
    rows = targets[:, None] - LEADS - starts[0]
    ahead, truth = ahead[rows, np.arange(len(LEADS))], amplitudes[targets, None]
    found = {
        f"{name} {lead}": correlation(ahead[:, LEADS.index(lead)] @ weights, series[targets])
        for name, (weights, series) in indices.items()
        for lead in (6, 12)
    }
    return found | {"field": 1 - ((ahead - truth) ** 2).sum() / ((level[rows] - truth) ** 2).sum()}


def ridge_and_networks(runs: Runs) -> None:
    is_held = np.isin(runs.families, HELD_OUT)
    taught = runs.take(~is_held)
    model = fit(taught)
    ridge, alone = linear(model), network(taught, None, narrow=96, wide=256, noise=2.0, decay=1.0)
    methods = {
        "ridge": ridge,
        "network": alone,
        "their mean": lambda *known: (ridge(*known) + alone(*known)) / 2,
        "ridge + network on its errors": network(taught, ridge, narrow=32, wide=128, noise=3.0, decay=0.3),
    }

    def anomalies(values: np.ndarray, months: np.ndarray) -> np.ndarray:
        base = months // 12 < FIRST_DEVELOPED
        return values - Climatology.fit(months[base], values[base], trend=False).at(months)

    north = model.patterns[:, NORTH_PACIFIC.holds(model.squares.lat, model.squares.lon)]
    north = north - model.patterns.mean(axis=1, keepdims=True)
    pdo = north @ leading_modes(runs.amplitudes[:, ::12].reshape(-1, len(north)) @ north, 1)[0][0]
    held = [anomalies(amplitudes, runs.months) for amplitudes in runs.amplitudes[is_held]]
    rows = {}
    for name, forecast in methods.items():
        by_run = []
        for run in held:
            indices = {"Niño3.4": (runs.nino34, run @ runs.nino34), "PDO": (pdo, run @ pdo)}
            by_run.append(scores(forecast, run, runs.months, indices, FIRST_DEVELOPED))
        rows[name] = pd.DataFrame(by_run).mean()
    show(f"{len(held)} held-out runs from {FIRST_DEVELOPED}: R at two leads, and the field's skill over all", rows)

    months = np.arange(12 * FIRST_YEAR, 12 * FIRST_TESTED)
    sst = Record.of_field(Observed().sst(months, Box(-62, 62, 0, 360)), months)
    amplitudes = Projection(model, sst).amplitudes(lambda values: anomalies(values, months))
    nino34 = sst.values[:, NINO34.holds(sst.columns.lat, sst.columns.lon)].mean(axis=1)
    series = anomalies(
        np.column_stack([nino34, Record.of_indices({"pdo": Observed().index("pdo")}, months).values]), months
    )
    weights = Reading.fit(amplitudes, series, np.flatnonzero(months // 12 < FIRST_DEVELOPED)).coef
    indices = {name: (weights[:, number], series[:, number]) for number, name in enumerate(("Niño3.4", "PDO"))}
    rows = {name: scores(each, amplitudes, months, indices, FIRST_DEVELOPED) for name, each in methods.items()}
    show(f"The same on ERSST, {FIRST_DEVELOPED}-{FIRST_TESTED - 1}", rows)


def with_less_sst() -> None:
    """Niño3.4 as the box's mean of `forecast_sst`, with nothing calibrated."""
    sst = Observed().sst(np.arange(12 * FIRST_YEAR, 12 * FIRST_TESTED), Box(-62, 62, 0, 360))
    box = {"lat": slice(-5, 5), "lon": slice(190, 240)}
    nino34 = sst.sel(box).mean(["lat", "lon"]).groupby("time.month")
    nino34 = nino34 - nino34.mean()
    starts = to_dates(np.arange(12 * FIRST_DEVELOPED, 12 * (FIRST_TESTED - 1)))
    inputs = {
        "all of it": lambda: sst,
        "20 years before the first start": lambda: sst.sel(time=slice(str(FIRST_DEVELOPED - 20), None)),
        "every fifth row and column": lambda: sst[:, 1::5, ::5],
        "half the values missing": lambda: sst.where(np.random.default_rng(0).random(sst.shape, np.float32) < 0.5),
        **{name: lambda part=part: sstcast.Input(sst, box=part) for name, part in PARTS.items()},
    }
    rows = {}
    for name, given in inputs.items():
        forecast = sstcast.forecast_sst(given(), start=starts).sel(box).mean(["lat", "lon"])
        by_lead = {lead: forecast.sel(lead=lead) for lead in (6, 12)}
        rows[name] = {lead: correlation(one, nino34.sel(time=one.time.values)) for lead, one in by_lead.items()}
    show(f"Niño3.4's R by lead, from less of ERSST, for starts in {FIRST_DEVELOPED}-{FIRST_TESTED - 2}", rows)


def by_lead(found: xr.Dataset) -> dict:
    held = (found.lower <= found.observed) & (found.observed <= found.upper)
    r = xr.corr(found.forecast, found.observed, "time")
    return {**{lead: float(r.sel(lead=lead)) for lead in [1, *LEADS]}, "80% held": float(held.mean())}


def intervals_of_r(found: xr.Dataset, lead: int) -> str:
    """90%, from blocks of years."""
    forecast, observed = (found[name].sel(lead=lead).values.reshape(-1, 12) for name in ("forecast", "observed"))
    years = len(forecast)
    firsts = np.random.default_rng(0).integers(years, size=(RESAMPLES, years // BLOCK_YEARS, 1))
    drawn = ((firsts + np.arange(BLOCK_YEARS)) % years).reshape(RESAMPLES, -1)
    low, high = np.quantile(
        [correlation(forecast[rows].ravel(), observed[rows].ravel()) for rows in drawn], [0.05, 0.95]
    )
    return f"{low:.2f} to {high:.2f} at {lead}"


def hindcasts(first: int, last_of_pdo: int, last: int) -> xr.Dataset:
    """Each dataset as it comes, but for its years and leads. Returns Niño3.4's predictions."""
    of_pdo = {"data": "pdo_forecast", "years": [FIRST_YEAR, last_of_pdo]}
    of_enso = {"data": "enso", "years": [int(Observed().sst_months()[0]) // 12, last]}
    every_lead = list(range(1, max(LEADS) + 1))
    jobs = {
        "PDO": of_pdo | {"leads": every_lead},
        "PDO, model.ocean=false": of_pdo | {"model_ocean": False},
        "PDO, model=lim": of_pdo | {"model": "lim"},
        "Niño3.4": of_enso | {"leads": every_lead},
        "Niño3.4, model.ocean=false": of_enso | {"model_ocean": False},
    }
    for index in ("iod", "tna", "atl3"):
        jobs[index] = of_enso | {"data_index": index}
        jobs[f"{index}, model.ocean=false"] = jobs[index] | {"model_ocean": False}
    found = {
        name: sstcast.train(**{"leads": [1, *LEADS]} | job, split_first=first, probabilities=True).predictions
        for name, job in jobs.items()
    }
    show(
        f"R by lead from {first}, to {last_of_pdo} for the PDO and else to {last}",
        {n: by_lead(f) for n, f in found.items()},
    )
    for name in ("PDO", "Niño3.4"):
        held = (found[name].lower <= found[name].observed) & (found[name].observed <= found[name].upper)
        print(f"{name}: R lies in", *(intervals_of_r(found[name], lead) for lead in (6, 12)), sep="  ")
        print("  80% held, by lead:", *(f"{share:.0%}" for share in held.mean("time").values), end="\n\n")
    return found["Niño3.4"]


def june_starts(ours: xr.Dataset, path: Path) -> None:
    """NMME starts on 1 June, so our last month is May, and its lead 0.5 is our 1."""
    nmme = xr.load_dataset(path).n34a.mean("model")
    rows = {}
    for lead in range(1, 13):
        theirs = nmme.sel(lead=lead - 0.5)
        theirs = theirs.assign_coords(init_time=to_dates(months_of(theirs.init_time) + lead - 1)).rename(
            init_time="time"
        )
        theirs, found = xr.align(theirs.dropna("time"), ours.sel(lead=lead))
        rows[found.time.dt.strftime("%b").values[0]] = {
            "sstcast": correlation(found.forecast, found.observed),
            "NMME": correlation(theirs, found.observed),
            "their mean": correlation(found.forecast.values + theirs.values, found.observed),
            "starts": len(theirs),
        }
    show("Niño3.4's R from June starts, from 1991", rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--test", action="store_true", help="score the test years")
    arguments = parser.parse_args()
    folder = Path(os.environ.get("SSTCAST_SKILL_DATA", ""))
    if not (folder / "climate_models").is_dir():
        sys.exit("set SSTCAST_SKILL_DATA to the folder that holds climate_models/ and dynamical/")
    if arguments.test:
        nino34 = hindcasts(FIRST_TESTED, 2010, 2022)
        show("Niño3.4 from 2002", {"R": by_lead(nino34.sel(time=slice("2002", None)))})
        june_starts(nino34, folder / "dynamical" / "nmme_nino34_june_starts.nc")
        return
    ridge_and_networks(Runs.read(folder / "climate_models" / "cmip6_sst_40eofs_5deg.nc"))
    with_less_sst()
    hindcasts(FIRST_DEVELOPED, FIRST_TESTED - 1, FIRST_TESTED - 1)


if __name__ == "__main__":
    main()
