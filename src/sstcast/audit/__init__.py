"""Whether a hindcast's skill is real: what leaks would add to it, and how often chance reaches it."""
