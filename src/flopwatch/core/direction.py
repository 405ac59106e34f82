"""Which way is better for a measured value."""

import re
from collections.abc import Mapping

_RATE = re.compile(
    r"(/|\bper[ _-])\s*([mµun]?s|secs?|seconds?|min|minute|h|hour)\b"
    r"|\b([kmgtp]?(flops|hz|i?bps|iops)|[fqrt]ps|throughput|speed-?up)$",
    re.IGNORECASE,
)


def higher_is_better(name: str, unit: str, better: Mapping[str, str]) -> bool:
    """A rate is better when higher, unless the "better" setting says otherwise of the case."""
    for pattern, way in better.items():
        if pattern == name or re.search(pattern, name):
            return way == "higher"
    return bool(_RATE.search(unit))
