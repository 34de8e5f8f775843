"""The observations that sstcast knows how to fetch."""

from dataclasses import dataclass
from typing import Literal

from sstcast.climate.indices import INDICES
from sstcast.climate.regions import Box

_NCEI = "https://www.ncei.noaa.gov/pub/data/cmb/ersst/v5/index"
_PSL_INDICES = "https://psl.noaa.gov/data/timeseries/month/data"
_PSL_GRIDS = "https://downloads.psl.noaa.gov/Datasets"
_NCEP_LEVELS = f"{_PSL_GRIDS}/ncep.reanalysis/Monthlies/pressure"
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


CATALOG = {
    "pdo": Entry("ersst.v5.pdo.dat", f"{_NCEI}/ersst.v5.pdo.dat", 2026),
    "amo": Entry("ersst.v5.amo.dat", f"{_NCEI}/ersst.v5.amo.dat", 2024),
    "nino34": Entry("nino34.long.anom.data", f"{_PSL_INDICES}/nino34.long.anom.data", 2025),
    "npi": Entry("np.20crv3.long.data", f"{_PSL_INDICES}/np.20crv3.long.data", 2015),
    "ao": Entry("ao.20cr.long.data", f"{_PSL_INDICES}/ao.20cr.long.data", 2012),
    "ridge_line": Entry(
        "M_Atm_Nc.txt", "http://cmdp.ncc-cma.net/download/Monitoring/Index/M_Atm_Nc.txt", 2020, column=27
    ),
    "sst": Entry("ersst_v5.nc", f"{_PSL_GRIDS}/noaa.ersst.v5/sst.mnmean.nc", 2024, "sst"),
    "height": Entry("ncep_hgt.nc", f"{_NCEP_LEVELS}/hgt.mon.mean.nc", 2024, "hgt", level=500),
    "wind": Entry("ncep_uwnd.nc", f"{_NCEP_LEVELS}/uwnd.mon.mean.nc", 2024, "uwnd", level=500),
    "pressure": Entry(
        "20crv3_prmsl.nc", f"{_PSL_GRIDS}/20thC_ReanV3/Monthlies/miscSI-MO/prmsl.mon.mean.nc", 2015, "prmsl"
    ),
    "ssh": Entry("soda_ssh_koe.nc", _SODA, 2010, "ssh", box=INDICES["ssh_koe"].box),
    "temperature": Entry("soda_temp_koe.nc", _SODA, 2010, "temp", level="all", box=INDICES["ther_koe"].box),
}

# Shorter records, never downloaded: each is used if it is on disk and the catalog's own file is not.
STAND_INS = {
    "pressure": Entry("ncep_slp.nc", f"{_PSL_GRIDS}/ncep.reanalysis/Monthlies/surface/slp.mon.mean.nc", 2025, "slp"),
    "ssh": Entry("godas_ssh.nc", f"{_PSL_GRIDS}/godas/", 2020, "sshg"),
}
