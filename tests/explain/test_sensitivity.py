import numpy as np
import pytest
import xarray as xr
from numpy.testing import assert_allclose

from sstcast.climate.months import month_index, months_of
from sstcast.data.simulated import SimulatedOcean
from sstcast.explain.sensitivity import sensitivity
from tests.configs import config_of, run

SETTINGS = ("source=simulated", "data=wpshrl", "split=forward", "split.first=2018")


class Nudged(SimulatedOcean):
    """The winter before June 2022 is warmer by a pattern."""

    def __init__(self, pattern):
        super().__init__()
        self.pattern = pattern

    def sst(self, months, box=None):
        sst = super().sst(months, box)
        return sst + xr.DataArray(months_of(sst.time) >= month_index(2021, 12), dims="time") * self.pattern


@pytest.mark.parametrize(
    ("extractor", "model"),
    [("nino34", "lr"), ("zone", "lr"), ("eofg", "nn_ensemble"), ("eofp", "gru"), ("zone", "cnn"), ("eofp", "svr")],
)
def test_the_map_agrees_with_finite_differences_through_the_whole_hindcast(extractor, model):
    config = config_of(*SETTINGS, f"extractor={extractor}", f"model={model}")
    slopes = sensitivity(run(config)).sensitivity.sel(year=2022, drop=True)
    grid = SimulatedOcean().sst(np.array([month_index(2000, 1)]))[0].drop_vars("time")
    pattern = 0.01 * grid.copy(data=np.random.default_rng(0).uniform(size=grid.shape)) * np.exp(-((grid.lat / 15) ** 2))
    up, down = (run(config, Nudged(sign * pattern)).predictions.forecast[-1, 0] for sign in (1, -1))
    assert abs(up - down) > 1e-3
    assert float((slopes * pattern).sum()) == pytest.approx((up - down) / 2, rel=0.01)


@pytest.mark.parametrize("protocol", ["strict", "paper"])
@pytest.mark.parametrize("extractor", ["nino34", "zone", "eofg", "eofp"])
def test_for_lr_the_inner_product_with_the_anomaly_is_the_forecast(extractor, protocol):
    result = run(config_of(*SETTINGS, f"extractor={extractor}", "model=lr", f"protocol={protocol}"))
    maps = sensitivity(result)
    product = (maps.sensitivity * maps.sst_anomaly).sum(["lat", "lon"])
    assert_allclose(product + maps.intercept, result.predictions.forecast[:, 0])
    assert abs(product).max() > 0.3
    assert maps.sensitivity.shape == (5, 35, 90)
