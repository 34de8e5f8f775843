"""Readers, downloads, the simulated ocean, and the tasks made from them."""
