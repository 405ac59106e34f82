"""Where the profiler's samples land."""

from collections import Counter

from flopwatch.worker.sampler import Sampler

ITEMS = list(range(2000))


def make():
    return ITEMS * 200


def innocent():
    pass


def drop():
    for _ in range(100):
        make()
        innocent()


def test_freeing_a_result_is_not_laid_on_the_next_function():
    sampler, seconds = Sampler((__file__,), 1e-4, lines=0), Counter()
    sampler.watch(drop)
    for stack, share in sampler.result(1).stacks.items():
        seconds[stack[-1].function if stack else None] += share
    assert seconds["innocent"] < seconds["drop"]
