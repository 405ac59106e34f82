"""An asv environment and its twin, which hold the two commits of a pair."""

import contextlib
import copy
import hashlib
import os
import re
import shutil
import threading
import time
from collections.abc import Collection, Iterable, Sequence
from itertools import permutations
from multiprocessing.pool import ThreadPool
from pathlib import Path
from typing import Any

from asv import util
from asv.build_cache import BuildCache
from packaging.utils import canonicalize_name

from flopwatch.core.console import notice
from flopwatch.core.git import git
from flopwatch.project.building import BuildError, adopt, create, install
from flopwatch.project.installation import Installation
from flopwatch.project.sharing import share_files

_DECLARING = [
    "*.toml",
    "*.cfg",
    "*.txt",
    "*.in",
    "*.lock",
    "*.yml",
    "*.yaml",
    "*.sh",
    "*setup.py",
    "*Makefile",
]


class _SharedBuilds(BuildCache):  # type: ignore[misc]
    """Both slots use it at once, so it is cleared only when neither is building."""

    def _cleanup_build_cache(self) -> None:
        pass

    def clear(self, kept: Collection[str]) -> None:
        for stamp in (Path(self._get_cache_dir(commit)[1]) for commit in kept):
            if stamp.exists():
                stamp.touch()
        super()._cleanup_build_cache()


def _twin(env: Any, conf: Any) -> Any:
    """Its path is as long as the original's, so no path shifts one side's memory."""
    twin = copy.copy(env)
    name = hashlib.md5(f"twin of {env.dir_name}".encode()).hexdigest()
    twin._path = str(Path(env._path).with_name(name))
    twin._build_root = str(Path(twin._path, Path(env._build_root).name))
    twin._global_env_vars = {**env._global_env_vars, "ASV_ENV_DIR": twin._path}
    twin._is_setup = False
    adopt(twin, conf)
    return twin


class Slots:
    """A commit stays in its slot until another needs it, and its build serves both slots."""

    def __init__(
        self, env: Any, conf: Any, repo: Any, scratch: Path, *, own_caches: bool = False
    ) -> None:
        self.env = env
        self.kept: set[str] = set()
        """Commits whose builds will be wanted again."""
        self.snapshot = ""
        """The commit that stands for the working tree."""
        self.traces = Path(env._path, "flopwatch-traces.pickle")
        self._conf, self._repo = conf, repo
        self._scratch, self._own_caches = scratch, own_caches
        self._builds = env._cache = _SharedBuilds(conf, env._path)
        self._builds._cache_size += 2 if self._builds._cache_size else 0
        self._envs = [env, _twin(env, conf)] if env.can_install_project() else [env]
        self._held: list[Installation | None] = [None, None]
        self._errors: dict[str, BuildError] = {}

    def install(
        self, commits: Sequence[str], *, discover: bool = True
    ) -> list[Installation | BuildError]:
        """Install one commit or two, side by side, and find the suite with each."""
        if self.env.can_install_project():
            create(self.env)  # it holds the builds
        order = min(permutations(range(len(self._envs))), key=lambda o: self._moves(o, commits))
        turn = threading.Lock() if len(set(commits)) == 1 else contextlib.nullcontext()

        def fill(slot: int, commit: str) -> Installation | BuildError:
            try:
                with turn:  # two builds of one commit would share a folder
                    found = self._fill(slot, commit)
            except BuildError as error:
                return self._errors.setdefault(commit, error)
            found.look_around(discover=discover)
            return found

        with ThreadPool(2) as pool:  # its threads do not hold up an interrupt
            found = pool.starmap(fill, zip(order, commits, strict=False))
        if self.env.can_install_project():
            self._builds.clear(self.kept)
            for each in found:
                if isinstance(each, Installation):
                    share_files(each.folder, each.built_here())
        return found

    def holds(self, installation: Installation) -> bool:
        return installation in self._held

    def _moves(self, order: Sequence[int], commits: Sequence[str]) -> int:
        held = (self._envs[slot].installed_commit_hash for slot in order)
        return sum(old != new for old, new in zip(held, commits, strict=False))

    def _fill(self, slot: int, commit: str) -> Installation:
        if error := self._errors.get(commit):
            raise error
        env, held = self._envs[slot], self._held[slot]
        # Environments that differ only in their variables share a folder.
        if held and held.commit == commit and commit in (env.installed_commit_hash, None):
            return held
        if held:
            self._held[slot] = None
            shutil.rmtree(held.scratch, ignore_errors=True)
        start = time.monotonic()
        if env.can_install_project():
            env.create()
            if env.installed_commit_hash != commit:
                what = "the working tree" if commit == self.snapshot else commit[:8]
                notice(f"Building {what} in {env.name}")
            install(env, self._conf, self._repo, commit)
        found = Installation(env, self._conf, commit, self._scratch, own_caches=self._own_caches)
        found.build_seconds = round(time.monotonic() - start, 3)
        self._held[slot] = found
        return found

    def level(self, base: Installation, head: Installation) -> bool:
        """Give the twin the original's version of each library that no commit has chosen.

        The two were filled on different days. Return False if such a difference remains.
        """
        original, twin = (base, head) if base.env is self.env else (head, base)
        wanted = original.other_libraries(twin)
        if not wanted or _are_chosen(wanted, base, head):
            return True
        pins = [f"{name}=={version}" for name, version in wanted.items() if version]
        extra = [name for name, version in wanted.items() if not version]
        variables = {**os.environ, **twin.env.build_env_vars}
        for command, names in ((("install", "--no-deps"), pins), (("uninstall", "--yes"), extra)):
            with contextlib.suppress(util.ProcessError):
                if names:
                    twin.env.run(["-m", "pip", *command, *names], env=variables)
        del twin.libraries
        return not original.other_libraries(twin)


def _are_chosen(libraries: Iterable[str], base: Installation, head: Installation) -> bool:
    """Say whether the change names any of them, where a version may be chosen."""
    change = git(head.repo, "diff-tree", "-p", "-U1", base.commit, head.commit, "--", *_DECLARING)
    words = set(map(canonicalize_name, re.findall(r"\w[\w.-]*", change)))
    return base.pins != head.pins or not words.isdisjoint(libraries)
