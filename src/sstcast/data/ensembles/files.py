"""From a path or an object to the models that it holds."""

from pathlib import Path
from typing import Any

import xarray as xr

from sstcast.data.ensembles.cpt import as_dataset, cpt_fields, has_starts
from sstcast.data.ensembles.ensemble import Ensemble
from sstcast.data.ensembles.layout import Layout
from sstcast.data.ensembles.leads import days_of, is_a_month_or_more
from sstcast.data.ensembles.part import Part, one_variable
from sstcast.data.flags import Flags
from sstcast.data.grids.stores import Store, is_grid, label_of, stores_of
from sstcast.data.tables.files import Sheet, read_sheets
from sstcast.data.tables.formats.cpt import is_cpt
from sstcast.errors import InputError
from sstcast.settings.data import Model


def ensembles_in(source: Any, given: Model, key: str, *, any_level: bool = False) -> list[Ensemble]:
    """One, or one for each label of a `model` dimension. `source` is the model's `path`, or its `forecast`."""
    parts = [Part(store, given, "all" if any_level else given.level, key) for store in _stores(source, given, key)]
    first = parts[0]
    for part in parts[1:]:
        if (part.conversion.units, part.timetable.span) != (first.conversion.units, first.timetable.span):
            raise InputError(f"{first.store.label} and {part.store.label} differ in units, or in the months of a value")
    label = Path(label_of(source)).name if isinstance(source, str | Path) else label_of(source)
    models = list(dict.fromkeys(model for part in parts for model in part.models))
    if not models:
        return [Ensemble(label, parts)]
    return [Ensemble(label, [part for part in parts if model in part.models], model) for model in models]


def variables_in(path: str | Path, flags: Flags, key: str) -> list[str]:
    """Those of a file that `holds_forecasts`."""
    if not is_grid(path) and len(fields := cpt_fields(read_sheets(Path(path).expanduser())[0])) > 1:
        return list(fields)
    with _stores(path, Model(missing=flags.missing, real=flags.real), key)[0].opened() as dataset:
        layout = Layout.of(dataset)
        return layout.variables(dataset) if layout else []


def holds_forecasts(source: Any) -> bool:
    """Whether a file or an object is a model's, with starts, and no record of observations."""
    if isinstance(source, str | Path) and not is_grid(source):
        return _begins_with_starts(Path(source).expanduser())
    if not isinstance(source, str | Path | xr.DataArray | xr.Dataset):
        return False
    with stores_of(source)[0].opened() as dataset:
        layout = Layout.of(dataset)
        if layout is None or not layout.variables(dataset):
            return False
        # Reanalyses and climate runs name a reference time too: but with steps of hours, or one for the whole record.
        has_many_starts = dataset.variables[layout.start].ndim > 0
        if layout.lead is None:
            return has_many_starts and layout.start == "S" and "S" not in dataset.dims  # as PyCPT's
        days = days_of(dataset.variables[layout.lead])
        if days is None:
            return dataset.variables[layout.lead].ndim > 0 or layout.lead != "step"
        return is_a_month_or_more(days) and (has_many_starts or layout.lead in dataset.dims)


def _begins_with_starts(path: Path) -> bool:
    try:
        with path.open("rb") as file:
            head = file.read(2**16).replace(b"\0", b"").decode("ascii", "ignore")
    except OSError:  # the reader of tables says why
        return False
    sheet = Sheet(path, "\n".join(head.splitlines()))
    return is_cpt(sheet) and has_starts(sheet)


def _stores(source: Any, given: Model, key: str) -> list[Store]:
    if not isinstance(source, str | Path | xr.DataArray | xr.Dataset):
        raise InputError(f"{key} has the type {type(source).__name__}; give a path, or an xarray object")
    if not isinstance(source, str | Path) or is_grid(source):
        return stores_of(source)
    path = Path(source).expanduser()
    sheet = read_sheets(path)[0]
    if not is_cpt(sheet):
        raise InputError(f"{path} is no netCDF, GRIB or CPT file, so it has no starts and leads for {key}")
    fields = cpt_fields(sheet)
    # The columns of a lone field of indices are its variables. Of several fields, each is one.
    name = next(iter(fields)) if len(fields) == 1 else one_variable(list(fields), given.variable, path.name, key)
    dataset = as_dataset(name, fields[name], Flags(given.missing, given.real))
    if len(fields) > 1 and name not in dataset:
        columns = dataset.to_dataarray("station")
        dataset = columns.assign_attrs(next(iter(dataset.values())).attrs).to_dataset(name=name)
    return [Store(str(source), dataset, path)]
