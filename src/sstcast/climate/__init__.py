"""Calendar, regions, anomalies and index definitions."""
