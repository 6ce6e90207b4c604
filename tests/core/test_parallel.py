import math
import os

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
