"""Random numbers with an address, the same under every NumPy version."""

import hashlib
import json
import math
from collections.abc import Sequence
from typing import TypeVar

import numpy as np

from corruptions.core import exact
from corruptions.core.arrays import F64

T = TypeVar("T")


def rounded(value: float) -> float:
    """Five significant digits: enough for any parameter, and short in a manifest."""
    return float(f"{value:.5g}")


def address_number(*address: str | int) -> int:
    """A 256-bit number that depends on the address alone."""
    return int.from_bytes(hashlib.sha256(json.dumps(address).encode()).digest(), "big")


class Rng:
    """A stream fixed by its `address`, such as `Rng(seed, scene.id, "rain")`.

    NumPy keeps only the raw bits of its generators stable, so the distributions are built here.
    """

    def __init__(self, *address: str | int) -> None:
        self._address = address
        self._bits = np.random.PCG64(address_number(*address))

    def fork(self, *address: str | int) -> "Rng":
        """An independent stream for this further `address`, unaffected by how much of this one is used."""
        return Rng(*self._address, *address)

    def random(self) -> float:
        """A number that is uniform in [0, 1), unrounded."""
        return (int(self._bits.random_raw()) >> 11) / (1 << 53)

    def randoms(self, *shape: int) -> F64:
        """An array of this `shape` that is uniform in [0, 1)."""
        return (self._bits.random_raw(shape) >> np.uint64(11)) / float(1 << 53)

    def uniform(self, low: float, high: float) -> float:
        """A number that is uniform from `low` to `high`, to five significant digits."""
        return rounded(low + (high - low) * self.random())

    def uniforms(self, count: int, low: float, high: float) -> F64:
        """An array of `count` numbers that are uniform from `low` to `high`, unrounded."""
        return low + (high - low) * self.randoms(count)

    def log_uniform(self, low: float, high: float) -> float:
        """A number from `low` to `high` whose logarithm is uniform, to five significant digits."""
        return rounded(low * exact.power(high / low, self.random()))

    def normal(self, mean: float, deviation: float) -> float:
        """A Gaussian number with this `mean` and standard `deviation`, to five significant digits."""
        radius = math.sqrt(-2.0 * exact.log(1.0 - self.random()))
        return rounded(mean + deviation * radius * exact.cos(exact.TAU * self.random()))

    def integer(self, low: int, high: int) -> int:
        """A whole number from `low` to `high`, both included."""
        return low + (int(self._bits.random_raw()) * (high - low + 1) >> 64)

    def chance(self, probability: float) -> bool:
        """Whether something of this `probability` happens."""
        return self.random() < probability

    def choice(self, options: Sequence[T]) -> T:
        """An item of `options`, each as likely as the next."""
        return options[self.integer(0, len(options) - 1)]

    def shuffled(self, items: Sequence[T]) -> list[T]:
        """A new list of the `items`, in random order."""
        return [items[i] for i in np.argsort(self.randoms(len(items)), kind="stable")]

    def seed(self) -> int:
        """A 31-bit seed to store among the parameters, from which `render` makes an `Rng` for its noise."""
        return self.integer(0, (1 << 31) - 1)
