import threading
from concurrent.futures import ThreadPoolExecutor

from calibrant.lazy import cached_property


def test_two_instances_compute_side_by_side_and_each_once():
    both = threading.Barrier(2, timeout=10)

    class Slow:
        @cached_property
        def place(self):
            return both.wait()

    pair = Slow(), Slow()
    with ThreadPoolExecutor(2) as pool:
        places = list(pool.map(lambda one: one.place, pair))
    assert sorted(places) == [0, 1]
    assert [one.place for one in pair] == places
