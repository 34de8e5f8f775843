"""`sstcast.train` gives the command's numbers, from any kind of input, and writes nothing."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from numpy.testing import assert_allclose
from sklearn import linear_model
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import sstcast
from sstcast import Input, InputError
from sstcast.data.own import seasonal
from sstcast.extractors import BoxMean, Eofs, Lags, Zones
from sstcast.hindcast import Blocked, Forward, Holdout, hindcast
from sstcast.models import Blend, Cca, Lim, MultipleRegression, Ridge, Stepwise
from sstcast.models.nets import Net
from tests import files
from tests.configs import config_of, options, shortened

SST, INDICES = files.sst(), files.indices()
PDO = INDICES.pdo
RAIN = files.stations()
NINO = {"field": SST, "extractor": "nino34", "split": "holdout"}


def summers(series):
    of_summer = series[series.index.month.isin([6, 7, 8, 9])]
    return of_summer.groupby(of_summer.index.year).mean()


CHOICES = [f"{group}={name}" for group in ("model", "extractor") for name in options(group)]


@pytest.mark.usefixtures("ready_store", "undrawn")
@pytest.mark.parametrize(
    "choice", [pytest.param(choice, marks=() if choice == "model=auto" else pytest.mark.slow) for choice in CHOICES]
)
def test_its_defaults_and_numbers_are_the_commands(choice, train):
    group, name = choice.split("=")
    words = [*(shortened(name) if group == "model" else [choice]), "split=holdout"]
    arguments = dict(word.replace(".", "_").split("=") for word in words)
    arguments = {key: int(value) if value.isdigit() else value for key, value in arguments.items()}
    predictors = {"indices": INDICES[["nino34", "npi"]]} if name == "lags" else {"field": SST}
    run = sstcast.train(PDO, "JJAS", **predictors, **arguments)

    PDO.to_csv("pdo.csv")
    INDICES[["nino34", "npi"]].to_csv("indices.csv")
    SST.to_netcdf("sst.nc")
    path = "data.indices.path=indices.csv" if name == "lags" else "data.field.path=sst.nc"
    target = ["data=seasonal", "data.target.path=pdo.csv", "data.target.season=JJAS"]
    train(*target, path, *words, "shap=false", "hydra.run.dir=out")
    table = pd.read_csv("out/predictions.csv")
    for column in table.columns.drop("time"):
        assert_allclose(run.predictions[column], table[column], atol=1e-6)
    assert run.metrics == pytest.approx(sstcast.load_run("out").metrics, abs=1e-6, nan_ok=True)


@pytest.mark.parametrize(
    ("choice", "part"),
    {
        "model=ridge": Ridge(),
        "model=lim": Lim(),
        "model=cca": Cca(),
        "model=lr": Stepwise(),
        "model=mlr": MultipleRegression(),
        "model=ann": Net("mlp"),
        "model=cnn": Net("cnn"),
        "model=gru": Net("gru"),
        "model=lstm": Net("lstm"),
        "extractor=eofg": Eofs(),
        "extractor=zone": Zones(),
        "extractor=nino34": BoxMean(),
        "extractor=lags": Lags(),
        "split=blocked": Blocked(),
    }.items(),
)
def test_a_constructor_has_the_commands_defaults(choice, part):
    section = config_of("data=wpshrl", choice)[choice.partition("=")[0]]
    stated = {key: value for key, value in section.items() if key not in ("name", "_target_")}
    assert stated == {key: value for key, value in part.to_config().items() if key in stated or value is not None}


@pytest.mark.parametrize(("name", "model"), {"ridge": Ridge(), "blend": Blend()}.items())
def test_the_layer_below_gives_the_same_numbers(name, model):
    box = (-50, 30, 40, 290)
    below = hindcast(seasonal(Input(PDO, "JJAS"), Input(SST)), Eofs(box), model, Forward())
    for run in (sstcast.train(PDO, "JJAS", field=SST, model=given) for given in (name, model)):
        assert_allclose(run.predictions.forecast, below.predictions.forecast[:, 0])


@pytest.mark.parametrize(
    "make",
    [lambda: Eofs(modes=-1), lambda: Ridge(-1), lambda: Net(hidden=0), lambda: Holdout(82), lambda: Input(box=[1])],
)
def test_a_constructor_has_the_commands_limits(make):
    with pytest.raises(InputError, match=r"^\w+=\S+: (input should be greater|its length should be 4)"):
        make()


WIDE = PDO.groupby([PDO.index.year.rename("year"), PDO.index.strftime("%m")]).mean().unstack()
WIDE.columns = pd.date_range("2001", periods=12, freq="MS").strftime("%b")
KINDS = {
    "a DataArray": PDO.to_xarray(),
    "a Dataset": PDO.to_frame().to_xarray(),
    "periods": PDO.to_period("M"),
    "the ends of months": PDO.set_axis(PDO.index + pd.offsets.MonthEnd()),
    "a time zone": PDO.tz_localize("Asia/Tokyo"),
    "no name": PDO.rename(None),
    "a column of dates": PDO.reset_index(),
    "dates as text": PDO.set_axis(PDO.index.strftime("%Y-%m")),
    "years and months": pd.DataFrame({"year": PDO.index.year, "month": PDO.index.month, "pdo": PDO.to_numpy()}),
    "years by months": WIDE,
    "days": PDO.reindex(pd.date_range("1961", "2010-12-31"), method="ffill"),
    "an index of years": summers(PDO).rename_axis(None),
    "an Input": Input(INDICES, column="pdo"),
    "a dictionary": {"path": INDICES, "column": "PDO"},
}


@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_of_object_is_read_alike(kind):
    run = sstcast.train(KINDS[kind], "JJAS", probabilities=False, **NINO)
    assert_allclose(run.predictions.observed, summers(PDO).loc[1994:], atol=1e-6)
    assert str(run.predictions.time.dt.date[0].item()) == "1994-06-01"


def test_stations_come_back_by_name_and_with_their_units():
    long = sstcast.train(RAIN, "JJAS", units="mm", model="ridge", **NINO)
    columns = RAIN.pivot(index="year", columns="station", values="rain").add_prefix("at ")
    wide = sstcast.train(columns, "JJAS", model="ridge", **NINO)  # auto would miss the stations' coordinates
    assert long.predictions.forecast.dims == ("time", "station")
    assert long.scores.lat.sel(station="c") == 12
    assert [long.predictions.forecast.units, long.predictions.p_above.units, long.scores.rmse.units] == [
        "mm",
        "1",
        "mm",
    ]
    assert_allclose(
        wide.scores.msss.sel(station=[f"at {name}" for name in long.scores.station.values]), long.scores.msss
    )
    errors = long.predictions[["forecast", long.scores.msss.reference]] - long.predictions.observed
    ours, reference = (errors**2).mean("time").values()
    assert_allclose(long.scores.msss, 1 - ours / reference)
    assert long.metrics["msss"] == pytest.approx(float(long.scores.msss.mean()))


def test_a_grid_comes_back_on_its_axes_with_its_land():
    target = SST.sel(lon=slice(110, 150))
    run = sstcast.train(target, "OND", **NINO)
    assert run.predictions.forecast.dims == ("time", "lat", "lon")
    assert target[0].isnull().any()
    assert (run.scores.cor.isnull().to_numpy() == target[0].isnull().to_numpy()).all()
    assert_allclose(run.scores.cor, xr.corr(run.predictions.forecast, run.predictions.observed, "time"), atol=1e-6)


def test_results_line_up_with_the_objects_own_labels():
    grid = SST.sel(lat=slice(-15, 15), lon=slice(160, 200))
    grid = grid.assign_coords(lon=(grid.lon + 180) % 360 - 180).sortby("lon")
    numbered = grid.isel(lat=0, drop=True).rename(lon="station").assign_coords(station=100 + np.arange(grid.lon.size))
    for target in (grid, grid.isel(lat=[1]), numbered):
        run = sstcast.train(target, "jun", **NINO | {"field": SST.isel(lat=2)})
        gaps = run.predictions.observed - target
        assert gaps.shape == run.predictions.observed.shape
        assert abs(gaps).max() < 1e-5
    assert run.forecast(as_of="2012-05").predictions.station.to_numpy().tolist() == numbered.station.to_numpy().tolist()
    stacked = sstcast.train(grid.stack(place=["lat", "lon"]), "jun", **NINO)
    assert stacked.scores.sizes["station"] == grid[0].size


def test_a_rate_in_a_series_name_gives_totals():
    run = sstcast.train((PDO + 5).rename("rain (mm/day)"), "jun", total=True, **NINO)
    assert run.predictions.observed.units == "mm"
    assert run.predictions.observed[-1] == pytest.approx(30 * (PDO["2010-06-01"] + 5))


def test_an_object_is_tuned_like_its_name_but_for_what_was_set():
    search = {"tune": {"name": "grid", "points": 2, "folds": 2}, "probabilities": False, **NINO}
    named, given = (sstcast.train(PDO, "JJAS", model=model, **search) for model in ("ridge", Ridge()))
    assert_allclose(given.predictions.forecast, named.predictions.forecast)
    assert given.settings["model"] == named.settings["model"]
    assert sstcast.train(PDO, "JJAS", model=Ridge(lag_decay=7), **search).settings["model"]["lag_decay"] == 7
    lasso = sstcast.train(PDO, "JJAS", model=linear_model.Lasso(9), model_space={"alpha": [0.01, 0.02]}, **search)
    assert lasso.settings["model"]["alpha"] in (0.01, 0.02)


def test_a_series_of_every_month_is_forecast_by_month_and_may_read_a_field():
    run = sstcast.train(PDO, field=SST, leads=[1, 6])
    assert run.name == "monthly-auto"
    assert run.predictions.forecast.dims == ("lead", "time")
    assert run.scores.msss.sel(lead=1) > 0.5 > run.scores.msss.sel(lead=6)


def test_plain_regression_is_one_setting_and_any_regressor_is_a_model():
    common = {"indices": INDICES[["nino34", "npi"]], "extractor": "lags", "split": "holdout", "baseline": "trend"}
    plain = sstcast.train(PDO, "JJAS", model="mlr", **common).predictions.forecast

    springs = INDICES[INDICES.index.month.isin([3, 4, 5])]
    x = springs.groupby(springs.index.year).mean()[["nino34", "npi"]].assign(year=files.YEARS, one=1.0)
    slopes = np.linalg.lstsq(x.loc[:1993], summers(PDO).loc[:1993])[0]
    assert_allclose(plain, x.loc[1994:] @ slopes, atol=1e-6)

    indescribable = make_pipeline(FunctionTransformer(lambda values: 2 * values), linear_model.LinearRegression())
    for regressor in (linear_model.LinearRegression(), indescribable):
        assert_allclose(sstcast.train(PDO, "JJAS", model=regressor, **common).predictions.forecast, plain, atol=1e-6)
        assert not hasattr(regressor, "n_features_in_")


def test_predictors_keep_the_names_that_they_were_given():
    more = {
        "aleutian": INDICES.npi.rename(None),
        "west": Input(SST, box=(-20, 20, 100, 160)),
        "other": INDICES[["nino34", "npi"]],
    }
    indices = INDICES[["nino34"]].rename(columns={"nino34": "Niño 3.4"}).assign(npi=np.sin(np.arange(600) ** 2))
    common = {"field": SST, "indices": indices, "more": more, "extractor_modes": 1, "split": "holdout"}
    names = sstcast.train(PDO, "JJAS", model="ridge", **common).explain(selection_repeats=0).importance.index
    assert set(names) == {"eof1", "west_eof1", "Niño 3.4", "npi", "aleutian", "nino34", "other_npi"}
    sources = sstcast.train(PDO, "JJAS", **common).explain().importance.index
    assert {"tropical Pacific", "west: tropical Pacific", "Niño 3.4", "aleutian", "nino34"} < set(sources)


MISTAKES = {
    "season=JJSA is no run of consecutive months": {"season": "JJSA"},
    "unknown argument seson; did you mean season": {"seson": "JJA"},
    "overlaps the target's JJAS.* with field_previous_year=True": {"field_season": "JJA"},
    "model=gur does not exist; choose from ann, auto, blend": {"model": "gur"},
    "model_alpha=-1: input should be greater than or equal to 0": {"model": {"name": "ridge", "alpha": -1}},
    "unknown argument model_hidden; this model has strength": {"model_hidden": 3},
    "model=Lasso is a class; call it": {"model": linear_model.Lasso},
    "model: sklearn.linear_model.LogisticRegression is not a scikit-learn regressor": {
        "model": linear_model.LogisticRegression()
    },
    "KNeighborsRegressor: Expected n_neighbors": {"model": Blend({"far": KNeighborsRegressor(50)})},
    "unknown argument modes; did you mean extractor_modes": {"modes": 3},
    "tune_trials needs tune=bayes or tune=grid": {"tune_trials": 3},
    "give several in seasons": {"season": ["MAM", "OND"]},
    "track has the type int; give a path": {"track": 1},
    "model has the type int": {"model": 3},
    "model_alpha cannot change the model that you passed": {"model": Ridge(), "model_alpha": 1},
    "split_first=2050 must be after 1961": {"split_first": 2050},
    r"years=\[1900, 2000\] reaches past 1961-2010": {"years": (1900, 2000)},
    "target has the type ndarray; give a path": {"target": np.zeros(50)},
    "target is empty": {"target": PDO[:0]},
    "model.csv: no such file": {"target": "model.csv"},
    "field needs one dimension of dates": {"field": SST[0, 0].drop_vars(["time", "lat"])},
    "target has 3 columns of values; set column to": {"target": INDICES.to_xarray()},
    "seasons takes the place of season": {"seasons": ["MAM"]},
    r"more\['slp'\].box=\[1, 2\]": {"more": {"slp": {"path": SST, "box": [1, 2]}}},
    "total=yes: input should be a valid boolean": {"total": "yes"},
    "there is nothing to forecast": {"target": None, "season": None, "field": None},
    "data=pdo has its own target": {"data": "pdo"},
}


@pytest.mark.parametrize("cause", MISTAKES)
def test_a_mistake_gets_one_line_in_the_callers_names(cause):
    with pytest.raises(InputError, match=cause) as raised:
        sstcast.train(**{"target": PDO, "season": "JJAS", "field": SST} | MISTAKES[cause])
    assert "\n" not in str(raised.value)
    assert "data." not in str(raised.value)
    assert raised.value.__suppress_context__


@pytest.mark.slow
def test_it_writes_nothing_and_imports_little():
    code = """
import sys
import sstcast
assert not {"numpy", "hydra"} & set(sys.modules)
run = sstcast.train(data="wpshrl", source="simulated", split="holdout")
repr(run), run.predictions, run.scores
assert not {"mlflow", "torch", "matplotlib", "optuna"} & set(sys.modules)
tuned = sstcast.train(data="wpshrl", source="simulated", split="holdout", tune="bayes", tune_trials=2)
tuned.forecast(as_of="2020-02"), tuned.explain(selection_repeats=0), run.audit(19)
assert "mlflow" not in sys.modules
"""
    found = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert (found.returncode, found.stdout, found.stderr) == (0, "", "")
    assert list(Path().iterdir()) == []
