"""`sstcast inspect FILE`: what sstcast reads in a table, a grid or a model's hindcast."""

import argparse
from pathlib import Path

from sstcast.cli.errors import one_line_errors


def main() -> None:
    parser = argparse.ArgumentParser(prog="sstcast inspect", description=__doc__)
    parser.add_argument("files", nargs="+", metavar="FILE", help="or a folder, a quoted pattern, or an OPeNDAP address")
    parser.add_argument("--date-order", choices=["dmy", "mdy"], help="where the dates do not show it")
    for name, meaning in (("missing", "flags for gaps"), ("real", "values that only look like flags")):
        parser.add_argument(f"--{name}", type=float, nargs="+", default=[], metavar="NUMBER", help=meaning)
    arguments = parser.parse_args()

    from sstcast.data.ensembles import describe_forecasts, holds_forecasts
    from sstcast.data.flags import Flags
    from sstcast.data.grids import describe_grid, is_grid, read_series
    from sstcast.data.stepped import MonthRule, by_month
    from sstcast.data.summary import describe_table
    from sstcast.data.tables import read_with_doubts

    flags = Flags(arguments.missing, arguments.real)
    with one_line_errors():
        for file in arguments.files:
            if holds_forecasts(file):
                print(file, *describe_forecasts(file, flags), sep="\n  ")
                continue
            if is_grid(file):
                table = read_series(file, flags)
            else:
                table = read_with_doubts(Path(file).expanduser(), arguments.date_order, flags)
            lines = describe_grid(file, flags) if table is None else describe_table(by_month(table, MonthRule()))
            print(file, *lines, sep="\n  ")
