"""A folder that is used again keeps no table or map of its earlier outlook, which would pass for the new one's."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

PAGE = "forecast.html"


def list_of_files(folder: Path) -> str:
    """Of a bulletin's own folder, to end its page."""
    names = sorted(file.relative_to(folder).as_posix() for file in folder.rglob("*") if file.is_file())
    return f"\n<!-- written with {' '.join(names)} -->\n"


@contextmanager
def replacing_outlook(folder: Path) -> Iterator[None]:
    """Once the new one is there, removes what only the earlier page lists. Other files are the user's."""
    earlier = _listed_in(folder)
    yield
    for name in earlier - _listed_in(folder):
        (folder / name).unlink(missing_ok=True)


def _listed_in(folder: Path) -> set[str]:
    if not (folder / PAGE).is_file():
        return set()
    last_line = (folder / PAGE).read_bytes().rstrip().rpartition(b"\n")[2].decode("ascii", "replace")
    if not last_line.startswith("<!-- written with "):
        return set()
    return set(re.findall(r"(?<= )(?:figures/)?[\w-]+\.\w+(?= )", last_line))
