"""Splits rows into those that read alike."""

import numpy as np

from ..chance import Column, Ints


def groups(*columns: Column) -> list[Ints]:
    """The positions at which these columns of small whole numbers have the same values, each in order."""
    if not len(columns[0]):
        return []
    key = np.zeros(len(columns[0]), np.int64)
    for column in columns:
        key = key * (int(column.max()) + 1) + column
    order = np.argsort(key, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(key[order])) + 1)
