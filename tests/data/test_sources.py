"""ERSST's versions, and servers that are busy, broken or silent. Every server is the test's own, on loopback."""

import threading
import time
from contextlib import suppress
from dataclasses import replace
from datetime import date
from email.utils import formatdate
from types import SimpleNamespace

import numpy as np
import pytest
import xarray as xr
from numpy.testing import assert_allclose

import sstcast
from sstcast.climate.months import month_index
from sstcast.data.datasets import pdo_forecast, wpshrl
from sstcast.data.grids import open_field, servers
from sstcast.data.observed import Observed, download, ocean
from sstcast.data.observed.catalog import CATALOG, NPI_PRESSURE
from sstcast.data.observed.versions import mixed_versions
from sstcast.data.simulated import SimulatedOcean
from sstcast.errors import InputError, UnavailableError
from sstcast.settings.providers import LONGEST_RETRY_AFTER
from sstcast.workflows import current_sst
from tests.data import dap_server
from tests.data.test_download import AO, server, table, whole  # noqa: F401

FIRST = month_index(1971, 1)


def ersst(version, last_year, last_month=12):
    """The bodies of its two files. v6 is a little livelier."""
    months, scale = np.arange(FIRST, month_index(last_year, last_month) + 1), 1.1 if version == "v6" else 1
    sst = (scale * SimulatedOcean().sst(months)[:, ::3, ::3]).rename("sst").assign_attrs(units="degC")
    pdo = np.full(12 * (last_year - 1970), 99.99)
    pdo[: len(months)] = scale * SimulatedOcean().index("pdo").sel(time=sst.time)
    rows = (
        f"{1971 + row}{''.join(f'{value:6.2f}' for value in year)}\n" for row, year in enumerate(pdo.reshape(-1, 12))
    )
    text = " ERSST PDO Index:\nYear  Jan   Feb   Mar   Apr   May   Jun   Jul   Aug   Sep   Oct   Nov   Dec\n" + "".join(
        rows
    )
    return {f"ersst_{version}.nc": bytes(sst.to_netcdf(engine="scipy")), f"ersst.{version}.pdo.dat": text.encode()}


@pytest.fixture
def put(tmp_path):
    def write(files):
        (tmp_path / "data").mkdir(exist_ok=True)
        for name, body in files.items():
            (tmp_path / "data" / name).write_bytes(body)

    return write


def ridge_table(last_year):
    rng = np.random.default_rng(0)
    return {
        "M_Atm_Nc.txt": "".join(
            f"{y}06{' 0' * 26} {rng.normal(20):.2f} 0\n" for y in range(1972, last_year + 1)
        ).encode()
    }


def test_the_papers_stay_on_v5_and_others_read_one_version_for_all(put):
    def files(dataset, **settings):
        dataset(source := Observed(**settings), (1972, 2010))
        return {name for name in source.provenance() if "ersst" in name}

    put(ersst("v5", 2012) | ersst("v6", 2014) | ridge_table(2010))
    assert files(wpshrl) == {"ersst_v5.nc"}
    assert files(wpshrl, ersst="v6") == {"ersst_v6.nc"}
    assert files(pdo_forecast) == {"ersst_v6.nc", "ersst.v6.pdo.dat"}
    v5 = {"ersst_v5.nc", "ersst.v5.pdo.dat"}
    assert files(pdo_forecast, ersst="v5") == files(pdo_forecast, recorded=dict.fromkeys(v5, "0")) == v5
    assert not mixed_versions(v5)
    assert "v5 (ersst5.nino.mth) and v6 (ersst_v6.nc)" in mixed_versions(["ersst_v6.nc", "ersst5.nino.mth"])[0]


def test_a_folder_that_goes_on_in_another_version_is_named(tmp_path):
    sst = SimulatedOcean().sst(FIRST + np.arange(2))[:, :3, :3].rename("sst")
    sst[:1].to_netcdf(tmp_path / "ersst.v5.197101.nc")
    sst[1:].to_netcdf(tmp_path / "ersst.v6.197102.nc")
    assert "joins ERSST v5 and v6" in mixed_versions(open_field(tmp_path).provenance())[0]


