"""`sstcast ui`: the MLflow UI on the store that `train` writes."""

import argparse

from sstcast.cli.errors import one_line_errors


def main() -> None:
    parser = argparse.ArgumentParser(prog="sstcast ui", description=__doc__)
    parser.add_argument("--port", type=int, default=5000)
    parser.add_argument("--experiment", help="the one that the link opens (default: that of the newest run)")
    arguments = parser.parse_args()
    from sstcast.runs.ui import serve

    with one_line_errors():
        serve(arguments.experiment, arguments.port)
