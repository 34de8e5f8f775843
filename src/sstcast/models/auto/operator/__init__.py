"""How a monthly target and the indices beside it change in a month, stepped on to the target's month: docs/xro.md."""

from sstcast.models.auto.operator.fitting import fit_operator
from sstcast.models.auto.operator.stepping import Operator

__all__ = ["Operator", "fit_operator"]
