"""--confirm with real builds and workers. The benchmark counts, so no clock is involved."""

import json

SUITE = """
import os, tiny

def track_work():
    return 100 * tiny.TURNS * int(os.environ.get("DRAG", 1))
"""


def test_code_environment_and_noise_are_told_apart(repo, monkeypatch):
    def track(commit):
        repo.asv("run", f"{commit}^!", "-b", "track_work")

    def confirmed(status):
        done = repo.flopwatch("regressions", "--confirm", "--format=json", status=status)
        events = json.loads(done.stdout)["events"]
        assert all(e["confirmed"] == (e["cause"] == "code") for e in events), done.stderr
        assert all("Measured again" in event["evidence"] for event in events), done.stderr
        return {event["after"]: (event["cause"], event["state"]) for event in events}

    repo.write("benchmarks/counted.py", SUITE)
    track(repo.commit())
    repo.commit()
    culprit = repo.commit(TURNS=3)
    track(repo.commit())
    late = repo.flopwatch("regressions", "--confirm", "--time-limit=0", status=1)
    assert "leaves 1 event" in late.stderr and "Building" not in late.stderr
    assert confirmed(1) == {culprit: ("code", "new")}

    for path in repo.results.glob("*/*-*.json*"):
        path.unlink()
    track("HEAD")
    monkeypatch.setenv("DRAG", "2")
    track(head := repo.commit())
    stored = {path: path.read_bytes() for path in repo.results.glob("*/*.jsonl")}
    assert confirmed(1) == {head: ("environment", "new")}

    for path, data in stored.items():
        path.write_bytes(data)
    monkeypatch.delenv("DRAG")
    assert confirmed(0) == {head: ("noise", "recovered")}
    assert "no open event" in repo.flopwatch("regressions", "--confirm").stderr
