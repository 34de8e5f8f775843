"""`sstcast inspect FILE`: what sstcast reads in a table, a grid or a model's hindcast."""

import argparse
from typing import get_args

from sstcast.cli.errors import one_line_errors
from sstcast.settings.data import TableFormat


def main() -> None:
    parser = argparse.ArgumentParser(prog="sstcast inspect", description=__doc__)
    parser.add_argument("files", nargs="+", metavar="FILE", help="or a folder, a quoted pattern, or an OPeNDAP address")
    parser.add_argument("--date-order", choices=["dmy", "mdy"], help="where the dates do not show it")
    parser.add_argument("--missing", type=_number_or_word, nargs="+", metavar="FLAG", help="flags for gaps")
    parser.add_argument("--real", type=float, nargs="+", metavar="NUMBER", help="values that only look like flags")
    table = parser.add_argument_group("of a table", "as the keys of the same names in docs/tables.md")
    table.add_argument("--format", choices=get_args(TableFormat), metavar="NAME", help="%(choices)s")
    table.add_argument("--header-row", type=int, metavar="LINE", help="from 1; 0 if there is no header")
    table.add_argument(
        "--date-columns", nargs="+", metavar="COLUMN", help="the date's, or the year's, month's and day's"
    )
    table.add_argument("--station-column", metavar="COLUMN", help="a name, or a number from 1")
    table.add_argument("--column", nargs="+", help="one to read, whatever its name suggests")
    table.add_argument("--coordinates", metavar="FILE", help="a list of stations with their latitudes and longitudes")
    table.add_argument("--bad-marks", nargs="+", metavar="MARK", help="quality marks that make a value a gap")
    table.add_argument("--trace", type=float, nargs="+", metavar="NUMBER", help="codes for too little rain to measure")
    table.add_argument("--encoding", help="such as cp1250")
    steps = parser.add_argument_group("of days, pentads and dekads")
    steps.add_argument("--total", action="store_true", help="sum them into months")
    steps.add_argument("--each-step", choices=["mean", "total"], help="what a pentad's or a dekad's value is")
    steps.add_argument("--missing-days", type=int, metavar="DAYS", help="how many a month may lack")
    keys = {key: value for key, value in vars(parser.parse_args()).items() if value is not None}
    files = keys.pop("files")

    from sstcast.data.ensembles import describe_forecasts, holds_forecasts
    from sstcast.data.grids import describe_grid, is_grid
    from sstcast.data.stepped import MonthRule
    from sstcast.data.summary import describe_table
    from sstcast.data.tables import read_with_doubts
    from sstcast.data.tables.folders import read_stored_series, table_files
    from sstcast.data.tables.hints import Hints

    with one_line_errors():
        hints = Hints.from_config(keys | {"prefix": "--"})
        rule = MonthRule(hints.missing_days, hints.each_step, hints.total)
        for file in files:
            is_table = not is_grid(file) or bool(table_files(file))
            if not table_files(file) and holds_forecasts(file):
                print(file, *describe_forecasts(file, hints.flags), sep="\n  ")
                continue
            found = read_with_doubts(file, hints) if is_table else read_stored_series(file, hints)
            lines = describe_grid(file, hints.flags, rule) if found is None else describe_table(hints.by_month(found))
            print(file, *lines, sep="\n  ")


def _number_or_word(text: str) -> float | str:
    try:
        return float(text)
    except ValueError:
        return text
