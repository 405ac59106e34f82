"""Which cases are taken first, and what is guessed of those that time has left untraced."""

import contextlib
import threading
from types import SimpleNamespace

from flopwatch.core.case import Case
from flopwatch.measure.side import OutOfTime
from flopwatch.project import touched, traces
from flopwatch.project.changes import Reach
from flopwatch.project.traces import Kept, TraceStore, in_tracing_order
from flopwatch.worker.plan import Plan
from flopwatch.worker.tracer import Trace


def test_each_benchmark_is_traced_once_and_then_each_value_of_a_parameter():
    cases = [Case(name, (a, b)) for name in "fg" for a in "12" for b in "xy"]
    firsts, rest = ([case.name for case in part] for part in in_tracing_order(cases))
    assert firsts == ["f(1, x)", "g(1, x)"]
    assert rest == ["f(1, y)", "f(2, x)", "g(1, y)", "g(2, x)", "f(2, y)", "g(2, y)"]


def test_an_untraced_case_goes_with_its_family_and_in_doubt_is_touched(tmp_path, monkeypatch):
    reaches = {"m.hit": Reach.CALL, "m.near": Reach.SETUP, "m.far": Reach.NONE}
    cases = [Case(name, (size,)) for name in ("n.unseen", *reversed(reaches)) for size in "12"]
    asked = []

    def take_traces(side, firsts, rest, scope, found, seconds):
        asked.append([case.name for case in (*firsts, *rest)])
        found |= {
            case: Kept(Trace(names=case.benchmark)) for case in firsts if case.benchmark in reaches
        }

    monkeypatch.setattr(touched, "take_traces", take_traces)
    changes = SimpleNamespace(
        everywhere=False,
        words={"hit"},
        reaches=lambda known, _: {case: reaches[trace.names] for case, trace in known.items()},
    )
    described = {case.benchmark: {"code": ""} for case in cases}
    suite = SimpleNamespace(found=described, side=lambda *_: None)
    base = SimpleNamespace(suite=suite, scope=None, commit="old")

    def survey(head):
        store = TraceStore(tmp_path / "traces", tmp_path, Plan())
        return touched.touched_cases(changes, ("old", head), base, Plan(), cases, store, 1)

    found = survey("new")
    names = [case.name[2:] for case in (*found.cases, *found.untouched)]
    assert " ".join(names) == "hit(1) hit(2) near(1) near(2) unseen(1) unseen(2) far(2) far(1)"
    assert {case.benchmark for case in found.leads} == {"m.hit"} and len(found.untouched) == 2
    assert survey("newer") == found
    assert asked[0][0] == "m.hit(1)" and "m.hit(1)" not in asked[1]


def test_a_worker_that_runs_out_of_time_in_a_slow_import_holds_no_class_back(monkeypatch):
    importers, gave_up = [], threading.Event()

    class Worker:
        timed_out = failed = False

        def trace_import(self, case, scope):
            importers.append(self)
            if importers[0] is not self:
                gave_up.set()
                raise OutOfTime
            assert gave_up.wait(20)

        def first_request(self, *args, sides):
            return Trace()

    monkeypatch.setattr(traces, "own_worker", lambda *_: contextlib.nullcontext(Worker()))
    cases, found = [Case(f"slow.{owner}.time_it", ()) for owner in "ABC"], {}
    traces.take_traces(None, cases, [], None, found)
    assert found.keys() == set(cases)
