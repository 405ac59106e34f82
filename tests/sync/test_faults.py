import json
import os
import signal

import pytest
from support.fleet import BRANCH

from flopwatch.core.errors import UserError
from flopwatch.core.git import git
from flopwatch.store import log
from flopwatch.store.stored_json import MAX_DEPTH
from flopwatch.store.sync.exchange import HERE, ON_BRANCH

DAMAGE = [
    b"",
    b"null",
    b'{"commit_hash": "cut',
    b"<<<<<<< a\n{}\n=======\n{}\n>>>>>>> b\n",
    b"\x00\x05\x16\x07\xff",
    b"[" * (MAX_DEPTH + 1),
]


def test_eight_runners_at_once_lose_nothing_though_one_is_killed(fleet):
    runners = [fleet.runner() for _ in range(8)]
    for i, runner in enumerate(runners):
        runner.file(0, {f"shared{i}": 1.0}, machine="all")
        runner.run(1, {f"logged{i}": 2.0}, machine="all")
        runner.file(2, {f"own{i}": 3.0}, machine=f"m{i}")
        runner.listing({f"own{i}": {}})
    victim = runners[0]
    # It dies with its commit made and its push begun, and leaves a lock as a killed git would.
    victim.git("config", "remote.origin.receivepack", "kill -KILL 0; :")
    processes = [runner.start(start_new_session=True) for runner in runners]
    errors = [process.communicate()[1] for process in processes]
    assert [process.returncode for process in processes] == [-signal.SIGKILL] + [0] * 7, errors
    assert len(fleet.fresh().values()) == 3 * 7
    victim.git("config", "--unset", "remote.origin.receivepack")
    (victim.root / ".git/refs/flopwatch").mkdir(exist_ok=True)
    (victim.root / ".git/refs/flopwatch/results.lock").touch()

    for runner in runners:
        runner.sync()
    final = fleet.fresh()
    assert len(final.values()) == 3 * 8 and not final.read().reading.left_out
    assert len(json.loads(final.shared()["benchmarks.json"])) == 8 + 1
    assert all(runner.shared() == final.shared() for runner in runners)
    assert git(fleet.remote, "rev-list", "--count", BRANCH) == "8"


def test_a_push_that_is_always_refused_ends_with_the_reason_and_can_be_made_later(fleet):
    a, b = fleet.runner(), fleet.runner()
    a.file(0, {"x": 1.0})
    a.sync()
    b.file(1, {"x": 2.0})
    fleet.hook("pre-receive", "echo protected branch; exit 1")
    assert not b.sync(push=False).sent
    with pytest.raises(UserError, match="protected branch"):
        b.sync()
    fleet.hook("pre-receive", "")
    b.sync()
    assert fleet.fresh().values() == {"x": [1.0, 2.0]}


def test_a_damaged_file_is_named_and_kept_and_gives_way_to_a_good_one(fleet):
    a, b = fleet.runner(), fleet.runner()
    for i in range(len(DAMAGE)):
        a.file(i, {"x": 1.0}, name=f"one/{i}.json")
    a.listing({"x": {}})
    good = a.shared()
    bad = {**{f"one/{i}.json": data for i, data in enumerate(DAMAGE)}, "benchmarks.json": b""}
    (b.path / "one").mkdir()
    for name, data in bad.items():
        (b.path / name).write_bytes(data)
    outcome = b.sync()
    assert not outcome.sent and set(outcome.problems) == {(name, HERE) for name in bad}

    fleet.put(bad)
    assert not fleet.fresh().shared()
    assert set(a.sync().problems) == {(name, ON_BRANCH) for name in bad} and a.shared() == good
    assert git(fleet.remote, "show", f"{BRANCH}^:one/1.json") == "null"
    b.sync()
    assert b.shared() == good | {f"{name}.damaged": data for name, data in bad.items()}
    assert ("one/0.json.damaged", HERE) in b.sync().problems and fleet.fresh().shared() == good


