"""A run's dynamical models side by side, as a table."""

import pandas as pd
import xarray as xr

from sstcast.errors import InputError
from sstcast.runs.result import Result
from sstcast.runs.tables import one_below_another

COLUMNS = ("years", "raw_bias", "raw_cor", "raw_msss", "cor", "msss", "weight")


def models_table(run: Result) -> pd.DataFrame:
    """A row for each source and case."""
    tables = {}
    for case in run.cases:
        if (compared := run.contents.models(case)) is None:
            raise InputError(f"{run.label} has no dynamical models; train data=dynamical")
        tables[case] = over_the_places(compared)
    return one_below_another(tables)


def over_the_places(compared: xr.Dataset) -> pd.DataFrame:
    """Their means."""
    means = compared.mean([dim for dim in compared.dims if dim != "source"]).to_pandas()
    return pd.DataFrame(means).reindex(columns=list(COLUMNS)).astype({"years": "Int64"}).reset_index()
