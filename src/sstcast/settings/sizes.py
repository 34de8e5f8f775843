"""How large a job may be. docs/limits.md states these."""

MOST_CASES = 150  # twelve seasons at twelve leads, and a few to spare
MOST_PLACES = 3_000_000  # of a target, with its cells of sea; all Africa at 0.05° has 2.4 million
MOST_TARGET_VALUES = 250_000_000  # places times samples, over all the cases
