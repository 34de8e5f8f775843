"""The observations that sstcast knows how to fetch."""

from dataclasses import dataclass
from typing import Literal

from sstcast.climate.indices import INDICES
from sstcast.climate.regions import Box
from sstcast.settings.providers import PAPERS_ERSST, Ersst

_NCEI = "https://www.ncei.noaa.gov/pub/data/cmb/ersst/v5/index"
_NCEI_V6 = "https://www.ncei.noaa.gov/pub/data/cmb/ersst/v5/v6/index"  # it does lie under v5
_PSL_INDICES = "https://psl.noaa.gov/data/timeseries/month/data"
_PSL_GRIDS = "https://downloads.psl.noaa.gov/Datasets"
_NCEP_LEVELS = f"{_PSL_GRIDS}/ncep.reanalysis/Monthlies/pressure"
_20CR_PRESSURE = "20thC_ReanV3/Monthlies/miscSI-MO/prmsl.mon.mean.nc"
_SODA = "http://apdrc.soest.hawaii.edu/dods/public_data/SODA/soda_pop2.2.4"


@dataclass(frozen=True)
class Entry:
    file: str  # its name in the data folder and on a mirror
    url: str
    reaches: int  # a year that the provider's file is known to reach
    variable: str | None = None  # in a netCDF file; None for a text table
    level: float | Literal["all"] | None = None  # hPa
    column: int = 1
    box: Box | None = None  # `url` is an OPeNDAP dataset, of which the file holds this part
    other_urls: tuple[str, ...] = ()  # of the same record, tried in turn where one fails, or does not reach that year


ERSST: dict[Ersst, dict[str, Entry]] = {
    "v5": {
        "sst": Entry("ersst_v5.nc", f"{_PSL_GRIDS}/noaa.ersst.v5/sst.mnmean.nc", 2024, "sst"),
        "pdo": Entry("ersst.v5.pdo.dat", f"{_NCEI}/ersst.v5.pdo.dat", 2026),
        "amo": Entry("ersst.v5.amo.dat", f"{_NCEI}/ersst.v5.amo.dat", 2024),
    },
    "v6": {
        "sst": Entry("ersst_v6.nc", f"{_PSL_GRIDS}/noaa.ersst.v6/sst.mnmean.nc", 2025, "sst"),
        "pdo": Entry("ersst.v6.pdo.dat", f"{_NCEI_V6}/ersst.v6.pdo.dat", 2025),
        "amo": Entry("ersst.v6.amo.dat", f"{_NCEI_V6}/ersst.v6.amo.dat", 2025),
    },
}

CATALOG = {
    **ERSST[PAPERS_ERSST],
    "nino34": Entry("nino34.long.anom.data", f"{_PSL_INDICES}/nino34.long.anom.data", 2025),
    "npi": Entry("np.20crv3.long.data", f"{_PSL_INDICES}/np.20crv3.long.data", 2015),
    "ao": Entry(
        "ao.20cr.long.data",
        "https://www.esrl.noaa.gov/psd/gcos_wgsp/Timeseries/Data/ao20thc.long.data",
        2012,
        other_urls=(
            "https://psl.noaa.gov/data/20thC_Rean/timeseries/monthly/AO/ao.20cr.long.data",  # the folder that it names
            "https://psl.noaa.gov/gcos_wgsp/Timeseries/Data/ao20thc.long.data",
        ),
    ),
    "ridge_line": Entry(
        "M_Atm_Nc.txt", "http://cmdp.ncc-cma.net/download/Monitoring/Index/M_Atm_Nc.txt", 2020, column=27
    ),
    "height": Entry("ncep_hgt.nc", f"{_NCEP_LEVELS}/hgt.mon.mean.nc", 2024, "hgt", level=500),
    "wind": Entry("ncep_uwnd.nc", f"{_NCEP_LEVELS}/uwnd.mon.mean.nc", 2024, "uwnd", level=500),
    "pressure": Entry("20crv3_prmsl.nc", f"{_PSL_GRIDS}/{_20CR_PRESSURE}", 2015, "prmsl"),
    "ssh": Entry("soda_ssh_koe.nc", _SODA, 2010, "ssh", box=INDICES["ssh_koe"].box),
    "temperature": Entry("soda_temp_koe.nc", _SODA, 2010, "temp", level="all", box=INDICES["ther_koe"].box),
}

# What the NPI's table is the mean of. It is fetched only if that table cannot be.
NPI_PRESSURE = Entry(
    "20crv3_prmsl_npi.nc",
    f"https://psl.noaa.gov/thredds/dodsC/Datasets/{_20CR_PRESSURE}",
    2015,
    "prmsl",
    box=INDICES["npi"].box,
)

# Shorter records, never downloaded: each is used if it is on disk and the catalog's own file is not.
STAND_INS = {
    "pressure": Entry("ncep_slp.nc", f"{_PSL_GRIDS}/ncep.reanalysis/Monthlies/surface/slp.mon.mean.nc", 2025, "slp"),
    "ssh": Entry("godas_ssh.nc", f"{_PSL_GRIDS}/godas/", 2020, "sshg"),
}
