"""`model=auto`: many regressions, averaged by their evidence."""

from sstcast.models.auto.model import Auto

__all__ = ["Auto"]
