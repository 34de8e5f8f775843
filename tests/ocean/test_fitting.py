import os
import sys
from pathlib import Path

import numpy as np
import pytest
import xarray as xr
from sklearn.linear_model import Ridge

from sstcast.cli.main import main
from sstcast.climate.months import to_dates
from sstcast.ocean import OceanModel, shipped
from sstcast.ocean.fitting import SPAN_PENALTIES, WAVE_PENALTIES, Runs, fit
from sstcast.ocean.model import WEIGHTS, waves

MONTHS = np.arange(12 * 1900, 12 * 1960)
FADING = np.array([0.9, 0.5])  # of each mode, in a month


def stacked():
    """Three runs of two modes, of which the first is Niño3.4. The last run varies twice as much."""
    pc = np.random.default_rng(0).normal(0, 10, (3, len(MONTHS), 2)) * np.array([1, 1, 2])[:, None, None]
    for month in range(1, len(MONTHS)):
        pc[:, month] += FADING * pc[:, month - 1]
    eof = np.array([[[1, 0], [0, np.nan]], [[0, 0.6], [0.8, np.nan]]])
    coords = {
        "run": ["AB1_r1", "AB2-x_r1", "C_r1"],
        "time": to_dates(MONTHS),
        "lat": [2.5, 7.5],
        "lon": [-122.5, -117.5],
    }
    return xr.Dataset({"pc": (("run", "time", "mode"), pc), "eof": (("mode", "lat", "lon"), eof)}, coords)


@pytest.fixture
def runs():
    stacked().to_netcdf("runs.nc")
    return Runs.read(Path("runs.nc"))


def fit_ocean(monkeypatch, *words):
    monkeypatch.setattr(sys, "argv", ["sstcast", "fit-ocean", *words])
    main()


def test_the_fit_finds_how_each_mode_fades(runs):
    for lead in (1, 3):
        slopes = np.mean([fit(runs).response(start, [lead], 1)[0] for start in (0, 6)], axis=0)
        np.testing.assert_allclose(slopes, np.diag(FADING**lead), atol=0.08)


def test_runs_are_scaled_to_one_enso_and_relatives_share_their_say(runs):
    assert runs.families.tolist() == ["AB", "AB", "C"]
    scales, _ = runs.scales_and_shares()
    assert scales[2] / scales[:2].mean() == pytest.approx(0.5, abs=0.1)
    copies = runs.take([0, 0, 0, 0, 0])
    copies.names[-1] = "other"
    assert copies.scales_and_shares()[1] == pytest.approx(np.array([1, 1, 1, 1, 2]) / 6)


def test_the_weights_are_those_of_scikit_learns_ridge(runs):
    x, y, shares = [], [], []
    roots = np.sqrt(np.outer(np.repeat(SPAN_PENALTIES, 2), WAVE_PENALTIES))
    for run, (scale, share) in enumerate(zip(*runs.scales_and_shares(), strict=True)):
        starts, history, departures = runs.examples(run)
        x.append((scale * history[:, :, None] * waves(starts)[:, None] / roots).reshape(len(starts), -1))
        y.append(scale * departures[:, 5])
        shares.append(np.full(len(starts), share / len(starts)))
    ridge = Ridge(1, fit_intercept=False).fit(np.vstack(x), np.vstack(y), np.concatenate(shares))
    np.testing.assert_allclose(
        fit(runs).weights[5], ridge.coef_.T.reshape(*roots.shape, 2) / roots[..., None], atol=1e-3
    )


def test_the_command_writes_weights_that_observations_do_not_change(monkeypatch, runs):
    stacked().assign(obs_pc=(("obs_time", "mode"), np.full((9, 2), np.nan))).to_netcdf("more.nc")
    fit_ocean(monkeypatch, "more.nc", "--out", "mine")
    np.testing.assert_array_equal(OceanModel.load(Path("mine")).weights, fit(runs.on_own_eofs()).weights)


def test_its_own_eofs_are_uncorrelated_and_change_no_forecast(runs):
    own = runs.on_own_eofs()
    given, turned = (
        model.forecast(each.amplitudes[0], MONTHS, np.arange(120, 240), [3]) @ model.patterns
        for each, model in ((runs, fit(runs)), (own, fit(own)))
    )
    np.testing.assert_allclose(turned, given, atol=0.01 * given.std())
    assert abs(fit(own).covariance[0, 1]) < 1e-3 < abs(fit(runs).covariance[0, 1])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda file: file.drop_vars("eof"), r"lacks eof\(mode, lat, lon\)"),
        (lambda file: file.isel(time=slice(None, None, 2)), "every month"),
        (lambda file: file.assign(eof=2 * file.eof), "orthonormal"),
        (None, "cannot be read"),
    ],
)
def test_a_file_that_cannot_serve_is_refused(monkeypatch, change, message):
    if change:
        change(stacked()).to_netcdf("runs.nc")
    with pytest.raises(SystemExit, match=message):
        fit_ocean(monkeypatch, "runs.nc")


def test_the_shipped_weights_are_small_and_credit_cmip6():
    assert WEIGHTS.stat().st_size < 5e6
    assert "CMIP6" in shipped().credit


@pytest.mark.slow
def test_the_shipped_weights_are_what_the_command_makes():
    path = Path(os.environ.get("SSTCAST_SKILL_DATA", ""), "climate_models", "cmip6_sst_40eofs_5deg.nc")
    if not path.is_file():
        pytest.skip("needs the climate models: set SSTCAST_SKILL_DATA")
    np.testing.assert_allclose(fit(Runs.read(path).on_own_eofs()).weights, shipped().weights, atol=1e-3)
