"""`sstcast verify FORECAST OBSERVATIONS`: issued outlooks, scored once their seasons are over."""

import re
import sys
import textwrap
from pathlib import Path

import hydra
from omegaconf import DictConfig

from sstcast.cli.command import as_command, output_folder
from sstcast.config import CONFIG_FOLDER
from sstcast.config.composing import resolved
from sstcast.errors import InputError
from sstcast.settings.commands import Verify

HELP = """\
Score issued outlooks once their seasons are over: sstcast's own, or anyone's CPT files of probabilities.

  sstcast verify outlook rain.csv                  an outlook's folder or one of its files, then the observations
  sstcast verify 'issued/*.tsv' chirps.nc          many: paths, patterns or folders
  sstcast verify iri.tsv rain.xlsx normal=[1991,2020] data.target.column=rain hydra.run.dir=verified

The observations are read as data.target.path is in training, with the same keys.
"""


def main() -> None:
    paths, sys.argv[1:] = _sorted_out(sys.argv[1:])

    @hydra.main(config_path=str(CONFIG_FOLDER), config_name="verify", version_base="1.3")
    def verify_paths(hydra_config: DictConfig) -> None:
        settings = Verify.from_config(resolved(hydra_config))
        from sstcast.workflows.verifying import verify

        verification = verify(paths[:-1], paths[-1], settings)
        verification.write(output_folder())
        for part in verification.summary_parts():
            print(textwrap.fill(part, 120) if isinstance(part, str) else f"\n{part.to_string(index=False)}\n")
        print(f"Verification: {output_folder() / 'verification.html'}")

    with as_command(HELP):
        if len(paths) < 2 and "--cfg" not in sys.argv:
            raise InputError("give the forecast and then the observations, as in: sstcast verify outlook rain.csv")
        verify_paths()


def _sorted_out(words: list[str]) -> tuple[list[str], list[str]]:
    """Paths, and Hydra's words. The config holds only those keys of the data that are typed, so each gets a plus."""
    paths, others = [], []
    for before, word in zip(["", *words], words, strict=False):
        is_setting = re.match(r"[+~]*[\w.]+=", word) and not Path(word).exists()
        if is_setting or word.startswith("-") or before == "--cfg":
            others.append(re.sub(r"^\+*data\.", "++data.", word))
        else:
            paths.append(word)
    return paths, others