def test_with_nothing_on_disk_v6_is_fetched_or_else_v5(server):  # noqa: F811
    server.replies = [(404, 0, b"")] * 3 + [whole(table(1, range(2000, 2027)))]
    assert Observed().index("amo").mean() == 1
    assert list(dict.fromkeys(server.asked)) == ["/files/ersst.v6.amo.dat", "/files/ersst.v5.amo.dat"]


@pytest.mark.slow
def test_an_outlook_moves_wholly_to_v6_when_only_that_has_its_months(put):
    put(v5 := ersst("v5", 2012))
    settings = {"data": "pdo_forecast", "years": (1971, 2010), "model": "lr", "leads": [3], "split_first": 1996}
    run = sstcast.train(**settings)
    before = run.forecast()
    put(v6 := ersst("v6", 2014))
    moved, of_v6 = run.forecast(), sstcast.train(**settings).forecast()
    assert set(moved._bulletin.inputs) == set(v6) and moved.predictions.time.dt.year == 2015
    assert_allclose(moved.predictions.forecast, of_v6.predictions.forecast)
    assert "new hindcast" in str(moved) and "wholly on ERSST v6" in str(moved) and "v6" not in str(of_v6)
    for stays in (run.forecast(as_of="2012-12"), run.forecast(ersst="v5")):
        assert set(stays._bulletin.inputs) == set(v5)
        assert_allclose(stays.predictions.forecast, before.predictions.forecast)


@pytest.mark.slow
def test_the_ridge_lines_outlook_needs_no_reanalysis_and_v6_only_for_a_new_winter(put, server):  # noqa: F811
    put(ersst("v5", 2012, 3) | ridge_table(2010))
    run = sstcast.train(data="wpshrl", years=(1972, 2010), model="lr", extractor="nino34", split="holdout")
    assert run.forecast(as_of="2012-03").predictions.time.dt.year == 2012
    assert server.asked == []
    server.replies = [whole(ersst("v6", 2012, 5)["ersst_v6.nc"]), whole(ersst("v6", 2013, 2)["ersst_v6.nc"])]
    assert "ersst_v5.nc" in run.forecast(refresh=True)._bulletin.inputs
    assert run.forecast(refresh=True).predictions.time.dt.year == 2013
    assert server.asked == ["/files/ersst_v6.nc"] * 2


@pytest.mark.slow
@pytest.mark.parametrize(("today", "year"), [(date(2013, 2, 3), 2012), (date(2013, 3, 9), 2013)])
def test_a_live_outlook_fetches_v6_once_v5_has_stopped(put, server, monkeypatch, today, year):  # noqa: F811
    put(ersst("v5", 2012) | ridge_table(2010))
    monkeypatch.setattr(current_sst, "date", SimpleNamespace(today=lambda: today))
    run = sstcast.train(data="wpshrl", years=(1972, 2010), model="lr", extractor="nino34", split="holdout")
    server.replies = [whole(ersst("v6", 2013, 2)["ersst_v6.nc"])]
    if year == 2012:  # its winter has begun, and v5 is only a month behind
        with pytest.raises(InputError, match="bring it up to date"):
            run.forecast()
        assert server.asked == []
    else:
        assert run.forecast().predictions.time.dt.year == year


@pytest.fixture
def waits(monkeypatch):
    asked = []
    monkeypatch.setattr(servers, "time", type("Counting", (), {"sleep": staticmethod(asked.append)}))
    return asked


@pytest.mark.parametrize("as_a_date", [False, True])
def test_a_busy_server_is_waited_for_as_it_asks_but_not_for_ever(server, waits, as_a_date):  # noqa: F811
    def after(seconds):
        return {"Retry-After": formatdate(time.time() + seconds, usegmt=True) if as_a_date else str(seconds)}

    server.replies, server.headers = [(429, 0, b""), whole(table(1))], after(LONGEST_RETRY_AFTER + 600)
    with pytest.raises(UnavailableError, match=r"429 .* asks for a wait of 12 minutes"):
        download.fetch(AO)
    server.asked, server.headers = [], after(30)
    assert download.fetch(AO).read_bytes() == table(1)
    assert waits == [pytest.approx(30, abs=2)]


