"""A full disk, for a user who cannot mount one."""

import resource
from contextlib import contextmanager


@contextmanager
def files_limited_to(size):
    """The system refuses to write past `size` bytes of any file, to Python, SQLite and HDF5 alike."""
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)
