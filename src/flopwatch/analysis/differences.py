"""What differs between the recorded environments of two runs."""

from collections.abc import Container
from dataclasses import dataclass

from flopwatch.store.facts import HOST_SCOPES, Facts


@dataclass(frozen=True)
class Difference:
    """`before` or `after` is None where that run did not have the thing at all."""

    name: str
    before: str | None
    after: str | None

    def __str__(self) -> str:
        return f"{self.name} {self.before or 'unset'} → {self.after or 'unset'}"


def differences(
    old: Facts, new: Facts, devices: Container[str | None] | None = None
) -> list[Difference]:
    """Compare the host and `devices`, or all of them. What one run did not look at is no change."""
    found: dict[tuple[str, str | None, str | None], Difference] = {}
    if old == new:
        return []
    for scope in (scope for scope in old if scope in new):
        host = scope in HOST_SCOPES
        if host or devices is None or scope in devices:
            for key in {**old[scope], **new[scope]}:
                before, after = old[scope].get(key), new[scope].get(key)
                if before != after:
                    # Several devices may name the same library.
                    name = key if host or key == scope else f"{scope} {key}"
                    found.setdefault((key, before, after), Difference(name, before, after))
    return list(found.values())
