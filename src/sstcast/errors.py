"""The one exception that is the user's to fix."""


class InputError(Exception):
    """A setting or a file cannot be used. The message is one line that names the cause."""
