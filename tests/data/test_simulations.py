"""Reading climate models' runs."""

from pathlib import Path

import numpy as np
import pytest
import xarray as xr

from sstcast.data.simulations import open_simulations
from sstcast.data.simulations.names import run_and_model
from sstcast.data.simulations.runs import anomalies_of
from sstcast.errors import InputError
from tests import toy_climate as toy


def written(path, field, calendar="noleap", first=1, **attributes):
    path.parent.mkdir(parents=True, exist_ok=True)
    time = xr.date_range(f"{first:04d}-01-01", periods=len(field), freq="MS", calendar=calendar, use_cftime=True)
    field.assign_coords(time=time).to_dataset().assign_attrs(attributes).to_netcdf(path)


def test_a_folder_of_any_grids_and_calendars_gives_each_runs_anomalies(tmp_path):
    series = [toy.states(seed, 30) for seed in range(2)]
    one, other = map(toy.field_of, series)
    written(tmp_path / "runs/sst_Omon_A_historical_r1i1p1f1_gr_000101-001012.nc", one[:120])
    written(tmp_path / "runs/sst_Omon_A_historical_r1i1p1f1_gr_001101-003012.nc", one[120:], first=11)
    finer = other.isel(lat=np.arange(8) // 2, lon=np.arange(12) // 2) + 273.15
    finer = finer.assign_coords(lat=np.arange(-8.75, 9, 2.5), lon=np.arange(-178.75, -150, 2.5)).assign_attrs(units="K")
    written(tmp_path / "runs/z/anything.nc", finer, "360_day", 1850, source_id="B", variant_label="r2i1p1f1")

    found = open_simulations(str(tmp_path / "runs"))
    assert [(run.name, run.model) for run in found.runs] == [("A_r1i1p1f1", "A"), ("B_r2i1p1f1", "B")]
    for run, truth in zip(found.runs, series, strict=True):
        wanted = np.tensordot(anomalies_of(run.months, truth), toy.PATTERNS, 1)
        np.testing.assert_allclose(np.tensordot(run.series, found.patterns, 1), wanted, atol=1e-3)


@pytest.mark.parametrize(
    ("stem", "named"),
    [
        ("tos_Omon_CESM2_piControl_r1i1p1f1_gn_000101-009912", ("CESM2_r1i1p1f1_piControl", "CESM2")),
        ("tos_mine_run2_1850-1899", ("mine_run2", "mine")),
        ("mine", ("mine", "mine")),
        ("mine_r2/tos_1850-1899", ("mine_r2", "mine")),
    ],
)
def test_a_file_is_named_without_its_variable_and_dates(stem, named):
    assert run_and_model(Path(f"{stem}.nc"), {}, ["tos"]) == named


def test_held_out_samples_are_of_other_models_and_no_sample_joins_two_runs(tmp_path):
    found = open_simulations(toy.stacked(tmp_path / "runs.nc", years=30))
    assert found.held_out.reshape(6, -1).mean(axis=1).tolist() == [-1, -1, -1, -1, 0, 0]
    assert found.rows_with(11, 6).reshape(6, -1)[1, [0, -1]].tolist() == [360 + 11, 719 - 6]


def test_a_lone_run_holds_out_its_end_behind_a_gap(tmp_path):
    written(tmp_path / "run.nc", toy.field_of(toy.states(0, 30)))
    found = open_simulations(str(tmp_path / "run.nc"))
    rows = found.rows_with(11, 6)
    assert rows[found.held_out[rows] < 0].max() + 6 < rows[found.held_out[rows] == 0].min() - 11


def test_what_cannot_be_read_is_refused(tmp_path):
    field = toy.field_of(toy.states(0, 30))
    written(tmp_path / "short/a.nc", field[:120])
    written(tmp_path / "twice/a_1850.nc", field)
    written(tmp_path / "twice/a_1851.nc", field)
    written(tmp_path / "mixed/sst_a.nc", field)
    written(tmp_path / "mixed/pr_a.nc", field.rename("pr"))
    causes = {"short": "needs 30 years", "twice": "months twice", "mixed": "pretrain.variable", "no": "does not exist"}
    for folder, cause in causes.items():
        with pytest.raises(InputError, match=cause):
            open_simulations(str(tmp_path / folder))
    assert len(open_simulations(str(tmp_path / "mixed"), "sst").runs) == 1
    with pytest.raises(InputError, match="of one variable"):
        open_simulations(toy.stacked(tmp_path / "runs.nc", years=30), "sst")
