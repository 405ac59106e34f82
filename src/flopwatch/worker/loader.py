"""In a worker: find a case with asv_runner, and make its trial."""

import ast
import contextlib
import functools
import json
import os
import sys
from collections.abc import Callable, Iterable, Iterator
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

from asv_runner import discovery
from asv_runner._aux import set_cpu_affinity_from_params, update_sys_path
from asv_runner.benchmarks import _base
from asv_runner.discovery import get_benchmark_from_name

from flopwatch.core.case import Case
from flopwatch.core.errors import Skip
from flopwatch.worker import addresses as layout
from flopwatch.worker.isolation import FRESH_CACHES, empty_caches
from flopwatch.worker.plain_trial import PlainTrial
from flopwatch.worker.plan import Plan
from flopwatch.worker.server import serve
from flopwatch.worker.trial import Pace, Trial

_DEVICE_REPEAT = 1, 3, 0.02


def run_worker(root: str, descriptor: int) -> None:
    # Before any library starts its threads, which would keep the old affinity.
    set_cpu_affinity_from_params(json.loads(os.environ.get("FLOPWATCH_AFFINITY", "{}")))
    if os.environ.pop(FRESH_CACHES, None):
        empty_caches(Path.cwd())
    update_sys_path(root)
    discovery.update_sys_path = lambda root: None  # it would add a finder for every case
    # Reading and hashing a benchmark's source takes longer than timing it, and only the host cares.
    _base.get_source_code = lambda functions: ""
    sys.setrecursionlimit(sys.getrecursionlimit() + 100)  # our frames must not use up a suite's
    os.set_inheritable(descriptor, False)
    layout.shift_heap()
    serve(Connection(descriptor), Loader(root))


class Loader:
    def __init__(self, root: str) -> None:
        self.root = root
        self._scratch = str(Path.cwd())
        self._found: dict[str, Any] = {}

    def preload(self, benchmarks: Iterable[str]) -> None:
        for name in {name.rpartition(".")[0]: name for name in benchmarks}.values():
            with contextlib.suppress(Exception):  # its cases will fail, and say why
                get_benchmark_from_name(self.root, name)

    def load(self, case: Case, plan: Plan, device: Any) -> Trial:
        find = functools.partial(
            get_benchmark_from_name, self.root, case.benchmark, plan.attributes
        )
        if case.benchmark not in self._found:
            self._found[case.benchmark] = find()
        found = self._found[case.benchmark]
        found._current_params = tuple(_parameters(case, found))
        if found._current_params in found._skip_tuples:
            raise Skip("skipped for these parameters")
        if case.timed:
            found._load_vars()  # asv_runner adds `attributes` after it has read its own
        if not case.device:
            del self._found[case.benchmark]  # each plain case gets a new instance, as in asv
            return PlainTrial(case, found, plan.caches.get(case.benchmark), self._scratch)
        return _device_trial(case, found, find, device, plan)


def _parameters(case: Case, found: Any) -> Iterator[object]:
    for axis, text in enumerate(case.params):
        texts, values = found.params[axis], found._params[axis]
        if text in texts:
            yield values[texts.index(text)]
        elif case.device and axis < 3:  # a size that the user has chosen
            yield ast.literal_eval(text)
        else:
            yield values[case.positions[axis]]


def _device_trial(
    case: Case, found: Any, find: Callable[[], Any], device: Any, plan: Plan
) -> Trial:
    from flopwatch.worker.device_trial import DeviceTrial
    from flopwatch.worker.subject import Subject
    from flopwatch.worker.tracked_trial import TrackedTrial

    if found.setup_cache_key is not None and found._current_cache is None:
        found.set_cache(found.do_setup_cache())
    subject = Subject(found, find, device)
    if case.timed or case.metric == "device_time":
        return DeviceTrial(case, subject, _pace(found), plan)
    return TrackedTrial(case, subject, plan)


def _pace(found: Any) -> Pace:
    def attribute(name: str) -> Any:
        return _base._get_first_attr(found._attr_sources, name, 0)

    pace = Pace(int(attribute("number")), attribute("sample_time"), attribute("warmup_time"))
    return pace.repeating(attribute("repeat"), _DEVICE_REPEAT)
