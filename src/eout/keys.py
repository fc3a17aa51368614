"""Seeded 64-bit keys. They decide the split and are stored, so their values must never change."""

import hashlib

import numpy as np
from numpy.typing import NDArray

from eout.arrays import Array

Keys = NDArray[np.uint64]

BLOCK = 1 << 16


def key_digest(text: str, seed: int) -> bytes:
    """Eight bytes that depend only on the text and the seed."""
    return hashlib.blake2b(f"{seed}:{text}".encode(), digest_size=8).digest()


def row_keys(positions: Array, seed: int) -> Keys:
    """A key for each row: the output of SplitMix64 at its position. No two rows share one."""
    start = np.frombuffer(key_digest("", seed), dtype="<u8")[0]
    keys = np.array(positions, dtype=np.uint64)
    for first in range(0, len(keys), BLOCK):
        z = keys[first : first + BLOCK]
        z *= np.uint64(0x9E3779B97F4A7C15)
        z += start
        z ^= z >> np.uint64(30)
        z *= np.uint64(0xBF58476D1CE4E5B9)
        z ^= z >> np.uint64(27)
        z *= np.uint64(0x94D049BB133111EB)
        z ^= z >> np.uint64(31)
    return keys
