"""A named search on disk: Optuna's journal, and a note of what it searches."""

import json
import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout
from optuna.storages import JournalStorage
from optuna.storages.journal import JournalFileBackend

from sstcast.errors import InputError
from sstcast.upgrade import STUDY_FORMAT_VERSION, upgraded_subject


def note_of(folder: Path) -> dict[str, Any] | None:
    """Its study.json; None if there is no such study yet."""
    note = folder / "study.json"
    if not note.exists():
        return None
    with _refusing_damage(note):
        return json.loads(note.read_text(encoding="utf-8"))


def check_same(folder: Path, subject: Mapping[str, str]) -> None:
    """Scores of other data, or from another space, cannot be compared with the stored ones."""
    if (stored := note_of(folder)) is None:
        return
    if stored["format_version"] > STUDY_FORMAT_VERSION:
        raise InputError(f"the study {folder} was stored by a later sstcast; upgrade")
    then, now = upgraded_subject(stored["subject"]), upgraded_subject(subject)
    if differing := sorted({key for key, _ in then.items() ^ now.items()}):
        key = differing[0]
        raise InputError(
            f"tune.name={folder.name} was begun with {key}={then.get(key, 'unset')}, and now it is "
            f"{now.get(key, 'unset')}; choose another tune.name"
        )


@contextmanager
def open_journal(folder: Path, subject: Mapping[str, str]) -> Iterator[tuple[JournalStorage, str]]:
    """The storage, and an id that tells this study from any other of the same name."""
    folder.mkdir(parents=True, exist_ok=True)
    # Optuna's own lock outlives a killed process by half a minute. The system frees this one at once.
    lock = FileLock(folder / "lock", blocking=False)
    try:
        lock.acquire()
    except Timeout:
        raise InputError(f"another process is working on the study {folder}; wait, or set another tune.name") from None
    try:
        check_same(folder, subject)
        note = folder / "study.json"
        if not note.exists():
            _write_note(note, subject)
        journal = folder / "journal.log"
        with _refusing_damage(journal):
            _drop_unfinished_line(journal)
            storage = JournalStorage(_Backend(str(journal), lock_obj=lock))  # type: ignore[arg-type]
        yield storage, json.loads(note.read_text(encoding="utf-8"))["id"]
    finally:
        lock.release()


def _write_note(note: Path, subject: Mapping[str, str]) -> None:
    content = {"format_version": STUDY_FORMAT_VERSION, "id": uuid.uuid4().hex, "subject": subject}
    draft = note.with_suffix(".tmp")
    with _naming(note):
        draft.write_text(json.dumps(content, indent=2), encoding="utf-8")
    draft.replace(note)


class _Backend(JournalFileBackend):
    def append_logs(self, logs: list[dict[str, Any]]) -> None:
        with _naming(Path(self._file_path)):
            super().append_logs(logs)


@contextmanager
def _naming(file: Path) -> Iterator[None]:
    """A full disk does not say which file it refused."""
    try:
        yield
    except OSError as error:
        error.filename = str(file)
        raise


def _drop_unfinished_line(journal: Path) -> None:
    """A line that a crash or a full disk cut short would corrupt the next."""
    with journal.open("ab+") as file:
        finished, newline, _ = journal.read_bytes().rpartition(b"\n")
        if finished:
            json.loads(finished.rpartition(b"\n")[2])  # Optuna overlooks a damaged last line until it has added more
        file.truncate(len(finished + newline))


@contextmanager
def _refusing_damage(file: Path) -> Iterator[None]:
    try:
        yield
    except (ValueError, LookupError) as error:
        raise InputError(
            f"{file} is damaged; restore a copy, or move {file.parent} away to begin the study again"
        ) from error
