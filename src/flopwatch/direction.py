"""Which way is better for a measured value."""

import re
from collections.abc import Mapping

from flopwatch.errors import UserError

_RATE = re.compile(
    r"(/|\bper[ _-])\s*([mµun]?s|secs?|seconds?|min|minute|h|hour)\b"
    r"|\b([kmgtp]?(flops|hz|i?bps|iops)|[fqrt]ps|throughput|speed-?up)$",
    re.IGNORECASE,
)


def higher_is_better(name: str, unit: str, better: Mapping[str, str]) -> bool:
    """A rate is better when higher, unless the "better" setting says otherwise of the case."""
    for pattern, way in better.items():
        try:
            if pattern == name or re.search(pattern, name):
                return way == "higher"
        except re.error as error:
            raise UserError(f'"better": {pattern} is not a regular expression ({error})') from None
    return bool(_RATE.search(unit))
