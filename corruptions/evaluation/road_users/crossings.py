"""Where a share that is measured at some levels first reaches a limit."""

from collections.abc import Sequence

import numpy as np

from corruptions.core.arrays import F64


def crossing(levels: Sequence[float], shares: F64, limit: float) -> F64:
    """The level at which `shares` first reach `limit`, linear between the tested `levels`.

    `shares` has a row for each level, and any number of columns, which are taken one by one. The result is
    the first level if that reaches the limit already, infinite if none does, and NaN if a share is.
    """
    tested, shares = np.asarray(levels, np.float64), np.asarray(shares, np.float64).reshape(len(levels), -1)
    reached, columns = shares >= limit, np.arange(shares.shape[1])
    after = reached.argmax(axis=0)
    before = np.maximum(after - 1, 0)
    rise = shares[after, columns] - shares[before, columns]
    way = np.divide(limit - shares[before, columns], rise, out=np.zeros_like(rise), where=after > 0)
    level = np.where(reached.any(axis=0), tested[before] + way * (tested[after] - tested[before]), np.inf)
    return np.where(np.isnan(shares).any(axis=0), np.nan, level)
