"""Scoring forecasts that were issued: their terciles, their scores, and what luck alone would give."""
