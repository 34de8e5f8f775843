import pytest

from sstcast.data.tables import read_table


@pytest.fixture
def read(tmp_path):
    """Reads text, or bytes, as the file table.txt."""

    def read(content, **options):
        (path := tmp_path / "table.txt").write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_table(path, **options)

    return read
