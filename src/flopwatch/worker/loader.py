"""In a worker: find a case with asv_runner, and make its trial."""

import ast
import contextlib
import functools
import json
import os
import sys
from collections.abc import Iterable, Iterator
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
from flopwatch.worker.plain_trial import PlainTrial, call_setup
from flopwatch.worker.plan import Plan
from flopwatch.worker.server import serve
from flopwatch.worker.trial import Pace, Trial

_DEVICE_REPEAT = 1, 3, 0.02


def run_worker(root: str, descriptor: int) -> None:
    # Before any library starts its threads, which would keep the old affinity.
    set_cpu_affinity_from_params(json.loads(os.environ.get("FLOPWATCH_AFFINITY", "{}")))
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
        self._root = root
        self._scratch = str(Path.cwd())
        self._found: dict[str, Any] = {}

    def preload(self, benchmarks: Iterable[str]) -> None:
        for name in {name.rpartition(".")[0]: name for name in benchmarks}.values():
            with contextlib.suppress(Exception):  # its cases will fail, and say why
                get_benchmark_from_name(self._root, name)

    def load(self, case: Case, plan: Plan, device: Any) -> Trial:
        if case.benchmark not in self._found:
            self._found[case.benchmark] = get_benchmark_from_name(
                self._root, case.benchmark, plan.attributes
            )
        found = self._found[case.benchmark]
        found._current_params = tuple(_parameters(case, found))
        if found._current_params in found._skip_tuples:
            raise Skip("skipped for these parameters")
        if case.timed:
            found._load_vars()  # asv_runner adds `attributes` after it has read its own
        if not case.device:
            del self._found[case.benchmark]  # each plain case gets a new instance, as in asv
            return PlainTrial(case, found, plan.caches.get(case.benchmark), self._scratch)
        return _device_trial(case, found, device, plan)


def _parameters(case: Case, found: Any) -> Iterator[object]:
    for axis, text in enumerate(case.params):
        texts, values = found.params[axis], found._params[axis]
        if text in texts:
            yield values[texts.index(text)]
        elif case.device and axis < 3:  # a size that the user has chosen
            yield ast.literal_eval(text)
        else:
            yield values[case.positions[axis]]


def _device_trial(case: Case, found: Any, device: Any, plan: Plan) -> Trial:
    from flopwatch.worker.device_trial import DeviceTrial, Subject

    if found.setup_cache_key is not None and found._current_cache is None:
        found.set_cache(found.do_setup_cache())
    subject = Subject(
        benchmark=found.func.__self__,
        method=found.func,
        name=case.benchmark.rpartition(".")[2],
        params=found._current_params,
        args=found._build_params(),
        setups=[functools.partial(call_setup, setup) for setup in found._setups],
        teardowns=found._teardowns,
        pace=_pace(found) if case.timed else Pace(),
    )
    return DeviceTrial(case, subject, device, plan)


def _pace(found: Any) -> Pace:
    pace = Pace(found.number, found.sample_time, found.warmup_time)
    return pace.repeating(found.repeat, _DEVICE_REPEAT)
