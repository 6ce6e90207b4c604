"""Random streams for a transform: another in every call, worker, epoch, rank and copy, and all repeatable."""

import multiprocessing
import os
import random
import sys
from multiprocessing.context import get_spawning_popen
from typing import Any

from corruptions.core.arrays import pixel_digest
from corruptions.core.seeding import Rng
from corruptions.core.tensors import as_array

# Where launchers leave a process's rank: torchrun, Slurm, Open MPI, MPICH, and those that number one node.
_RANK_VARIABLES = ("RANK", "SLURM_PROCID", "OMPI_COMM_WORLD_RANK", "PMI_RANK", "LOCAL_RANK")
# Of one machine. Each worker of each rank has a counter of its own.
_MOST_RANKS, _MOST_WORKERS = 32, 256
_GLIMPSE_STEP = 97  # A picture is told from others by one value in this many.


def _group_rank() -> int | None:
    distributed = sys.modules.get("torch.distributed")
    if distributed and distributed.is_available() and distributed.is_initialized():
        return int(distributed.get_rank())
    return None


def _launched_rank() -> int:
    ranks = (os.environ.get(name, "") for name in _RANK_VARIABLES)
    return int(next(filter(str.isdecimal, ranks), 0))


def _loader_worker() -> int | None:
    """This process's number among a DataLoader's workers."""
    info = sys.modules["torch"].utils.data.get_worker_info() if "torch" in sys.modules else None
    return info.id if info else None


def _new_counters(seed: int | None) -> Any:
    return multiprocessing.RawArray("q", 0 if seed is None else _MOST_RANKS * _MOST_WORKERS)


class Draws:
    """A new random stream for each call.

    A DataLoader copies its dataset into new workers for every epoch, so a plain counter would start again
    each time. The workers therefore count their own starts in memory that they share with the parent.
    Any other copy, such as one for a pool's task, is numbered by the object that it was made from.
    """

    def __init__(self, seed: int | None, name: str) -> None:
        """The `name` keeps two transforms with one seed from firing in step."""
        self._name = name
        self._seed, self._calls, self._copies = seed, 0, 0
        self._starts = _new_counters(seed)
        self._start = 0  # In a worker, how many have had its place, itself included.
        self._parents_rank: int | None = None  # For a spawned worker, which belongs to no process group.
        self._lineage: tuple[str | int, ...] = ()  # Empty for the original.
        self._arrived_in: int | None = None  # The process in which a copy was unpickled.

    def __getstate__(self) -> dict[str, Any]:
        state = self.__dict__ | {"_parents_rank": self._known_rank()}
        if get_spawning_popen():  # A new process inherits it, as a forked one would.
            return state
        self._copies += 1
        lineage = (*self._address(), "copy", self._copies)
        return state | {"_lineage": lineage, "_starts": None, "_start": 0}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)
        if self._starts is None:
            self._starts, self._arrived_in = _new_counters(self._seed), os.getpid()

    def _known_rank(self) -> int | None:
        rank = _group_rank()
        return self._parents_rank if rank is None else rank

    def _address(self) -> tuple[str | int, ...]:
        """What tells this object from its twins in other processes."""
        rank, worker = self._known_rank(), _loader_worker()
        rank = _launched_rank() if rank is None else rank
        if worker is None:
            # Only their names tell other processes apart. A task's copy must not depend on which one runs it.
            seeded_copy = self._seed is not None and self._arrived_in == os.getpid()
            return *self._lineage, rank, "" if seeded_copy else multiprocessing.current_process().name
        if self._seed is not None and not self._start:
            place = rank % _MOST_RANKS * _MOST_WORKERS + worker % _MOST_WORKERS
            self._starts[place] += 1
            self._start = self._starts[place]
        return *self._lineage, rank, worker, self._start

    def next(self, image: Any) -> Rng:
        """The stream for this call."""
        address = self._address()
        if self._lineage:  # Ray, Dask and Spark unpickle the same bytes many times, for other pictures.
            address += (pixel_digest(as_array("image", image).reshape(-1)[::_GLIMPSE_STEP].copy()),)
        if self._seed is None:
            torch = sys.modules.get("torch")
            return Rng(*address, int(torch.randint(1 << 62, ())) if torch else random.getrandbits(62))
        self._calls += 1
        return Rng(self._seed, self._name, *address, self._calls)
