"""From stored runs to pages of results."""
