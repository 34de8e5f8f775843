"""Choosing settings with Optuna, inside the training period."""
