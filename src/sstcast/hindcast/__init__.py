"""Splits, protocols, and the one loop over folds."""
