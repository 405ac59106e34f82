"""Where a case's time has moved, in the same words wherever a verdict goes."""

from collections.abc import Iterable

from flopwatch.core import units
from flopwatch.core.records import Hotspot
from flopwatch.report.document import Table

_KEYS = "function", "file", "line", "before", "after", "in_diff"


def cells_of(spot: Hotspot) -> tuple[str, str]:
    """Return the change in the time per call, and its place."""
    place = f"{spot.file}:{spot.line} in {spot.function}" if spot.file else spot.function
    gain = spot.after - spot.before
    notes = ["in this diff"] * spot.in_diff + ["the base's line"] * bool(spot.file and gain < 0)
    place = "of which " * spot.is_part + place + (f" ({'; '.join(notes)})" if notes else "")
    if spot.calls_before is not None:
        place += f"{',' * bool(spot.file)} {spot.calls_before:,} → {spot.calls_after:,} calls"
    if spot.bytes:
        place += f", {_signed(units.metric(abs(spot.bytes), 'B'), spot.bytes)}"
    return _signed(units.seconds(abs(gain)), gain), place


def _signed(text: str, number: float) -> str:
    return f"{'+' if number > 0 else '-'}{text}"


def table_of(spots: Iterable[Hotspot]) -> Table:
    return Table(("per call", "where"), list(map(cells_of, spots)), right=(0,))


def as_data(spots: Iterable[Hotspot]) -> list[dict[str, object]]:
    return [dict.fromkeys(_KEYS) | vars(spot) for spot in spots]
