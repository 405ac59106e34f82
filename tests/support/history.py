"""Write small histories, as asv and the plugin would."""

import hashlib
import json
from dataclasses import replace

import numpy as np
import pytest

from flopwatch.analysis.findings import analyse, read_project
from flopwatch.core.git import git
from flopwatch.core.records import CaseResult, MachineInfo
from flopwatch.core.settings import parse_settings
from flopwatch.project.config import bare_project
from flopwatch.store import log
from flopwatch.store.entries import Run
from flopwatch.store.reader import read_history

START = 1_700_000_000_000
DAY = 86_400_000
SYSTEM = MachineInfo("Linux", "x86_64", "3.11", "EPYC", 2, 2**33)
COLUMNS = ["result", "params", "version", "started_at", "stats_number", "stats_repeat"]


def noisy(levels, seed=0, noise=0.005):
    levels = np.array(levels, float)
    return (levels * np.exp(np.random.default_rng(seed).normal(0, noise, levels.shape))).tolist()


class Stored:
    """Commits go by number, a day apart. With `use_repository` they are real ones."""

    def __init__(self, root):
        self.root = root
        self.path = root / "results"
        self.path.mkdir(parents=True)
        self.hashes = {}

    def commit(self, number):
        return self.hashes.get(number) or hashlib.sha1(str(number).encode()).hexdigest()

    def git(self, *args, **options):
        return git(self.root, *args, **options)

    def use_repository(self, count, subject="commit {}"):
        self.git("init", "-q", "-b", "main")
        for number in range(count):
            self.add_commit(number, subject.format(number))

    def add_commit(self, number, subject="more"):
        date = {"GIT_COMMITTER_DATE": f"{(START + DAY * number) // 1000} +0000"}
        self.git("commit", "-q", "--allow-empty", "-m", subject, env=date)
        self.hashes[number] = self.git("rev-parse", "HEAD")

    def file(self, number, rows, machine="one", name=None, version="1", hours=1, **keys):
        """`rows` maps a benchmark to its value, or to its whole row."""
        date = START + DAY * number
        started = date + hours * 3_600_000
        content = {
            "commit_hash": self.commit(number),
            "env_name": "env",
            "date": date,
            "params": {"machine": machine},
            "python": "3.11",
            "requirements": {},
            "result_columns": COLUMNS,
            "results": {
                key: row if isinstance(row, list) else [[row], [], version, started]
                for key, row in rows.items()
            },
            "version": 2,
            **keys,
        }
        path = self.path / (name or f"{machine}/{self.commit(number)[:8]}-env.json")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(content))
        return path

    def files(self, series, **keys):
        """`series` maps a benchmark to its value at each commit. None leaves it out."""
        for number, values in enumerate(zip(*series.values(), strict=True)):
            rows = {k: v for k, v in zip(series, values, strict=True) if v is not None}
            if rows:
                self.file(number, rows, **keys)

    def note(self, kind, number, hours=2, machine="one", **fields):
        time = START + DAY * number + hours * 3_600_000
        commit = self.commit(number)
        entry = kind(time=time, machine=machine, environment="env", commit=commit, **fields)
        log.write(self.path, entry)
        return log.log_path(self.path, machine, "env", commit)

    def run(self, number, cases, **fields):
        """`cases` maps a name to its value, or to its whole result."""
        results = tuple(
            case if isinstance(case, CaseResult) else CaseResult(name, "ok", value=case)
            for name, case in cases.items()
        )
        versions = {name.partition("(")[0]: "1" for name in cases}
        usual = {"system": SYSTEM, "commit_date": START + DAY * number, "versions": versions}
        return self.note(Run, number, cases=results, **{**usual, **fields})

    def listing(self, benchmarks):
        (self.path / "benchmarks.json").write_text(json.dumps({**benchmarks, "version": 2}))

    def read(self, branches=()):
        return read_history(self.path, self.root, branches)

    def values(self):
        found = {}
        for series in self.read().series:
            found.setdefault(series.case.name, []).extend(series.points["value"].tolist())
        return found

    def project(self, flopwatch=None, **keys):
        here = {
            "config": self.root / "asv.conf.json",
            "repo": self.root,
            "benchmark_dir": self.root / "benchmarks",
            "html_dir": self.root / "html",
            "settings": parse_settings(flopwatch or {}),
        }
        return replace(bare_project(self.path), **{**here, **keys})

    def findings(self, today=None, **keys):
        """Unless told, it is the day of the newest run."""
        history = read_project(project := self.project(**keys))
        return analyse(history, project, today or max(run.time for run in history.runs))

    def events(self, **keys):
        return self.findings(**keys).events

    def span(self, event):
        numbers = {self.commit(number): number for number in range(200)}
        return numbers[event.before.hash], numbers[event.after.hash]


@pytest.fixture
def stored(tmp_path):
    return Stored(tmp_path / "project")
