"""Run `flopwatch bench` on a suite of one file."""

import json
import subprocess
import sys

MAIN = [sys.executable, "-c", "from flopwatch.cli.main import main; main()"]


def write_suite(folder, source, **settings):
    (folder / "benchmarks").mkdir(exist_ok=True)
    (folder / "benchmarks/__init__.py").touch()
    (folder / "benchmarks/cases.py").write_text(source)
    conf = {"version": 1, "project": "p", "repo": ".", "flopwatch": {"extra_time": 0, **settings}}
    (folder / "asv.conf.json").write_text(json.dumps(conf))


def run_bench(folder, *args):
    return subprocess.run([*MAIN, "bench", *args], cwd=folder, capture_output=True, text=True)


def cases_in(folder, *args, rounds=1):
    done = run_bench(folder, "--rounds", str(rounds), "--format", "json", *args)
    assert done.stdout, done.stderr
    return {c["name"].removeprefix("cases."): c for c in json.loads(done.stdout)["cases"]}


def bench(folder, source, *args, rounds=1, **settings):
    write_suite(folder, source, **settings)
    return cases_in(folder, *args, rounds=rounds)


def misjudged(cases):
    """A bad case must fail by the check's word, and not by a mistake in the test."""
    return {
        name: case["reason"]
        for name, case in cases.items()
        if case["status"] != ("failed" if "_bad" in name or "'bad" in name else "ok")
        or "Error" in (case["reason"] or "")
    }


def reasons(cases, prefix):
    found = [case["reason"] for name, case in cases.items() if name.startswith(prefix)]
    assert found
    return found


def only(cases, *words):
    (found,) = (case for name, case in cases.items() if all(word in name for word in words))
    return found
