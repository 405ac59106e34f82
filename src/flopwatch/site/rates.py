"""Which rate a case's time is shown as."""

from flopwatch.store.history import StoredCase


def rate_of(case: StoredCase) -> tuple[int, str] | None:
    """Return the amount to divide by the seconds, and the unit of the result."""
    if case.benchmark.unit != "seconds":
        return None
    if case.work and case.work.flops:
        return case.work.flops, "FLOP/s"
    return (case.work.bytes, "B/s") if case.work and case.work.bytes else (1, "calls/s")
