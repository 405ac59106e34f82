"""When a device's ceilings are measured: once per command, and again if a case beats one."""

import ast
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

from flopwatch.cases import Case
from flopwatch.errors import Skip
from flopwatch.measure.worker import OPEN_TIMEOUT, Failure, Worker
from flopwatch.progress import notice
from flopwatch.records import CaseResult, Ceilings, DeviceInfo
from flopwatch.roofline import share_of_ceiling

# Each try takes about a second, and some cases stay above a ceiling however often it is measured.
_MOST_TRIES = 3

_tries: dict[str, list[Ceilings]] = defaultdict(list)
"""Ceilings do not depend on the commit, so a command keeps them for each device."""


def _best(tries: Sequence[Ceilings]) -> Ceilings:
    rates = sorted(item for each in tries for item in each.flops_per_second.items())
    return Ceilings(max(each.bytes_per_second or 0 for each in tries) or None, dict(rates))


def _beats(device: DeviceInfo, case: Case, result: CaseResult | None) -> bool:
    """Data that fits in the cache may beat the memory ceiling by right."""
    if not (case.timed and result and result.value):
        return False
    share = share_of_ceiling(result.value, result.work, ast.literal_eval(case.params[1]), device)
    return bool(share and share.above and not (share.bound == "memory" and share.fits_in_cache))


def with_ceilings(
    worker: Worker, info: DeviceInfo, results: Mapping[Case, CaseResult | None]
) -> DeviceInfo:
    """Add the best ceilings found. `results` has the device's cases, as far as they have run.

    A case above its ceiling suggests that the ceiling was taken in a slow moment.
    """
    wanted = {case.params[1] for case in results}
    dtypes = [dtype for dtype in info.dtypes if repr(dtype) in wanted]
    tries = _tries[repr((info, dtypes))]
    if tries:
        known = replace(info, ceilings=_best(tries))
        if len(tries) == _MOST_TRIES or not any(_beats(known, *each) for each in results.items()):
            return known
    try:
        tries.append(worker.call("ceilings", dtypes, timeout=OPEN_TIMEOUT))
    except (Skip, Failure) as error:
        notice(f"Cannot measure the ceilings of {info.name}: {error}")
        tries.append(Ceilings())
    return replace(info, ceilings=_best(tries))
