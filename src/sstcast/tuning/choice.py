"""Which settings a search ends with, and why."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Self

import numpy as np
from optuna import Study

from sstcast.hindcast.pipeline import Settings
from sstcast.tuning.evidence import chances_of_luck

MOST_LUCK = 0.2  # stricter gives up real gains, and looser takes noise for them; docs/sweeps.md has the figures
LEAST_GAIN = 0.001  # of msss: rounding can be as steady as a real gain


@dataclass(frozen=True)
class Choice:
    trial: int | None  # None: the defaults are kept
    why: str
    defaults: Settings  # of the keys that were searched
    defaults_value: float | None  # their inner msss; None if they failed

    @classmethod
    def of(cls, study: Study) -> Self:
        """Of a search that has ended."""
        return cls(**study.user_attrs["choice"])

    def store(self, study: Study) -> None:
        study.set_user_attr("choice", asdict(self))

    def settings(self, study: Study) -> Settings:
        return self.defaults if self.trial is None else study.get_trials(deepcopy=False)[self.trial].params

    def value(self, study: Study) -> float | None:
        return self.defaults_value if self.trial is None else study.get_trials(deepcopy=False)[self.trial].value

    def in_words(self, study: Study) -> str:
        winner = "the defaults are kept" if self.trial is None else f"trial {self.trial} is chosen"
        settings = [
            f"{key}={value:.3g}" if isinstance(value, float) else f"{key}={value}"
            for key, value in self.settings(study).items()
        ]
        listed = f" ({' '.join(settings)})" if settings else ""
        return f"On {study.study_name} {winner}{listed}: {self.why}."


def on_evidence(of_defaults: Sequence[float], of_trials: Mapping[int, Sequence[float]]) -> tuple[int | None, str]:
    """The best of the trials whose gain is unlikely to be luck, if there is one; and why. From `yearly_errors`."""
    numbers = list(of_trials)
    yearly_gains = np.subtract(of_defaults, np.reshape(list(of_trials.values()), (-1, len(of_defaults))))
    gains = yearly_gains.sum(axis=1)
    start = f"the defaults' inner msss of {1 - sum(of_defaults):.3f}"
    if not (gains >= LEAST_GAIN).any():
        return None, f"no trial gains {LEAST_GAIN} on {start}"

    luck = chances_of_luck(yearly_gains)
    counts = (gains >= LEAST_GAIN) & (luck < MOST_LUCK)
    best = int(gains.argmax())
    if not counts.any():
        gain = f"the best trial, {numbers[best]}, gains {gains[best]:.3f} on {start}"
        return None, f"{gain}, but {_luck_in_words(luck[best])}, and under {MOST_LUCK:.0%} is needed"
    winner = int(np.where(counts, gains, -np.inf).argmax())
    why = f"it gains {gains[winner]:.3f} on {start}, and {_luck_in_words(luck[winner])}"
    if winner != best:
        why += f"; trial {numbers[best]} gains more, but less steadily"
    return numbers[winner], why


def _luck_in_words(chance: float) -> str:
    share = f"{chance:.0%}" if chance >= 0.01 else "under 1%"
    return f"luck gives so steady a gain in {share} of searches"
