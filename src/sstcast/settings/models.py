"""The settings of the models. The classes of `sstcast.models` take them as their arguments, and document them."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Annotated, Any, Literal

from sstcast.settings.base import Settings, run_wide
from sstcast.settings.limits import (
    Blocks,
    Count,
    Device,
    NotNegative,
    Positive,
    Probability,
    Seed,
    Threads,
    at_least,
    at_most,
    length,
    rule,
)

INNER_BLOCKS = 5
Modes = Annotated[int, at_least(1), at_most(50)]
Transform = Literal["none", "normal"]
Word = Annotated[str, rule(re.compile(r"\w+").fullmatch, "each name should be one word")]


@dataclass(eq=False, repr=False)
class Auto(Settings):
    _: KW_ONLY
    strength: Annotated[float, at_least(0.001), at_most(1000)] = 1.0
    sharing: Annotated[float, at_least(0), at_most(100)] = 4.0
    mixes: Annotated[int, at_least(16), at_most(4096)] = 128
    ocean: bool = True
    threads: Threads = run_wide(None)

    @property
    def reads_ocean(self) -> bool:
        return self.ocean


@dataclass(eq=False, repr=False)
class Stepwise(Settings):
    p_enter: Probability = 0.05
    p_leave: Probability = 0.10
    threads: Threads = run_wide(None)


@dataclass(eq=False, repr=False)
class MultipleRegression(Settings):
    threads: Threads = run_wide(None)


@dataclass(eq=False, repr=False)
class Ridge(Settings):
    alpha: NotNegative | None = None
    _: KW_ONLY
    blocks: Blocks = INNER_BLOCKS
    mode_decay: NotNegative = 0.5
    lag_decay: NotNegative = 1.0
    own_weight: NotNegative = 3.0
    seasonal: NotNegative = 0.5
    threads: Threads = run_wide(None)


@dataclass(eq=False, repr=False)
class Lim(Settings):
    penalty: Positive = 600.0
    _: KW_ONLY
    persistence: Annotated[float, at_least(0), at_most(1)] = 0.6
    memory: NotNegative = 3.0
    seasonal: NotNegative = 0.3
    blocks: Blocks = INNER_BLOCKS
    threads: Threads = run_wide(None)


@dataclass(eq=False, repr=False)
class Cca(Settings):
    x_modes: Modes = 8
    y_modes: Modes = 6
    pairs: Modes = 3
    _: KW_ONLY
    search: bool = True
    blocks: Blocks = INNER_BLOCKS
    transform: Transform = "none"
    modes: Mapping[str, Annotated[Sequence[Modes], length(3, 3)]] | None = None
    threads: Threads = run_wide(None)


@dataclass(eq=False, repr=False)
class Pcr(Settings):
    x_modes: Modes = 8
    _: KW_ONLY
    search: bool = True
    blocks: Blocks = INNER_BLOCKS
    transform: Transform = "none"
    modes: Mapping[str, Modes] | None = None
    threads: Threads = run_wide(None)


@dataclass(eq=False, repr=False)
class Local(Settings):
    _: KW_ONLY
    transform: Transform = "none"
    threads: Threads = run_wide(None)


@dataclass(eq=False, repr=False)
class Blend(Settings):
    members: Annotated[Mapping[Word, Any], length(1, 100)] | None = None
    _: KW_ONLY
    blocks: Blocks = INNER_BLOCKS
    pull: NotNegative = 0.5


CNN_KERNEL, CNN_POOL, RECURRENT_MEMORY = 3, 2, 0
_OF_ANY_NETWORK = {"hidden": 16, "options": None, "seeds": 10, "blocks": 10, "weight_decay": 0.1}
NETWORK_DEFAULTS: dict[str, dict[str, Any]] = {
    "mlp": {"weight_decay": 0.3},
    "cnn": {"options": {"kernel": CNN_KERNEL, "pool": CNN_POOL}, "seeds": 5, "blocks": 5, "weight_decay": 0.3},
    "gru": {"options": {"memory": RECURRENT_MEMORY}},
    "lstm": {"options": {"memory": RECURRENT_MEMORY}, "hidden": 32},
}
BY_ARCHITECTURE: Any = None  # as a default: the one in the tables above


@dataclass(eq=False, repr=False)
class Net(Settings):
    architecture: str = "gru"
    _: KW_ONLY
    linear_start: bool = True
    hidden: Annotated[int, at_least(1), at_most(4096)] = BY_ARCHITECTURE
    options: Mapping[str, Any] | None = BY_ARCHITECTURE
    screen: Count | None = None
    seeds: Annotated[int, at_least(1), at_most(10_000)] = BY_ARCHITECTURE
    keep: Count | None = None
    blocks: Blocks = BY_ARCHITECTURE
    epochs: Count = 100
    batch_size: Count | None = 128
    patience: Count | None = 15
    learning_rate: Positive = 0.01
    weight_decay: NotNegative = BY_ARCHITECTURE
    init_scale: Positive = 1.0
    seed: Seed = run_wide(0)
    device: Device = run_wide("auto")
    threads: Threads = run_wide(None)

    def __post_init__(self) -> None:
        defaults = _OF_ANY_NETWORK | NETWORK_DEFAULTS.get(str(self.architecture), {})
        for name, default in defaults.items():
            if getattr(self, name) is BY_ARCHITECTURE:
                setattr(self, name, dict(default) if isinstance(default, dict) else default)
        super().__post_init__()
