"""What the run and its answers share: a short summary, a page, and chances of any threshold."""

import html
import shutil
import tempfile
from abc import ABC, abstractmethod
from collections.abc import Callable
from os import PathLike
from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr

from sstcast.data.own.objects import as_labelled_by_the_user
from sstcast.errors import InputError
from sstcast.runs.result import Result
from sstcast.verify.distribution import PARAMETERS
from sstcast.verify.terciles import chance_of_at_most

MOST_ROWS_SHOWN = 24


class Summarised(ABC):
    """Shows itself briefly, in a terminal and in a notebook."""

    @abstractmethod
    def _summary(self) -> list[str | pd.DataFrame]:
        """A title, and then lines and tables."""

    def __repr__(self) -> str:
        return "\n".join(
            part if isinstance(part, str) else part.to_string(index=False, max_rows=MOST_ROWS_SHOWN)
            for part in self._summary()
        )

    def _repr_html_(self) -> str:
        title, *parts = self._summary()
        blocks = [f"<p><b>{html.escape(str(title))}</b></p>"]
        for part in parts:
            if isinstance(part, str):
                blocks.append(f"<p>{html.escape(part)}</p>")
            else:
                blocks.append(part.to_html(index=False, max_rows=MOST_ROWS_SHOWN, border=0))
        # Without these classes a notebook would read the dollar signs in a name as mathematics.
        return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(blocks)}</div>'


def for_the_user(dataset: xr.Dataset, run: Result) -> xr.Dataset:
    """A copy, since what a user does to it must not reach the scores."""
    return as_labelled_by_the_user(dataset.copy(deep=True), run.manifest["task"]["labelling"])


def path_of(name: str, value: object) -> Path:
    if not isinstance(value, str | PathLike):
        raise InputError(f"{name} has the type {type(value).__name__}; give a path")
    return Path(value).expanduser()


def written(path: str | PathLike[str], page: str, write: Callable[[Path], None]) -> Path:
    """The page alone, if the path ends in .html; or else a folder of it with its tables and figures."""
    path = path_of("path", path)
    is_page = path.suffix.lower() in (".html", ".htm")
    folder = path.parent if is_page else path
    if (is_page and path.is_dir()) or any(place.is_file() for place in (folder, *folder.parents)):
        raise InputError(f"cannot write to {path}; give a folder, or a file that ends in .html")
    with tempfile.TemporaryDirectory() as staging:
        write(Path(staging))
        folder.mkdir(parents=True, exist_ok=True)
        if is_page:
            return Path(shutil.copyfile(Path(staging, page), path))
        for item in Path(staging).iterdir():  # `staging` itself has permissions that the folder should not get
            if item.is_dir():
                shutil.copytree(item, folder / item.name, dirs_exist_ok=True)
            else:
                shutil.copyfile(item, folder / item.name)
    return folder / page


def chance_above(dataset: xr.Dataset, threshold: float | xr.DataArray) -> xr.DataArray:
    """From the parameters of the distribution in a Dataset of forecasts."""
    if "distribution_mean" not in dataset:
        raise InputError("this run has kept no distribution; train it again, with probabilities=true")
    if not isinstance(threshold, xr.DataArray | int | float | np.number):
        raise InputError(f"threshold={threshold} must be a number, or a DataArray of them")
    names = [*PARAMETERS, "tercile_lower", "tercile_upper"]
    kept = dataset[[name for name in (*names, "p_below", "p_above") if name in dataset]]
    kept, thresholds = xr.broadcast(*xr.align(kept, xr.DataArray(threshold), join="left"))
    dims = kept.distribution_mean.dims
    odds = {str(name): array.transpose(*dims).to_numpy() for name, array in kept.items()}
    chances = 1 - chance_of_at_most(odds, thresholds.transpose(*dims).to_numpy())
    return xr.DataArray(chances, kept.distribution_mean.coords, dims, "chance_above", {"units": "1"})
