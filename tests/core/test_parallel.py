import math
import os
import subprocess
import sys

import pytest

from corruptions.core.errors import CorruptionsError
from corruptions.core.parallel import parallel_map


@pytest.mark.parametrize("threads", [False, True])
def test_results_come_in_order_and_items_are_taken_lazily(threads):
    items = iter(range(1000))
    results = parallel_map(math.isqrt, items, workers=2, threads=threads)
    assert [next(results) for _ in range(10)] == [0, 1, 1, 1, 2, 2, 2, 2, 2, 3]
    results.close()
    assert next(items) < 30


def test_a_dead_worker_is_an_error_with_advice():
    with pytest.raises(CorruptionsError, match="worker process died"):
        list(parallel_map(os._exit, [1, 1], workers=2))


FORKING = """
import threading
from corruptions.core import parallel

def inherited():
    [found] = parallel.parallel_map(eval, ["'wave' in __import__('sys').modules"], workers=1, apart=True)
    return found

parallel.fork_workers()
import wave
first = inherited()
threading.Thread(target=threading.Event().wait, daemon=True).start()
print(first, inherited())
"""


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux forks")
def test_workers_are_forked_only_from_a_process_with_one_thread():
    done = subprocess.run([sys.executable, "-c", FORKING], capture_output=True, text=True, check=True)
    assert done.stdout.split() == ["True", "False"]
