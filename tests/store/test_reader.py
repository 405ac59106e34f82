import codecs
import json
import math
import os
import shutil

import pytest
from support.history import DAY, START

from flopwatch.core.errors import UserError
from flopwatch.core.records import CaseResult
from flopwatch.store import stored_json
from flopwatch.store.entries import Removal
from flopwatch.store.reader import read_history


def left_out(stored):
    return {item.path: item.reason for item in stored.read().reading.left_out}


def test_oddly_named_files_and_folders_make_one_series(stored):
    stored.file(0, {"time_a": 1.0}, name="one/2023-01-01T10-abcdef-env.json")
    stored.file(1, {"time_a": 2.0}, name="One (old) [x]/anything.json")
    stored.file(2, {"time_a": 3.0}, name="deep/er/b.json", params={"machine": "one", "os": "new"})
    (stored.path / "one/machine.json").write_text('{"machine": "another", "version": 1}')
    (stored.path / "one/upload.sh").write_text("#!/bin/sh")
    (stored.path / "loop").symlink_to(stored.path)
    (series,) = stored.read().series
    assert series.runner.machine == "one"
    assert series.points["value"].tolist() == [1, 2, 3]
    assert left_out(stored) == {"one/upload.sh": "not a result file"}


def test_a_result_without_a_machine_takes_its_folders(stored):
    stored.file(0, {"time_a": 1.0}, name="x/a.json", params={})
    stored.file(0, {"time_a": 1.0}, name="y/a.json", params={})
    (stored.path / "x/machine.json").write_text('{"machine": "named", "version": 1}')
    assert [runner.machine for runner in stored.read().runs_of] == ["named", "y"]


def test_removed_edited_and_reparameterized_benchmarks_are_kept(stored):
    stored.listing({"time_a": {"unit": "seconds", "param_names": ["n", "m"], "version": "3"}})
    stored.file(0, {"time_gone": 1.0, "time_a": [[2.0], [["1"]], "1"]})
    stored.file(1, {"time_a": [[3.0], [["1"]], "2"]})
    stored.file(2, {"time_a": [[4.0], [["1"], ["'x'"]], "3"]})
    found = [(s.case.name, s.case.version, s.case.labels) for s in stored.read().series]
    assert found == [
        ("time_a(1)", "1", {"param1": "1"}),
        ("time_a(1)", "2", {"param1": "1"}),
        ("time_a(1, 'x')", "3", {"n": "1", "m": "x"}),
        ("time_gone", "1", {}),
    ]


def test_null_is_a_failure_and_nan_a_skip(stored):
    stored.file(0, {"time_a": [[None, math.nan, 1], [["1", "2", "3"]]], "time_b": [None, [["1"]]]})
    history = stored.read()
    assert list(history.runs[0].failed) == ["time_a(1)", "time_b(1)"]
    assert list(history.runs[0].skipped) == ["time_a(2)"]
    assert (history.reading.values, history.reading.left_out) == (1, ())


@pytest.mark.parametrize("bad", [math.inf, -math.inf, "3.5", {"a": 1}, [1.0], True, 10**400])
def test_a_bad_value_is_named_and_its_neighbours_stay(stored, bad):
    stored.file(0, {"time_a": [[1.0, bad], [["1", "2"]]], "time_b": 2.0})
    assert stored.values() == {"time_a(1)": [1.0], "time_b": [2.0]}
    (reason,) = left_out(stored).values()
    assert reason.startswith("time_a(2): ")
    assert reason.endswith("is not a finite number")


@pytest.mark.parametrize(
    ("row", "reason"),
    [
        ("text", "not a list"),
        ([[1.0], [["1", "2"]]], "1 values for 2 cases"),
        ([[1.0], "n"], "parameters are not lists"),
        ([None, [list("0123456789")] * 12], "limit of 100,000"),
    ],
)
def test_a_bad_row_is_named_and_the_others_stay(stored, row, reason):
    stored.file(0, {}, results={"time_a": row, "time_b": [[2.0]]})
    assert stored.values() == {"time_b": [2.0]}
    assert reason in "".join(left_out(stored).values())


DAMAGED = {
    "cut short": b'{"commit_hash": "abc", "results": {"time',
    "empty": b"",
    "conflict markers": b"<<<<<<< HEAD\n{}\n=======\n{}\n>>>>>>> theirs\n",
    "holds null": b"null",
    "not a JSON object": b"[1]",
    "not UTF-8": b"\x00\x05\x16\x07\xff\xfeMac OS X",
    "limit of 64 levels": b"[" * 1_000_000,
}


