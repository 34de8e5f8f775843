"""How large a job may be. docs/limits.md states these."""

MOST_CASES = 150  # twelve seasons at twelve leads, and a few to spare
MOST_PLACES = 3_000_000  # of a target, with its cells of sea; all Africa at 0.05° has 2.4 million
MOST_TARGET_VALUES = 250_000_000  # places times samples, over all the cases
MOST_TERMS = 3000  # that `model=auto` weighs
MOST_TABLE_BYTES = 200_000_000
MOST_TABLE_VALUES = 200_000_000  # dates times series
MOST_VERIFIED_PAIRS = 5_000_000  # forecasts times places
