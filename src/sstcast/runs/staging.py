"""Writing a command's files so that a full disk costs neither them nor earlier ones."""

import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from sstcast.errors import InputError
from sstcast.runs.faults import StorageError, check_room, storage_errors

_AMPLE_ROOM = 2**30  # bytes


@contextmanager
def staged_files(folder: Path, log_file: Callable[[Path, Path], None], run_name: str) -> Iterator[Path]:
    """An empty folder. Each file in it then goes to `folder`, and to `log_file` with its relative path.

    If one of the two fails, the other still gets them all. If both do, the files stay where they were written.
    """
    scratch = Path(tempfile.mkdtemp(prefix="sstcast-", dir=_roomy_place(folder)))
    is_the_only_copy = False
    try:
        staging = scratch / "files"
        staging.mkdir()  # with the usual permissions, unlike `scratch`
        try:
            yield staging
        except Exception as error:
            if not isinstance(error, InputError):
                check_room(scratch.parent)  # netCDF reports a full disk as "HDF error" or "Permission denied"
            raise
        folder_fault = _deliver(staging, lambda file, name: _copy_whole(file, folder / name))
        store_fault = _deliver(staging, log_file)
        if folder_fault and store_fault:
            is_the_only_copy = True
            raise StorageError(f"{folder_fault}; the results are in {staging}") from folder_fault
        if folder_fault:
            raise StorageError(f"{folder_fault}; the results are in {run_name}") from folder_fault
        if store_fault:
            raise StorageError(f"{store_fault}; the results are in {folder}") from store_fault
    finally:
        if not is_the_only_copy:
            shutil.rmtree(scratch, ignore_errors=True)


def _roomy_place(folder: Path) -> Path:
    """The temporary folder, unless it is a small one and the output has more room."""
    temporary = Path(tempfile.gettempdir())
    free = shutil.disk_usage(temporary).free
    if free < _AMPLE_ROOM:
        folder.mkdir(parents=True, exist_ok=True)
        if shutil.disk_usage(folder).free > free:
            return folder
    return temporary


def _deliver(staging: Path, send: Callable[[Path, Path], None]) -> Exception | None:
    try:
        for file in sorted(staging.rglob("*")):
            if file.is_file():
                send(file, file.relative_to(staging))
    except (StorageError, OSError) as fault:
        return fault
    return None


def _copy_whole(file: Path, target: Path) -> None:
    """An earlier file of that name stays until this one is complete."""
    draft = target.with_name(f".{target.name}.part")
    with storage_errors(target.parent):
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            shutil.copyfile(file, draft)
            draft.replace(target)
        except OSError as error:
            raise OSError(error.errno, error.strerror, str(target)) from error  # the draft's name would only puzzle
        finally:
            draft.unlink(missing_ok=True)
