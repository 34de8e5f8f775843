"""What a map shows besides its values."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Geography:
    """By default, the built-in borders and no clip."""
