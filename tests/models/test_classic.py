"""The methods that CPT's users know, against CPT itself and against plain NumPy."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
import xarray as xr
from scipy.stats import norm, rankdata
from sklearn.decomposition import PCA
from sklearn.linear_model import LinearRegression

from sstcast.audit.leak_gap import with_modes_of_all_years
from sstcast.data.own import dynamical
from sstcast.errors import InputError
from sstcast.extractors import Lags
from sstcast.hindcast import Blocked, Holdout, LeaveOut, Pipeline, Strict, hindcast
from sstcast.models import Cca, Local, Mean, Pcr
from tests.ensembles import FINE_GRID, YEARS, task_of, world

MODES_IN_CPT = {
    "COLA-RSMAS-CCSM4": [3, 1, 1],
    "CanSIPSv2": [2, 4, 1],
    "GFDL-CM2p1-aer04": [5, 5, 3],
    "GFDL-CM2p5-FLOR-A06": [1, 1, 1],
    "GFDL-CM2p5-FLOR-B01": [1, 1, 1],
    "NASA-GEOSS2S": [1, 1, 1],
    "NCEP-CFSv2": [5, 5, 5],
}
TRAINED = YEARS < 2015


@cache
def bangladesh(folder):
    models = {name: {"path": folder / f"{name}_PRCP_Dec-Feb_iniNov.tsv"} for name in MODES_IN_CPT}
    return dynamical({"path": folder / "obs_PRCP_Dec-Feb.tsv"}, models=models)


@pytest.mark.parametrize("name", [*MODES_IN_CPT, "NextGen"])
def test_with_cpts_settings_the_predictions_are_cpts(name, real_data):
    folder = real_data.parent / "dynamical" / "bangladesh_djf"
    if not folder.is_dir():
        pytest.skip("needs the hindcasts beside SSTCAST_DATA")
    task = bangladesh(folder)
    task = replace(task, predictors=[driver for driver in task.models if name in (driver.name, "NextGen")])
    model = Cca(transform="normal", modes={driver.name: MODES_IN_CPT[driver.name] for driver in task.models})
    ours = hindcast(task, Lags(), model, LeaveOut(3)).predictions.forecast

    records = np.fromfile(folder / f"cpt_results/{name}_PRCPPRCP_CCAFCST_xvPr_Dec-Feb_Nov2020.dat", "<f4")
    theirs = task.target.columns.gathered(records.reshape(-1, 898)[:, 1:-1].reshape(-1, 32, 28)[:, ::-1])
    assert xr.corr(xr.DataArray(ours), xr.DataArray(theirs), "dim_0").mean() > 0.99
    assert np.abs(ours - theirs).mean() < 0.03 * theirs.mean()


@cache
def two_models():
    """With the [year, place] observations, and each model's [year, lat, lon] forecasts."""
    observed, models = world({"a": 0.5, "b": 1.0})
    by_year = [model.isel(lead=1, drop=True) for model in models.values()]
    return task_of(observed, models), observed.values[::3].reshape(len(YEARS), -1), by_year


def forecasts(task, model):
    return hindcast(task, Lags(), model, Holdout(2015)).predictions.forecast


def test_local_is_the_mean_of_each_models_regression_at_each_place():
    task, y, models = two_models()
    expected = []
    for x in (model.interp(FINE_GRID).values.reshape(len(YEARS), -1) for model in models):
        lines = [np.polyfit(x[TRAINED, place], y[TRAINED, place], 1) for place in range(y.shape[1])]
        expected.append([np.polyval(line, x[~TRAINED, place]) for place, line in enumerate(lines)])
    np.testing.assert_allclose(forecasts(task, Local()), np.mean(expected, axis=0).T, atol=1e-4)


def test_mean_gives_each_model_the_observed_mean_and_variance():
    task, y, models = two_models()
    at_places = np.array([model.interp(FINE_GRID).values.reshape(len(YEARS), -1) for model in models])
    trained = at_places[:, TRAINED]
    standard = (at_places[:, ~TRAINED] - trained.mean(axis=1, keepdims=True)) / trained.std(axis=1, keepdims=True)
    expected = y[TRAINED].mean(axis=0) + y[TRAINED].std(axis=0) * standard.mean(axis=0)
    np.testing.assert_allclose(forecasts(task, Mean()), expected, atol=1e-4)


@pytest.mark.parametrize("transform", ["none", "normal"])
def test_pcr_is_scikit_learns_on_each_models_standardised_field(transform):
    task, y, models = two_models()
    trained, levels = y[TRAINED], np.arange(1, 25) / 25
    fitted_to = trained if transform == "none" else norm.ppf(rankdata(trained, axis=0) / 25)
    expected = []
    for model, modes in zip(models, (3, 2), strict=True):
        x = (model / model[TRAINED].std("init") * np.cos(np.deg2rad(model.lat)) ** 0.5).values.reshape(len(YEARS), -1)
        series = PCA(modes, svd_solver="full").fit(x[TRAINED]).transform(x)
        found = LinearRegression().fit(series[TRAINED], fitted_to).predict(series[~TRAINED])
        if transform == "normal":
            pairs = zip(found.T, np.sort(trained, axis=0).T, strict=True)
            found = np.array([np.interp(norm.cdf(normal), levels, ranked) for normal, ranked in pairs]).T
        expected.append(found)
    ours = forecasts(task, Pcr(transform=transform, modes={"a": 3, "b": 2}))
    np.testing.assert_allclose(ours, np.mean(expected, axis=0), atol=1e-4)


def test_a_row_that_is_left_out_is_forecast_as_a_regression_without_it_would():
    task = two_models()[0]
    result = hindcast(replace(task, predictors=task.models[0]), Lags(), Pcr(2, search=False), Holdout(2015))
    (training,) = result.plan.sets
    x, y = training.x[:, 0, 1:3], training.y
    others = ~np.eye(len(y), dtype=bool)
    expected = [x[row] @ np.linalg.lstsq(x[rest], y[rest])[0] for row, rest in enumerate(others)]
    np.testing.assert_allclose(result.forecasters[0].model.left_out(training), expected, atol=1e-6)


@pytest.mark.parametrize("model", [Cca(), Local()])
def test_a_year_that_a_model_lacks_is_the_other_models(model):
    observed, models = world({"a": 0.5, "b": 1.0})
    both = forecasts(task_of(observed, models | {"b": models["b"].drop_isel(init=[3, 4, 26])}), model)
    alone = forecasts(task_of(observed, {"a": models["a"]}), model)
    np.testing.assert_allclose(both[2], alone[2])
    assert np.abs(both - alone)[[0, 1, 3]].mean() > 0.05


def test_modes_that_are_chosen_on_all_years_find_skill_in_noise():
    task = task_of(*world({"a": None, "b": None}, seed=1))
    honest = Pipeline(task, Lags(), Cca(), Blocked(6), Strict())
    leaky = with_modes_of_all_years(honest)
    assert set(leaky.model.modes) == {"a", "b"}
    assert leaky.run().predictions.msss() > honest.run().predictions.msss() + 0.02


def test_what_cannot_be_calibrated_says_why():
    observed, models = world({"a": 0.5})
    far = task_of(observed, {"pacific": models["a"].assign_coords(lon=models["a"].lon + 150)})
    for model, message in (
        (Local(), "pacific does not reach"),
        (Cca(modes={"b": [1, 1, 1]}), "names b, and .* pacific"),
    ):
        with pytest.raises(InputError, match=message):
            model.check(Pipeline(far, Lags(), model, Holdout(2015), Strict()).plan().sets)
