"""One case in one round: each side sets it up, and the two take batches by turns."""

import itertools
import math
import random
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from flopwatch.core.case import Case
from flopwatch.measure.side import SideWorker
from flopwatch.stats.cost import CALLS, Batch, are_precise

# Processes differ too, so beyond these the time is better spent on another pair.
PAIR_SECONDS = 0.1
_FEWEST_TURNS, _MOST_TURNS = 4, 32
# A change of sides takes longer than a short batch, and leaves the next one cold.
_LONGEST_TURN, _BOTH_TURNS_SECONDS = 5, 0.012
_MOSTLY_SETUP = 4  # times as long as the calls themselves


@dataclass(frozen=True)
class Effort:
    """How far one pair goes: to what error of the ratio, and the most seconds for its calls.

    Beyond the `usual` seconds, it only completes a block of calls.
    With `sample`, each side first takes batches by itself, just as it would with no partner.
    With `rewarm`, an untimed batch precedes each turn. Waking up costs both sides the same time,
    which would draw the ratio of unlike calls towards 1.
    """

    precision: float
    seconds: float
    calls: int = CALLS
    sample: bool = False
    rewarm: bool = False
    usual: float = PAIR_SECONDS


@dataclass
class Turns:
    """The batches of each side: its `samples`, and those that it took `in_turn`.

    `number` is the calls per batch. `crowded` says that a side may have failed for want of room.
    """

    number: int = 0
    samples: dict[SideWorker, list[Batch]] = field(default_factory=dict)
    in_turn: dict[SideWorker, list[Batch]] = field(default_factory=dict)
    crowded: bool = False


def take_turns(case: Case, sides: Sequence[SideWorker], number: int, effort: Effort) -> Turns:
    """Take a case from its setup to its teardown, on one side or on two.

    Both make the same number of calls, since waking up is part of every batch.
    """
    order = random.sample(sides, len(sides))
    turns = Turns(in_turn={side: [] for side in sides})
    numbers = []
    for side in order:
        found, turns.samples[side] = side.begin(
            case, number, sample=effort.sample, sides=len(sides)
        )
        numbers.append(found)
    turns.number = min(filter(None, numbers), default=1)
    together = len(sides) > 1 and not order[0].outcome
    if _can_stand_for_turns(case, turns):
        turns.in_turn = {side: list(batches) for side, batches in turns.samples.items()}
    elif len(sides) > 1:
        for count in _turn_lengths(case, turns, effort):
            taken = {side: side.sample(turns.number, count, rewarm=effort.rewarm) for side in order}
            if any(side.outcome for side in order):
                break
            for side, batches in taken.items():
                turns.in_turn[side] += batches
    turns.crowded = any(side.crowded or (together and side.failed) for side in order)
    for side in order:
        side.end(thorough=effort.sample)
    return turns


def take_apart(case: Case, sides: Sequence[SideWorker], number: int, effort: Effort) -> Turns:
    """As `take_turns`, but one side has torn down before the other sets up."""
    turns = Turns(number, in_turn={side: [] for side in sides})
    for side in random.sample(sides, len(sides)):
        found, turns.samples[side] = side.begin(case, number, sample=effort.sample)
        turns.number = turns.number or found
        for count in _turn_lengths(case, turns, replace(effort, seconds=effort.seconds / 2)):
            if not (batches := side.sample(turns.number, count)):
                break
            turns.in_turn[side] += batches
        side.end(thorough=effort.sample)
    return turns


def _can_stand_for_turns(case: Case, turns: Turns) -> bool:
    """Turns would only repeat a value that is not timed, or a call too long for a second turn."""
    each = turns.samples.values()
    return all(each) and (
        not case.timed or case.one_shot or sum(b[0].value for b in each) > PAIR_SECONDS
    )


def _turn_lengths(case: Case, turns: Turns, effort: Effort) -> Iterator[int]:
    """Yield the batches of each turn until the ratio is precise, in whole blocks if time allows."""
    start, batches, length = time.monotonic(), 0, 1
    block = math.ceil(effort.calls / max(1, turns.number))
    for count in itertools.count(1):
        length = min(length, block - batches % block) if block > 1 else length
        yield length
        batches, spent = batches + length, time.monotonic() - start
        if not case.timed or case.one_shot or spent > max(effort.usual, effort.seconds):
            return
        # A slow call that comes now and then needs state, which a setup before each call resets.
        if spent > effort.usual and spent > _MOSTLY_SETUP * _called_seconds(turns):
            return
        if batches % block == 0:
            values = [(a.value, b.value) for a, b in zip(*turns.in_turn.values(), strict=False)]
            enough = count >= _MOST_TURNS or spent > effort.usual
            if enough or (count >= _FEWEST_TURNS and are_precise(values, effort.precision)):
                return
        length = max(1, min(_LONGEST_TURN, int(_BOTH_TURNS_SECONDS * batches / spent)))


def _called_seconds(turns: Turns) -> float:
    return turns.number * sum(batch.value for each in turns.in_turn.values() for batch in each)
