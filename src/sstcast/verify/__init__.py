"""Scores of a hindcast."""
