"""`sstcast COMMAND ...`"""

import argparse
import sys
from importlib import import_module

COMMANDS = {
    "train": "run hindcasts and track them",
    "evaluate": "rank stored runs and write a report",
    "explain": "show what drives a stored run's forecasts",
    "forecast": "issue an outlook from a stored run",
    "verify": "score issued outlooks against what was observed",
    "inspect": "show what is read in a table or a grid",
    "fit-ocean": "make the ocean model's weights again",
    "ui": "compare runs in the MLflow UI",
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="sstcast", description="Leak-free hindcasts from sea surface temperature.")
    commands = parser.add_subparsers(dest="command", required=True)
    for name, summary in COMMANDS.items():
        commands.add_parser(name, help=summary)
    command = parser.parse_args(sys.argv[1:2]).command
    sys.argv[:2] = [f"sstcast {command}"]
    import_module(f"sstcast.cli.{command.replace('-', '_')}").main()
