"""Training, forecasting, explaining and auditing, from checked settings. The commands and `sstcast.api` call these."""
