"""Recognising a batch that is sent again. Keys are stored, so their values must never change."""

import hashlib

import numpy as np

from eout.keys import Keys, key_digest, row_keys
from eout.source.digest import cell_bits
from eout.table.cells import Cells
from eout.table.names import name_key

REMEMBERED_BATCHES, KEY_BYTES = 10_000, 8
# Two fresh batches with fewer distinct rows than this may well hold each row equally often.
VARIED = 20


def row_hashes(cells: Cells, target: str | None) -> Keys:
    """A hash of each row without its label, whatever the file's format and order of columns."""
    mixed = np.zeros(cells.n_rows, np.uint64)
    for column in cells.frame:
        if column.name != target:
            salt = int.from_bytes(key_digest(name_key(column.name), 0), "little")
            mixed += row_keys(cell_bits(column), salt)
    return row_keys(mixed, 0)


class BatchKey:
    """The key of a batch, from the hashes of its chunks. It ignores the order of the rows, unless
    they are so much alike that only their order tells one batch from another.

    `old_rows` is the number of rows in a part at the start whose key is among the `earlier` ones,
    as when a growing log is sent again.
    """

    def __init__(self, earlier: bytes = b"") -> None:
        self._earlier = np.frombuffer(earlier, "<u8", len(earlier) // KEY_BYTES)
        self._rows = self.old_rows = 0
        self._sum, self._in_order, self._distinct = 0, hashlib.sha256(), np.empty(0, np.uint64)

    def add(self, hashes: Keys) -> None:
        sums = np.cumsum(hashes) + np.uint64(self._sum % 2**64)
        if len(ends := np.flatnonzero(np.isin(sums, self._earlier))):
            self.old_rows = self._rows + int(ends[-1]) + 1
        self._rows += len(hashes)
        self._sum += int(hashes.sum())
        if len(self._distinct) < VARIED:
            self._distinct = np.union1d(self._distinct, hashes)[:VARIED]
            self._in_order.update(hashes.astype("<u8").tobytes())

    @property
    def value(self) -> bytes:
        if len(self._distinct) < VARIED:
            return self._in_order.digest()[:KEY_BYTES]
        return (self._sum % 2**64).to_bytes(KEY_BYTES, "little")


def has_key(keys: bytes, key: bytes) -> bool:
    return any(keys[i : i + KEY_BYTES] == key for i in range(0, len(keys), KEY_BYTES))


def with_key(keys: bytes, key: bytes) -> bytes:
    """The keys of the latest batches, end to end."""
    return (keys + key)[-KEY_BYTES * REMEMBERED_BATCHES :]
