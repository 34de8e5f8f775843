import pickle
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from sstcast.climate.anomalies import Climatology, trailing_mean
from sstcast.climate.months import month_index, months_of
from sstcast.data.observed import Observed
from sstcast.data.observed.catalog import CATALOG
from sstcast.data.pdo_full import DRIVERS, pdo_full
from sstcast.data.record import at_months
from sstcast.data.simulated import MONTHS, SimulatedOcean
from sstcast.errors import InputError, UnavailableError
from tests.data.dap_server import serving

OCEAN = SimulatedOcean()
YEARS = (1991, 2000)
DECADE = np.arange(month_index(1991, 1), month_index(2001, 1))


def series(predictors, target):
    return dict(zip(["pdo", *predictors.columns.names], np.hstack([target.values, predictors.values]).T, strict=True))


def table(task):
    return np.hstack([task.target.values, task.predictors[0].values])


def correlation(months, first, second):
    """Without their annual cycles and trends."""
    both = np.column_stack([first, second])
    known = np.isfinite(both).all(axis=1)
    months, both = months[known], both[known]
    return np.corrcoef((both - Climatology.fit(months, both).at(months)).T)[0, 1]


def written(name, path, months=DECADE, variable=None):
    OCEAN.field(name).read(months, None).rename(variable or name).to_netcdf(path)
    return {"path": str(path), "variable": None}


def test_the_seven_series_recover_the_simulated_oceans_state():
    task = pdo_full(OCEAN, (1951, 2010))
    months = task.target.months
    hidden = {"nino34": "enso", "npi": "pressure", "ssh_koe": "kuroshio", "ther_koe": "kuroshio"}
    for name, values in series(task.predictors[0], task.target).items():
        truth = trailing_mean(OCEAN.series[hidden.get(name, name)][np.isin(MONTHS, months)], 6)
        assert correlation(months, values, truth) > (0.75 if name == "ther_koe" else 0.9), name
    assert task.predictors[0].columns.names.tolist() == list(DRIVERS)
    assert (task.kind, task.simulated, task.target.span, len(task.notes)) == ("reconstruction", True, 6, 4)
    assert_array_equal(pickle.loads(pickle.dumps(task.refit))(months)[1].values, task.target.values)


class Spoilt(SimulatedOcean):
    """Every field is garbage, with holes, from the month `cut`."""

    def __init__(self, cut):
        super().__init__()
        self.cut = cut

    def field(self, name):
        field = super().field(name)

        def read(months, box):
            values = field.read(months, box)
            noise = np.random.default_rng(0).normal(0, 50, values.shape)
            return values.where(
                values.time.copy(data=months_of(values.time) < self.cut), np.where(noise > 80, np.nan, noise)
            )

        return replace(field, read=read)


@pytest.mark.parametrize("cut", [72, 100])
def test_a_refit_sees_its_own_months_only_and_no_value_sees_a_later_one(cut):
    clean, spoilt = (pdo_full(ocean, YEARS) for ocean in (OCEAN, Spoilt(DECADE[cut])))
    first, second = (series(*task.refit(DECADE[:72])) for task in (clean, spoilt))
    for name in first:
        assert_allclose(first[name][:cut], second[name][:cut], atol=1e-10, rtol=0)
        assert abs(first[name][cut] - second[name][cut]) > 1e-4
    assert not np.allclose(first["pdo"][5:], clean.target.values[5:, 0], atol=0.01)


def test_scattered_gaps_are_filled_by_a_refits_own_months():
    def refitted(sst):
        return series(*pdo_full(OCEAN, YEARS, ["nino34"], sst={"path": sst}).refit(DECADE[:96]))

    sst = OCEAN.sst(DECADE).rename("sst")
    gappy = sst.where(np.random.default_rng(0).random(sst.shape) > 0.2)
    whole, filled = refitted(sst), refitted(gappy)
    spoilt = refitted(gappy.where(sst.time.dt.year < 2000, sst + 5))
    for name in whole:
        assert np.corrcoef(whole[name][5:], filled[name][5:])[0, 1] > 0.99
        assert_allclose(spoilt[name][:108], filled[name][:108], atol=1e-6)


def test_users_files_give_the_same_series_and_are_hashed():
    files = {name: written(name, f"{name}.nc") for name in ("sst", "pressure", "ssh", "temperature")}
    task = pdo_full(Observed(), YEARS, **files)
    assert_allclose(table(task), table(pdo_full(OCEAN, YEARS)), atol=1e-6)
    assert list(task.inputs) == ["sst.nc", "pressure.nc", "ssh.nc", "temperature.nc"]
    assert task.notes[2] == "ssh_koe from ssh.nc: 1991-01 to 2000-12; 9 × 15 cells in 31.5 to 43.5°N, 141 to 169°E"
    assert not task.simulated


def test_a_missing_month_and_a_grid_short_of_its_box_are_said():
    ssh = OCEAN.ssh(np.delete(DECADE, 50)).sel(lon=slice(140, 155))
    task = pdo_full(OCEAN, YEARS, ["ssh_koe"], ssh={"path": ssh})
    assert np.flatnonzero(~task.predictors[0].present).tolist() == [*range(5), *range(50, 56)]
    assert "only part of its box, 31.5 to 43.5°N, 141 to 155°E; ssh_koe lacks 1 of its months" in task.notes[1]


