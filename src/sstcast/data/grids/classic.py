"""The size that a netCDF 3 file should have. The library reads zeros past the end of a shorter one."""

import os
from math import prod
from typing import BinaryIO

_TYPE_SIZES = {1: 1, 2: 1, 3: 2, 4: 4, 5: 4, 6: 8, 7: 1, 8: 2, 9: 4, 10: 8, 11: 8}


def stated_size(file: BinaryIO) -> int:
    """Where the last value ends, by the header; 0 for other formats. EOFError if the header itself is cut."""
    magic = file.read(4)
    if magic not in (b"CDF\x01", b"CDF\x02", b"CDF\x05"):
        return 0
    count_width = 8 if magic[3] == 5 else 4
    offset_width = 4 if magic[3] == 1 else 8

    def number(width: int = count_width) -> int:
        raw = file.read(width)
        if len(raw) < width:
            raise EOFError("its header is incomplete")
        return int.from_bytes(raw)

    def skip(item_size: int = 1) -> None:
        file.seek(_padded(item_size * number()), os.SEEK_CUR)

    def entries() -> range:
        number(4)  # the kind of list
        return range(number())

    def skip_attributes() -> None:
        for _ in entries():
            skip()
            skip(_TYPE_SIZES[number(4)])

    records = number()
    lengths = []
    for _ in entries():
        skip()
        lengths.append(number())  # 0 for the record dimension
    skip_attributes()
    ends = [0]
    per_record = []
    for _ in entries():
        skip()
        shape = [lengths[number()] for _ in range(number())]
        skip_attributes()
        size = _TYPE_SIZES[number(4)] * prod(filter(None, shape))
        number()  # the stated size, which overflows for large variables
        end = number(offset_width) + size
        if 0 in shape:
            per_record.append((end, size))
        else:
            ends.append(end)
    if per_record and 0 < records < 256**count_width - 1:  # all ones: a stream of unknown length
        stride = sum(_padded(size) for _, size in per_record) if len(per_record) > 1 else per_record[0][1]
        ends += [end + (records - 1) * stride for end, _ in per_record]
    return max(ends)


def _padded(size: int) -> int:
    return size + -size % 4