@pytest.mark.parametrize("name", ["one/._x.json", "one/machine.json", "benchmarks.json"])
@pytest.mark.parametrize("reason", DAMAGED)
def test_a_damaged_file_is_named_and_left_alone(stored, name, reason):
    stored.file(0, {"time_a": 1.0})
    (stored.path / name).write_bytes(DAMAGED[reason])
    assert stored.values() == {"time_a": [1.0]}
    assert reason in left_out(stored)[name]
    assert (stored.path / name).read_bytes() == DAMAGED[reason]


def test_other_json_and_special_files_are_named(stored):
    stored.file(0, {"time_a": 1.0}, name="old.json").write_text(
        '{"version": 1, "commit_hash": "a"}'
    )
    stored.file(0, {"time_a": 1.0}, name="wrong.json", commit_hash=5)
    os.mkfifo(stored.path / "pipe.json")
    reasons = left_out(stored)
    assert "asv update" in reasons["old.json"]
    assert "commit_hash" in reasons["wrong.json"]
    assert reasons["pipe.json"] == "not a regular file"


def test_brackets_in_strings_are_not_nesting():
    text = json.dumps({"code": '\\"[' * 100, "end": "\\", "more": "{" * 100})
    assert stored_json.parse_object(text.encode())["end"] == "\\"


def test_a_file_beyond_the_size_limit_is_refused(stored):
    stored.file(0, {"time_a": 1.0})
    log = stored.run(1, {"time_a": 2.0})
    line = log.read_bytes()
    for path in (log, stored.path / "huge.json"):
        path.write_bytes(b"")
        os.truncate(path, stored_json.MAX_BYTES + 10)
    with log.open("ab") as file:
        file.write(b"\n" + line)
    reading = stored.read().reading
    assert ["limit of 128 MiB" in item.reason for item in reading.left_out] == [True, True]
    assert reading.values == 2


def test_a_bom_and_crlf_change_nothing(stored):
    for path in (stored.file(0, {"time_a": 1.0}), stored.run(1, {"time_a": 2.0})):
        path.write_bytes(codecs.BOM_UTF8 + path.read_bytes().rstrip() + b"\r\n\r\n")
    assert (stored.values(), left_out(stored)) == ({"time_a": [1.0, 2.0]}, {})


def test_a_copy_counts_once_and_another_run_is_a_rerun(stored):
    for path in (stored.file(0, {"time_a": 1.0}), stored.run(1, {"time_a": 2.0})):
        shutil.copy(path, path.with_stem(f"{path.stem} (copy)"))
    stored.file(0, {"time_a": 1.0}, name="one/again.json", hours=5)
    assert stored.values() == {"time_a": [1.0, 1.0, 2.0]}
    assert stored.read().reading.copies == 1


def test_a_value_in_both_the_file_and_the_log_counts_once(stored):
    stored.run(0, {"time_a": 1.0, "time_b": 5.0})
    stored.run(0, {"time_a": 2.0}, hours=4)
    stored.run(0, {"time_a": CaseResult("time_a", "failed", "broke")}, hours=5)
    stored.run(0, {"time_a": 3.0}, hours=20, purpose="nightly")
    stored.file(0, {"time_a": math.nextafter(2.0, 3), "time_b": 5.0, "time_unlogged": 7.0})
    assert stored.values() == {"time_a": [1, 2, 3], "time_b": [5], "time_unlogged": [7]}


def test_a_torn_line_costs_only_itself(stored):
    path = stored.run(0, {"time_a": 1.0})
    path.write_bytes(path.read_bytes() + b'{"kind": "run", "mach')
    stored.run(0, {"time_a": 2.0}, hours=3)
    assert stored.values() == {"time_a": [1.0, 2.0]}
    assert "line 2" in "".join(left_out(stored).values())


def test_a_tombstone_hides_only_what_came_before_it(stored):
    for number in (0, 1):
        stored.run(number, {"time_a(1)": 1.0, "time_b": 2.0})
        stored.file(number, {"time_c": 3.0})
    stored.note(Removal, 0, hours=3)
    stored.note(Removal, 1, hours=3, benchmarks=("time_a",))
    stored.run(1, {"time_a(1)": 4.0}, hours=4)
    assert stored.values() == {"time_a(1)": [4.0], "time_b": [2.0], "time_c": [3.0]}
    assert stored.read().reading.removed == 4


def test_parameters_are_found_in_a_logged_name(stored):
    stored.run(0, {"time_a('a, b', (1, 2))": 1.0, "time_b(<object>)": 1.0})
    assert [case.params for case in stored.read().cases] == [("'a, b'", "(1, 2)"), ("<object>",)]


def test_impossible_dates_fall_back_to_the_time_of_the_run(stored):
    stored.file(1, {"time_a": 1.0}, date=1e300)
    assert stored.read().timeline.commits[0].date == START + DAY + 3_600_000


def test_a_missing_folder_is_an_error(tmp_path):
    with pytest.raises(UserError, match="no results"):
        read_history(tmp_path / "absent")
