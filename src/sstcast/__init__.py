"""Fast, leak-free hindcasts from sea surface temperature."""
