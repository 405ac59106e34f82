"""Where the time of a call has moved, from two profiles that were taken by turns."""

import math
import statistics
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import IntEnum
from typing import NamedTuple

from flopwatch.core.records import Hotspot

_SHOWN = 3
# As shares of the measured change: the least for one line, and for all of them together.
_NOTABLE, _ACCOUNTED = 0.2, 0.5
_TOO_MUCH = 4  # times the measured change; the two processes then differ in some other way
_SURE = 3  # standard errors
_FEWEST_FOR_ERROR = 4


class Owner(IntEnum):
    LIBRARY = 0
    SUITE = 1
    PROJECT = 2
    USER = 3
    """Of a constant or a class that the diff changes."""
    DIFF = 4


class Frame(NamedTuple):
    """`text` is the line's source, by which it is known wherever it has moved."""

    file: str
    function: str
    line: int
    text: str = ""
    owner: Owner = Owner.LIBRARY


class Use(NamedTuple):
    """Of a library's operator, or of a device's kernel or copy."""

    calls: float = 0.0
    seconds: float = 0.0
    bytes: float = 0.0


Stack = tuple[Frame, ...]
"""Outermost first."""
Function = tuple[str, str]
"""A file, and a name in it."""


@dataclass(frozen=True)
class Slice:
    """One side's turn. Each figure is for one call of the case."""

    stacks: Mapping[Stack, float] = field(default_factory=dict)
    calls: Mapping[Function, float] = field(default_factory=dict)
    uses: Mapping[str, Use] = field(default_factory=dict)


Profile = Sequence[Slice]


@dataclass
class _Share:
    """The seconds of one function or operator in each turn, on the base and on the head."""

    seconds: tuple[list[float], list[float]]
    lines: dict[str, float] = field(default_factory=lambda: defaultdict(float))
    frames: tuple[dict[str, Frame], dict[str, Frame]] = field(default_factory=lambda: ({}, {}))

    @property
    def gains(self) -> list[float]:
        return [after - before for before, after in zip(*self.seconds, strict=True)]

    @property
    def gain(self) -> float:
        return _middle(self.gains)

    @property
    def is_steady(self) -> bool:
        if len(gains := _inner(self.gains)) < _FEWEST_FOR_ERROR:
            return len(gains) > 1 and min(gains) * max(gains) > 0
        return abs(self.gain) * math.sqrt(len(gains)) > _SURE * statistics.stdev(gains)

    def frame(self, sign: float) -> Frame:
        """Return the line that has moved most, as the slower side has it."""
        frames = self.frames[sign > 0] or self.frames[sign < 0]
        return frames[max(frames, key=lambda text: sign * self.lines[text])]

    def absorb(self, other: "_Share") -> None:
        for own, theirs in zip(self.seconds, other.seconds, strict=True):
            own[:] = map(sum, zip(own, theirs, strict=True))


def _inner(values: Sequence[float]) -> list[float]:
    cut = len(values) // 6
    return sorted(values)[cut : len(values) - cut]


def _middle(values: Sequence[float]) -> float:
    return statistics.fmean(_inner(values) or [0.0])


def hotspots(base: Profile, head: Profile, before: float, after: float) -> list[Hotspot]:
    """Explain a measured change, largest first. Return nothing if the profiles do not show it.

    Profiling slows Python down, so no figure is left larger than the measured one.
    """
    sign, change = math.copysign(1, after - before), abs(after - before)
    sampled = [[each for each in side if each.stacks] for side in (base, head)]
    if not (change and all(sampled)):
        return []
    drag = max(1.0, _middle([sum(each.stacks.values()) for each in sampled[0]]) / before)

    def notable(shares: Mapping[Function, _Share], least: float) -> dict[Function, _Share]:
        ranked = sorted(shares.items(), key=lambda each: -sign * each[1].gain)
        return {key: s for key, s in ranked if sign * s.gain > least and s.is_steady}

    shares = _netted(_by_function(sampled, _answerable), sign, _NOTABLE * change)
    found = notable(shares, _NOTABLE * change)
    edited = {key: s for key, s in found.items() if s.frame(sign).owner >= Owner.USER}
    if sum(sign * share.gain for share in edited.values()) > _ACCOUNTED * change:
        found = edited  # two processes may differ by as much in a function that both run alike
    shown = sum(sign * share.gain for share in found.values())
    if not _ACCOUNTED * change < shown < _TOO_MUCH * drag * change:
        return []

    def spot(share: _Share, name: str, most: float, scale: float) -> Hotspot:
        low = min(map(_middle, share.seconds)) / drag
        high = low + min(most, abs(share.gain) * scale)
        return Hotspot(name, *((low, high) if sign > 0 else (high, low)))

    def located(key: Function, share: _Share, most: float) -> Hotspot:
        frame = share.frame(sign)
        counts = (_middle([each.calls.get(key, 0) for each in side]) for side in sampled)
        plain = spot(share, frame.function, most, min(1.0, change / shown))
        where = replace(plain, file=frame.file, line=frame.line, in_diff=frame.owner == Owner.DIFF)
        return _counted(where, *counts)

    spots = [located(key, share, change) for key, share in found.items()]
    # What these call in turn is a part of them, and comes after.
    most = 0.999 * abs(spots[0].after - spots[0].before)
    inner = notable(_by_function(sampled, _innermost), _NOTABLE * shown)
    parts = [
        located(key, share, most)
        for key, share in inner.items()
        if key not in found and share.frame(sign).owner in (Owner.PROJECT, Owner.USER)
    ]
    for name, share, old, new in _by_use(base, head):
        is_called_anew = sign * (new.calls - old.calls) >= 0.5
        least = _NOTABLE * change / (4 if is_called_anew else 1)
        if sign * share.gain > least and (is_called_anew or share.is_steady):
            part = _counted(spot(share, name, most, 1.0), old.calls, new.calls)
            parts.append(replace(part, bytes=round(new.bytes - old.bytes) or None))
    if parts and all(share.frame(sign).owner == Owner.SUITE for share in found.values()):
        spots = []  # the benchmark's own line only launches them
    parts = [replace(part, is_part=bool(spots)) for part in parts]
    spots = spots[: _SHOWN - bool(parts)] + sorted(parts, key=_size, reverse=True)
    return sorted(spots[:_SHOWN], key=_size, reverse=True)


