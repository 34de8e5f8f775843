"""Linear maps from anomalies to a few named predictors."""