def test_a_shorter_record_on_disk_stands_in_and_a_driver_that_cannot_be_had_is_an_error(tmp_path):
    (folder := tmp_path / "data").mkdir()
    written("sst", folder / "ersst_v5.nc")
    with pytest.raises(
        UnavailableError, match=r"npi, ao cannot be.*prmsl.*data.drivers=\[nino34,amo,ssh_koe,ther_koe\]"
    ):
        pdo_full(Observed(), YEARS)
    written("pressure", folder / "ncep_slp.nc", DECADE[15:], "slp")
    with pytest.raises(
        InputError, match=r"ncep_slp\.nc .* covers 1992-04 to 2000-12; data.years=\[1993,2000\] would work"
    ):
        pdo_full(Observed(), YEARS, ["ao"])
    task = pdo_full(source := Observed(), (1993, 2000), ["ao"])
    assert task.notes[1].startswith("ao from ncep_slp.nc (in place of 20crv3_prmsl.nc")
    assert list(source.provenance()) == ["ersst_v5.nc", "ncep_slp.nc"]
    written("pressure", folder / "20crv3_prmsl.nc", variable="prmsl")
    assert pdo_full(Observed(), YEARS, ["ao"]).notes[1].startswith("ao from 20crv3_prmsl.nc:")


MISTAKES = {
    r"data.drivers=\[enso\] must name one or more of nino34": {"drivers": ["enso"]},
    r"data.drivers=\[ao,ao\]": {"drivers": ["ao", "AO"]},
    r"data.drivers=\[\]": {"drivers": []},
    "data.ssh.variable=zos needs data.ssh.path": {"ssh": {"path": None, "variable": "zos"}},
    "needs 3 or more depths.*has 1.*leave it out": {"temperature": {"path": OCEAN.ssh(DECADE)}},
    r"amo cannot be computed.*no cell in the box.*data.drivers=\[ao\]": {
        "drivers": ["ao", "amo"],
        "sst": {"path": OCEAN.sst(DECADE).sel(lon=slice(100, 270))},
    },
    "ssh_koe cannot be computed.*only missing values": {"ssh": {"path": OCEAN.ssh(DECADE) * np.nan}},
    r"the ssh_koe index covers 1992-01 to 2000-12; data.years=\[1992,2000\]": {
        "ssh": {"path": OCEAN.ssh(DECADE).shift(time=12)}
    },
}


@pytest.mark.parametrize("message", MISTAKES)
def test_mistakes_are_named(message):
    with pytest.raises(InputError, match=message):
        pdo_full(OCEAN, YEARS, **MISTAKES[message])


def test_only_the_boxes_of_soda_are_fetched_and_only_once(monkeypatch, tmp_path):
    soda = OCEAN.ssh(DECADE).to_dataset(name="ssh").assign(temp=OCEAN.temperature(DECADE)).rename(level="lev")
    soda["time"] = "time", np.arange(120.0), {"units": "months since 1991-01-15"}
    settings = {"years": YEARS, "drivers": ["ssh_koe", "ther_koe"], "sst": {"path": OCEAN.sst(DECADE)}}
    with serving({"soda": soda}) as server:
        for name in ("ssh", "temperature"):
            monkeypatch.setitem(CATALOG, name, replace(CATALOG[name], url=f"{server.url}/soda"))
        monkeypatch.delenv("SSTCAST_OFFLINE")
        task = pdo_full(Observed(), **settings)
        assert (server.sent["ssh"], server.sent["temp"]) == (120 * 9 * 15, 120 * 20 * 3 * 15)
        server.asked.clear()
        assert_array_equal(table(pdo_full(Observed(), **settings)), table(task))
        assert server.asked == []
        monkeypatch.setenv("SSTCAST_MIRROR", f"{server.url}/mirror")
        monkeypatch.setattr("sstcast.data.observed.download.RETRIES", 0)
        (tmp_path / "data" / "soda_ssh_koe.nc").unlink()
        with pytest.raises(UnavailableError, match="404"):
            pdo_full(Observed(), **settings)
        assert server.asked == ["/mirror/soda_ssh_koe.nc"]
    assert_allclose(table(task), table(pdo_full(OCEAN, **settings)), atol=1e-6)


@pytest.mark.parametrize(("name", "years"), [("pdo", (1871, 2010)), ("ao", (1948, 2012)), ("npi", (1948, 2015))])
def test_indices_agree_with_the_published_ones(real_data, name, years):
    task = pdo_full(Observed(), years, ["amo" if name == "pdo" else name])
    months = task.target.months
    published = trailing_mean(at_months(Observed().index(name), months), 6)
    assert correlation(months, series(task.predictors[0], task.target)[name], published) > 0.985


def test_the_kuroshio_stands_low_when_the_pdo_is_high(real_data):
    task = pdo_full(Observed(), (1980, 2010), ["ssh_koe"])
    months = task.target.months
    published = trailing_mean(at_months(Observed().index("pdo"), months), 6)
    assert correlation(months, task.predictors[0].values, published) == pytest.approx(-0.33, abs=0.01)
