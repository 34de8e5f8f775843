"""Regressors that fit all the folds of a hindcast in one call."""