def _size(spot: Hotspot) -> float:
    return abs(spot.after - spot.before)


def _counted(spot: Hotspot, before: float, after: float) -> Hotspot:
    if abs(after - before) < max(0.5, 0.02 * before):
        return spot
    return replace(spot, calls_before=round(before), calls_after=round(after))


def _answerable(stack: Stack) -> Frame:
    """An edited function answers for what it calls, which may just be called more often."""
    return max(reversed(stack), key=lambda frame: min(frame.owner, Owner.USER))


def _innermost(stack: Stack) -> Frame:
    return max(reversed(stack), key=lambda frame: min(frame.owner, Owner.PROJECT))


def _by_function(
    sides: Sequence[Profile], choose: Callable[[Stack], Frame]
) -> dict[Function, _Share]:
    turns = min(map(len, sides))
    chosen = [
        [(turn, choose(k), v) for turn in range(turns) for k, v in side[turn].stacks.items() if k]
        for side in sides
    ]
    moves = _moves(*({frame for _, frame, _ in side} for side in chosen))
    shares: dict[Function, _Share] = defaultdict(lambda: _Share(([0.0] * turns, [0.0] * turns)))
    for index, side in enumerate(chosen):
        for turn, frame, seconds in side:
            if (frame := frame if index else moves.get(frame, frame)).owner:
                share = shares[frame[:2]]
                share.seconds[index][turn] += seconds
                share.lines[frame.text] += seconds if index else -seconds
                share.frames[index][frame.text] = frame
    return shares


def _moves(old: set[Frame], new: set[Frame]) -> dict[Frame, Frame]:
    """Find the lines that have left one edited function for another."""
    had, has = ({(*frame[:2], frame.text) for frame in side} for side in (old, new))
    arrived = {
        frame.text: frame
        for frame in sorted(new)
        if frame.owner == Owner.DIFF and (*frame[:2], frame.text) not in had
    }
    return {
        frame: arrived[frame.text]
        for frame in old
        if frame.owner == Owner.DIFF and frame.text in arrived
        if (*frame[:2], frame.text) not in has
    }


def _netted(shares: dict[Function, _Share], sign: float, least: float) -> dict[Function, _Share]:
    """Work that moved with new words leaves a loss in one function, and a like gain in another."""
    edited = {key: s for key, s in shares.items() if s.frame(sign).owner == Owner.DIFF}
    for key, loser in sorted(edited.items(), key=lambda each: sign * each[1].gain):
        gainers = [share for share in edited.values() if sign * share.gain > least]
        if gainers and sign * loser.gain < -least:
            min(gainers, key=lambda share: abs(share.gain + loser.gain)).absorb(loser)
            del shares[key]
    return shares


def _by_use(base: Profile, head: Profile) -> Iterator[tuple[str, _Share, Use, Use]]:
    for name in sorted({name for each in (*base, *head) for name in each.uses}):
        turns = [(a, b) for a, b in zip(base, head, strict=False) if name in {*a.uses, *b.uses}]
        sides = [[pair[side].uses.get(name, Use()) for pair in turns] for side in (0, 1)]
        if turns:
            old, new = (Use(*map(_middle, zip(*side, strict=True))) for side in sides)
            seconds = [use.seconds for use in sides[0]], [use.seconds for use in sides[1]]
            yield name, _Share(seconds), old, new
