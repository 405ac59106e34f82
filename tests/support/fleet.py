"""Runners that share a local bare remote."""

import json
import os

import pytest
from support.history import Stored
from support.repo import Repo

from flopwatch.commands.sync import sync
from flopwatch.core.git import git
from flopwatch.project.config import load_project

BRANCH = "flopwatch-results"


class Runner(Stored):
    """A clone, whose results are made up."""

    def sync(self, **options):
        project = load_project(self.root / "asv.conf.json")
        return sync(project, "origin", {}, **{"push": True, **options})

    def start(self, *args, **options):
        """Run the real command, as on a machine of its own."""
        env = {**os.environ, "FLOPWATCH_LOCK": f"{self.root}.lock"}
        return Repo(self.root).start("flopwatch", "sync", *args, env=env, **options)

    def shared(self):
        paths = (path for path in self.path.rglob("[!.]*") if path.is_file())
        return {str(path.relative_to(self.path)): path.read_bytes() for path in paths}


class Fleet:
    def __init__(self, root):
        self.root = root
        self.remote = root / "remote.git"
        self.count = 0
        seed = root / "seed"
        git(root, "init", "-q", "-b", "trunk", "seed")
        (seed / "asv.conf.json").write_text(json.dumps({"version": 1, "repo": "."}))
        (seed / ".gitignore").write_text("results\n")
        git(seed, "add", "-A")
        git(seed, "commit", "-q", "-m", "first")
        git(root, "clone", "-q", "--bare", "seed", "remote.git")

    def runner(self, *options):
        self.count += 1
        path = self.root / f"runner {self.count}"
        git(self.root, "clone", "-q", *options, self.remote.as_uri(), str(path))
        return Runner(path)

    def fresh(self):
        runner = self.runner()
        runner.sync()
        return runner

    def tip(self):
        return git(self.remote, "rev-parse", BRANCH)

    def put(self, files, mode="100644"):
        """Commit to the branch behind flopwatch's back, under any names that git will take."""
        exists = git(self.remote, "branch", "--list", BRANCH)
        stream = f"commit refs/heads/{BRANCH}\ncommitter t <t@localhost> 0 +0000\ndata 0\n".encode()
        stream += f"from {self.tip()}\n".encode() if exists else b""
        for name, data in files.items():
            stream += b"M %s inline %s\ndata %d\n%s\n" % (
                mode.encode(),
                name.encode(),
                len(data),
                data,
            )
        git(self.remote, "fast-import", "--quiet", stdin=stream)

    def hook(self, name, script):
        path = self.remote / "hooks" / name
        path.parent.mkdir(exist_ok=True)
        path.write_text(f"#!/bin/sh\n{script}\n")
        path.chmod(0o755)


@pytest.fixture
def fleet(tmp_path):
    return Fleet(tmp_path)
