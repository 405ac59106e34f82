"""Install two commits at once, each in an asv environment of its own."""

import copy
import re
import tempfile
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from asv import util
from asv.repo import NoSuchNameError, get_repo

from flopwatch.asv_plugin import local
from flopwatch.asv_plugin.processes import fill_cache
from flopwatch.asv_plugin.session import environments_of
from flopwatch.cases import Case
from flopwatch.errors import UserError
from flopwatch.git import git, is_shallow, resolve
from flopwatch.measure.plan import Plan
from flopwatch.measure.turns import Side
from flopwatch.progress import notice
from flopwatch.records import CaseResult
from flopwatch.settings import Project

_ADDRESS = re.compile(r" at 0x[0-9a-fA-F]+")


def commit_of(conf: Any, project: Project, revision: str) -> str:
    if project.repo and (project.repo / ".git").exists():
        return resolve(project.repo, revision)
    repo = get_repo(conf)
    repo.pull()
    try:
        return str(repo.get_hash_from_name(revision))
    except NoSuchNameError:
        raise UserError(f"unknown revision {revision}") from None


class Installation:
    """`trouble` says why the suite cannot be imported with this commit, if it cannot."""

    def __init__(self, conf: Any, role: str, commit: str, environment: str | None) -> None:
        # "base" and "head" are equally long, so no path shifts one side's memory.
        conf = copy.copy(conf)
        conf.env_dir = str(Path(conf.env_dir, role))
        known = {env.name: env for env in environments_of(conf)}
        self.environment: str = environment or next(iter(known))
        if self.environment not in known:
            raise UserError(f"no environment {environment}; there are {', '.join(known)}")
        env = known[self.environment]
        notice(f"Building the {role}, {commit[:8]}, in {env.name}")
        env.create()
        self.folder = Path(env._path)
        if (repo := Path(conf.repo).absolute()).joinpath(".git").exists() and is_shallow(repo):
            # asv's clone cannot borrow a shallow clone's objects, and would lack the snapshot.
            git(self.folder, "init", "-q", env._build_root)
            git(Path(env._build_root), "fetch", "-q", "--update-shallow", str(repo), commit)
        try:
            env.install_project(conf, get_repo(conf), commit)
        except util.ProcessError as error:
            raise UserError(f"cannot build the {role}, {commit[:8]}:\n{error}") from None
        self.libraries = local.libraries_of(env)
        self._python = local.python_of(env)
        self._root = Path(conf.benchmark_dir).absolute()
        self._timeout = conf.default_benchmark_timeout
        self._found: dict[str, local.Description] = {}
        self.trouble = ""
        try:
            # Both sides then spell a set among the parameters alike.
            seeded = replace(self._python, env={"PYTHONHASHSEED": "1", **self._python.env})
            self._found = {b["name"]: b for b in local.discover(seeded, self._root)}
        except UserError as error:
            self.trouble = str(error)

    @property
    def cases(self) -> list[Case]:
        return [c for b in self._found.values() for c in local.cases_of(b, self._timeout)]

    def spell_like(self, other: "Installation") -> None:
        """A parameter's `repr` may hold an address. It is then known by its place in the list."""
        for name in self._found.keys() & other._found.keys():
            axes = self._found[name]["params"], other._found[name]["params"]
            for ours, theirs in zip(*axes, strict=False):
                for place, (own, text) in enumerate(zip(ours, theirs, strict=False)):
                    if text not in ours and _ADDRESS.sub("", own) == _ADDRESS.sub("", text):
                        ours[place] = text

    def side(self, cases: Iterable[Case], scratch: Path, other: "Installation") -> Side:
        """Get ready to run `cases`, which includes running their `setup_cache`.

        If one module of the suite cannot be imported here, the cases of the others still run.
        """
        launch = local.worker_launch(self._python, self._root)
        listing = other if self.trouble else self
        present = {case.name for case in listing.cases}
        absent: dict[str, CaseResult] = {}
        by_key: dict[str, Path | str] = {}
        caches: dict[str, str] = {}
        for case in cases:
            if case.name not in present:
                absent[case.name] = CaseResult(case.name, "skipped", "this commit has no such case")
            elif not case.device and (key := listing._found[case.benchmark].get("setup_cache_key")):
                if key not in by_key:
                    by_key[key] = self._run_setup_cache(
                        listing._found[case.benchmark], case, scratch
                    )
                if isinstance(made := by_key[key], Path):
                    caches[case.benchmark] = str(made)
                else:
                    absent[case.name] = CaseResult(case.name, "failed", made)
        return Side(launch, Plan(caches=caches), absent)

    def _run_setup_cache(self, found: Mapping[str, Any], case: Case, scratch: Path) -> Path | str:
        """Return the folder that holds the cache, or why there is none."""
        folder = tempfile.mkdtemp(dir=scratch)
        timeout = found.get("setup_cache_timeout") or case.timeout
        trouble = fill_cache(self._python, (str(self._root), case.benchmark, "{}"), folder, timeout)
        return trouble.rpartition("\n")[2] if trouble else Path(folder)
