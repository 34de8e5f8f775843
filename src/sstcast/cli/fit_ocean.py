"""`sstcast fit-ocean FILE`: make the ocean model's weights again, from climate models' runs."""

import argparse
from pathlib import Path

from sstcast.cli.errors import one_line_errors


def main() -> None:
    parser = argparse.ArgumentParser(prog="sstcast fit-ocean", description=__doc__)
    parser.add_argument(
        "file", type=Path, metavar="FILE", help="netCDF with pc(run, time, mode) and eof(mode, lat, lon)"
    )
    parser.add_argument("--out", type=Path, default=Path("weights.npz"), help="by default %(default)s")
    arguments = parser.parse_args()

    from sstcast.ocean.fitting import Runs, fit

    with one_line_errors():
        runs = Runs.read(arguments.file.expanduser())
        out = arguments.out.expanduser()
        fit(runs.on_own_eofs()).save(out)
        years = len(runs.names) * len(runs.months) // 12
        print(f"Wrote {out} ({out.stat().st_size / 1e6:.1f} MB), from {years:,} years of {len(runs.names)} runs.")
