"""`sstcast inspect FILE`: what sstcast reads in a table or a grid."""

import argparse
from pathlib import Path

from sstcast.cli.errors import one_line_errors


def main() -> None:
    parser = argparse.ArgumentParser(prog="sstcast inspect", description=__doc__)
    parser.add_argument("files", nargs="+", metavar="FILE", help="or a folder, a quoted pattern, or an OPeNDAP address")
    parser.add_argument("--date-order", choices=["dmy", "mdy"], help="where the dates do not show it")
    arguments = parser.parse_args()

    from sstcast.data.grids import describe_grid, is_grid, read_series
    from sstcast.data.summary import describe_table
    from sstcast.data.tables import read_table

    with one_line_errors():
        for file in arguments.files:
            path = Path(file).expanduser()
            table = read_series(file) if is_grid(file) else read_table(path, date_order=arguments.date_order)
            lines = describe_grid(file) if table is None else describe_table(table)
            print(file, *lines, sep="\n  ")
