"""Failures that are the user's to fix."""


class InputError(Exception):
    """A setting or a file cannot be used. The message is one line that names the cause.

    Examples
    --------
    >>> import sstcast
    >>> try:
    ...     sstcast.train(data="pdo", seed=-1)
    ... except sstcast.InputError as error:
    ...     print(error)
    seed=-1: input should be greater than or equal to 0
    """

    def _render_traceback_(self) -> list[str]:
        """What IPython shows in place of a traceback."""
        return [f"{type(self).__name__}: {self}"]


class UnavailableError(InputError):
    """A file of observations is not on disk and cannot be fetched."""
