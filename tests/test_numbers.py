"""Work, facts and tolerances are stored as people write them."""

import json
import math
import pickle

import numpy as np
import pytest
from support.history import Stored

from flopwatch.core.records import CaseResult, Ceilings, DeviceInfo, Work
from flopwatch.store import log

SUITE = """
import numpy as np
from flopwatch import DeviceBenchmark, Reference, Work

class Copy(DeviceBenchmark):
    params = (["numpy"], ["float32"], [10, 1000])
    rounds = 1

    def work(self):
        if self.size == 10:
            return Work(flops=np.prod([self.size]), bytes=float("nan"))
        return Work(flops=self.size / 3, bytes=np.array(8e3))

    def setup(self, device, dtype, size):
        self.a, self.out = self.random(size), self.output(size)

    def reference(self):
        return Reference(self.a, tolerance=np.float32(0.5) if self.size == 10 else np.inf)

    def facts(self, output):
        return {"half": np.float16(0.5), "count": np.array(3), "nan": np.nan, "inf": np.inf}

    def time_copy(self, *params):
        self.out[:] = self.a
"""


def test_any_kind_of_number_is_stored_and_reported(repo):
    repo.write("benchmarks/arrays.py", SUITE)
    repo.flopwatch("track")
    (path,) = repo.results.glob("*/*.jsonl")
    small, large = json.loads(path.read_text())["cases"]
    # Whole numbers and no null: every reader of format 1 takes these.
    assert repr(small["work"]) == "{'flops': 10, 'bytes': 0}" and small["tolerance"] == 0.5
    assert repr(large["work"]) == "{'flops': 333, 'bytes': 8000}" and "tolerance" not in large
    assert small["facts"] == {"half": 0.5, "count": 3}
    read = json.loads(repo.flopwatch("regressions", "--format", "json").stdout)["read"]
    assert (read["values"], read["left_out"]) == (2, [])
    assert "Nothing new" in repo.flopwatch("track").stdout

    small, large = json.loads(repo.flopwatch("bench", "--format", "json").stdout)["cases"]
    assert small["facts"] == {"half": 0.5, "count": 3, "nan": None, "inf": None}
    assert (small["tolerance"], large["tolerance"]) == (0.5, None)


def test_a_log_that_holds_fractions_and_null_opens_whole(tmp_path):
    stored = Stored(tmp_path)
    path = stored.run(0, {"time_a": 1.0})
    entry = json.loads(path.read_text())
    entry["cases"][0] |= {"work": {"flops": 333.3, "bytes": None}, "facts": {"a": None, "b": 2}}
    path.write_text(json.dumps(entry))
    (case,) = log.read(path).entries[0].cases
    assert (case.work, case.facts) == (Work(333, 0), {"b": 2})
    history = stored.read()
    assert not history.reading.left_out and history.cases[0].work == Work(333, 0)


def test_a_record_crosses_the_pipe_without_numpy():
    one = np.float32(1)
    case = CaseResult("a", "ok", value=one, samples=(one,), work=Work(np.int64(1)), facts={1: one})
    ceilings = Ceilings(one, {"float32": np.array(math.inf)})
    device = DeviceInfo("a", memory=np.int64(1), settings={"n": np.int8(1)}, ceilings=ceilings)
    assert b"numpy" not in pickle.dumps((case, device))


def test_what_is_no_number_is_named():
    with pytest.raises(TypeError, match="flops cannot be array"):
        Work(np.ones(2))
