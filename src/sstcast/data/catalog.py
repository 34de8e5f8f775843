"""The observations that sstcast knows how to fetch."""

from dataclasses import dataclass

_NCEI = "https://www.ncei.noaa.gov/pub/data/cmb/ersst/v5/index"
_PSL_INDICES = "https://psl.noaa.gov/data/timeseries/month/data"
_PSL_GRIDS = "https://downloads.psl.noaa.gov/Datasets"
_NCEP_LEVELS = f"{_PSL_GRIDS}/ncep.reanalysis/Monthlies/pressure"


@dataclass(frozen=True)
class Entry:
    file: str  # its name in the data folder and on a mirror
    url: str
    reaches: int  # a year that the provider's file is known to reach
    variable: str | None = None  # in a netCDF file; None for a text table
    level: float | None = None  # hPa
    column: int = 1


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
}
