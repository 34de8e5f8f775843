import numpy as np
import pandas as pd
import pytest

import sstcast

ODD_NAME = '<img src=x onerror=alert(1)></script>"&'
NAMES = ["Dodoma", "北京市观象台", ODD_NAME, "=Noisy", "Also noisy", "São Tomé desert"]
BY_YEAR = np.append(np.random.default_rng(0).normal(size=50), 1.2)  # 2011 has an El Niño
NINO = pd.DataFrame({"nino34": BY_YEAR.repeat(12)}, pd.date_range("1961", periods=612, freq="MS"))[:"2011-05"]
NINO += np.random.default_rng(2).normal(0, 0.2, NINO.shape)


@pytest.fixture(scope="session")
def rain():
    """Monthly. El Niño wets two stations and dries one; two are noise, and one is nearly always dry."""
    nino, rng = NINO.nino34, np.random.default_rng(1)
    tables = []
    for number, (name, response) in enumerate(zip(NAMES, [0.3, 0.3, -0.3, 0, 0, 0], strict=True)):
        values = rng.gamma(10, 10 * np.exp(response * nino)) * (0.01 if number == 5 else 1)
        place = {"station": name, "lat": -3 - 1.5 * number, "lon": 31 + 3 * (number % 3)}
        tables.append(pd.DataFrame({"date": nino.index, **place, "rain": values.round(1)}))
    return pd.concat(tables).query("date < '2011'")


@pytest.fixture(scope="session")
def trained():
    def trained(target, **changes):
        settings = {"season": "JJAS", "total": True, "units": "mm", "model": "ridge", "extractor": "lags"} | changes
        return sstcast.train(target, indices=NINO, **settings)

    return trained


@pytest.fixture(scope="session")
def run(rain, trained):
    return trained(rain)