def test_a_torn_log_gives_its_entries_and_is_kept(fleet):
    a = fleet.runner()
    path = a.run(0, {"x": 1.0})
    log.append_line(path, b'{"kind": "run", "cut')
    log.append_line(path, b'{"kind": "from-the-future", "format": 9}')
    torn = path.read_bytes()
    assert "line 2" in str(a.sync().problems)
    assert path.with_suffix(".jsonl.damaged").read_bytes() == torn
    b = fleet.fresh()
    assert b.values() == {"x": [1.0]} and b"from-the-future" in b"".join(b.shared().values())


def test_a_bom_and_crlf_are_no_damage(fleet):
    a, b = fleet.runner(), fleet.runner()
    path = a.file(0, {"x": 1.0})
    path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b", ", b",\r\n"))
    b.file(0, {"y": 2.0})
    assert not a.sync().problems and not b.sync().problems
    assert b.values() == {"x": [1.0], "y": [2.0]}


@pytest.mark.parametrize("keys", [{"commit_hash": "another"}, {"version": 3}])
def test_files_that_only_share_a_name_are_both_left(fleet, keys):
    a, b = fleet.runner(), fleet.runner()
    content = json.loads(a.file(0, {"x": 1.0}).read_text())
    fleet.put({"one/x.json": json.dumps(content | keys).encode()})
    b.file(0, {"x": 2.0}, name="one/x.json")
    outcome = b.sync()
    assert outcome.problems and not outcome.sent and not outcome.received


def test_only_results_travel_and_only_within_the_folder(fleet):
    a = fleet.runner()
    good = a.file(0, {"x": 1.0}).read_bytes()
    names = [
        "../out.json",
        "one/../../out.json",
        ".git/x.json",
        "one/._x.json",
        "f" * 300 + "/x.json",
    ]
    fleet.put(dict.fromkeys([*names, "notes.txt/x.json", "one/dir.json/x.json"], good))
    fleet.put({"one/link.json": b"../../asv.conf.json", "two": b".."}, mode="120000")
    (a.path / "notes.txt").write_text("private")
    (a.path / "one/token.json").write_text('{"secret": 1}')
    before = a.shared()
    outcome = a.sync()
    assert a.shared() == before and a.git("status", "--porcelain") == ""
    assert len(outcome.sent) == 1
    assert {*names, "one/link.json", "one/token.json"} <= {name for name, _ in outcome.problems}


def test_any_machine_name_stays_text(fleet):
    a = fleet.runner()
    names = ['it\'s "é" | <b> $(x) \\', "-x\nD one", os.fsdecode(b"\xff"), "\x1b[2J"]
    for name in names:
        a.file(0, {"x": 1.0}, machine=name)
        (a.path / name / "machine.json").write_text("{}")
        (a.path / name / "bad.json").touch()
    with a.start() as process:
        out, err = process.communicate()
    assert process.returncode == 0 and "\x1b" not in out and names[0] in out, err
    assert {path.name for path in fleet.fresh().path.iterdir()} == set(names)


@pytest.mark.parametrize("bad", [None, "text", {"params": 3}])
def test_a_wrong_entry_of_a_listing_does_not_travel_and_the_others_do(fleet, bad):
    a, b = fleet.runner(), fleet.runner()
    a.listing({"x": {"unit": "seconds"}})
    for runner in (a, b):
        runner.sync()
    b.listing({"x": bad, "y": bad, "z": {}})
    edited = b.shared()["benchmarks.json"]
    assert "the entry y" in b.sync().problems["benchmarks.json", HERE]
    assert b.shared()["benchmarks.json.damaged"] == edited
    sound = {"x": {"unit": "seconds"}, "z": {}, "version": 2}
    assert json.loads(git(fleet.remote, "show", f"{BRANCH}:benchmarks.json")) == sound

    fleet.put({"benchmarks.json": edited, "one/machine.json": b'{"machine": null, "os": "x"}'})
    assert ("benchmarks.json", ON_BRANCH) in a.sync().problems
    assert [json.loads(a.shared()[name]) for name in ("benchmarks.json", "one/machine.json")] == [
        sound,
        {"os": "x"},
    ]


def test_a_listing_of_another_version_is_not_mixed_in(fleet):
    a = fleet.runner()
    a.listing({"x": {}})
    fleet.put({"benchmarks.json": b'{"y": {}, "version": 3}'})
    outcome = a.sync()
    assert outcome.problems and not outcome.sent and not outcome.received