def test_a_tls_error_is_named(server, monkeypatch):  # noqa: F811
    url = f"https://127.0.0.1:{server.server_port}"  # which speaks plain HTTP
    monkeypatch.setattr(
        server.RequestHandlerClass,
        "handle",
        lambda self: self.wfile.write(b"HTTP/1.0 400 No\r\n" + self.request.recv(4096)),
    )
    monkeypatch.setenv("SSTCAST_MIRROR", url)
    with pytest.raises(UnavailableError, match="a TLS error"):
        download.fetch(AO)
    with pytest.raises(UnavailableError, match="a TLS error"):
        open_field(f"{url}/sst")


@pytest.mark.parametrize("first", [[(404, 0, b"")] * 3, [whole(table(1, range(2000, 2009)))]], ids=["gone", "short"])
def test_another_address_is_tried_and_recorded(server, monkeypatch, first):  # noqa: F811
    monkeypatch.delenv("SSTCAST_MIRROR")
    here = f"http://127.0.0.1:{server.server_port}"
    monkeypatch.setitem(CATALOG, "ao", replace(AO, url=f"{here}/moved", other_urls=(f"{here}/ao20thc",)))
    server.replies = [*first, whole(b" 2000 2012\n" + table(1) + b" -999\nAO from the 20CR\n")]
    source = Observed()
    assert source.index("ao").size == 13 * 12
    assert source.provenance()[AO.file]["url"] == f"{here}/ao20thc"


def pressure():
    lat, lon = np.arange(20.0, 80, 10), np.arange(0.0, 360, 20)
    coords = {"time": ("time", [0.0, 31], {"units": "days since 2001-01-01"}), "lat": lat, "lon": lon}
    values = np.broadcast_to(100_000 + 10 * lat[:, None], (2, len(lat), len(lon)))
    return xr.Dataset({"prmsl": (("time", "lat", "lon"), values, {"units": "Pa"})}, coords)


def test_without_its_table_the_npi_is_the_mean_of_its_box(monkeypatch):
    monkeypatch.delenv("SSTCAST_OFFLINE")
    monkeypatch.setattr(download, "RETRIES", 0)
    with dap_server.serving({"prmsl": pressure()}) as dap:
        monkeypatch.setitem(CATALOG, "npi", replace(CATALOG["npi"], url=f"{dap.url}/gone.data"))
        monkeypatch.setattr(ocean, "NPI_PRESSURE", replace(NPI_PRESSURE, url=f"{dap.url}/prmsl"))
        npi = Observed().index("npi")
    lat = np.array([30, 40, 50, 60])
    assert_allclose(npi, [np.average(1000 + lat / 10, weights=np.cos(np.deg2rad(lat)))] * 2)


@pytest.mark.slow
@pytest.mark.parametrize("dribbles", [False, True])
def test_an_opendap_read_that_hangs_is_given_up(monkeypatch, dribbles):
    monkeypatch.delenv("SSTCAST_OFFLINE")
    monkeypatch.setenv(servers.LIMIT_VARIABLE, "1")
    over = threading.Event()

    def hang(handler):
        if dribbles:
            handler.wfile.write(b"HTTP/1.0 200 OK\r\nContent-Length: 9999\r\n\r\n")
        for _ in range(200):
            if over.wait(0.1):
                return
            with suppress(OSError):
                handler.wfile.write(b" " * dribbles)

    with dap_server.serving({"prmsl": pressure()}) as dap:
        field = open_field(f"{dap.url}/prmsl")
        answer = dap_server.Handler.do_GET
        monkeypatch.setattr(
            dap_server.Handler, "do_GET", lambda self: (hang if "dods?prmsl" in self.path else answer)(self)
        )
        began = time.monotonic()
        with pytest.raises(UnavailableError, match="given up after 1 s"):
            field.read()
        over.set()
    assert time.monotonic() - began < 10
