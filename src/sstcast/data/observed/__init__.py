"""The real ocean: a catalog of files, their downloads, and reading them."""

from sstcast.data.observed.ocean import Observed

__all__ = ["Observed"]
