"""A temporary git repository, with real asv and flopwatch run on it."""

import json
import re
import shutil
import subprocess
import sys
import textwrap
from pathlib import Path

import numpy as np

from flopwatch.core.git import git
from flopwatch.store import log

ADD = "arrays.Add.time_add"


class Repo:
    def __init__(self, path):
        self.path = path
        self.results = path / ".asv/results"

    @classmethod
    def create(cls, path, env_dir):
        source = Path(__file__).with_name("project")
        shutil.copytree(source, path, ignore=shutil.ignore_patterns("__pycache__"))
        repo = cls(path)
        repo.git("init", "-q", "-b", "trunk")
        repo.write(".gitignore", ".asv/\n__pycache__/\n")
        repo.write("pins.txt", f"numpy=={np.__version__}\n")
        repo.write("asv.conf.json", "{}")
        repo.configure(
            version=1,
            project="tiny",
            repo=".",
            branches=["HEAD"],
            plugins=[".flopwatch.asv_plugin"],
            flopwatch={"requirements": "pins.txt", "extra_time": 6},
            environment_type="virtualenv",
            build_command=[],
            uninstall_command=[],
            install_command=["python install.py"],
            env_dir=str(env_dir),
            results_dir=".asv/results",
            html_dir=".asv/html",
        )
        repo.first = repo.commit("first")
        return repo

    def git(self, *args):
        return git(self.path, *args)

    def write(self, name, text):
        (self.path / name).parent.mkdir(parents=True, exist_ok=True)
        (self.path / name).write_text(textwrap.dedent(text))

    def configure(self, **keys):
        conf = json.loads((self.path / "asv.conf.json").read_text())
        self.write("asv.conf.json", json.dumps({**conf, **keys}))

    def set(self, **constants):
        text = (self.path / "tiny.py").read_text()
        for name, value in constants.items():
            text = re.sub(f"^{name} = .*", f"{name} = {value}", text, flags=re.MULTILINE)
        self.write("tiny.py", text)

    def commit(self, message="change", **constants):
        self.set(**constants)
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", message)
        return self.git("rev-parse", "HEAD")

    def start(self, program, *args, **options):
        return subprocess.Popen(
            [Path(sys.executable).parent / program, *args],
            cwd=self.path,
            text=True,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            **options,
        )

    def run(self, program, *args, status=0, **options):
        with self.start(program, *args, **options) as process:
            try:
                out, err = process.communicate(timeout=600)
            finally:
                process.kill()
        assert process.returncode == status, out + err
        return subprocess.CompletedProcess(args, status, out, err)

    def asv(self, *args, **options):
        done = self.run("asv", *args, **options)
        return done.stdout + done.stderr

    def flopwatch(self, *args, **options):
        return self.run("flopwatch", *args, **options)

    def file(self, commit, machine="*"):
        (path,) = self.results.glob(f"{machine}/{commit[:8]}-*.json")
        return path

    def row(self, commit, benchmark=ADD, machine="*"):
        data = json.loads(self.file(commit, machine).read_text())
        columns = data["result_columns"]
        return dict.fromkeys(columns) | dict(zip(columns, data["results"][benchmark], strict=False))

    def entries(self, commit, machine="*"):
        paths = self.results.glob(f"{machine}/{commit[:8]}-*.jsonl")
        return [entry for path in paths if "~" not in path.name for entry in log.read(path).entries]

    def measured(self, machine="*"):
        files = self.results.glob(f"{machine}/*-*.json")
        return {json.loads(path.read_text())["commit_hash"] for path in files}
