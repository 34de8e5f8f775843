"""Failures that are the user's to fix."""


class InputError(Exception):
    """A setting or a file cannot be used. The message is one line that names the cause."""


class UnavailableError(InputError):
    """A file of observations is not on disk and cannot be fetched."""
