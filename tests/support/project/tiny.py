"""The code under test. Tests commit changes to these constants."""

import numpy as np

TURNS = 1
OFFSET = 0


def add(a, b, out):
    for _ in range(TURNS):
        np.add(a, b, out=out)
    if OFFSET:
        out += OFFSET


def count():
    return sum(range(2000 * TURNS))
