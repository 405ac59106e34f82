"""The shared results branch, read and written without a checkout or an index."""

import contextlib
import os
import subprocess
import threading
import time
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import IO

from flopwatch.core.errors import UserError
from flopwatch.core.git import GitError, git, git_bytes

FETCHED = "refs/flopwatch/results"
_FILE_MODES = (b"100644", b"100755")


class Branch:
    """`variables` go to the git commands that reach the remote."""

    def __init__(self, repo: Path, remote: str, name: str, variables: Mapping[str, str]) -> None:
        self.repo = repo
        self._remote, self._ref, self._variables = remote, f"refs/heads/{name}", variables
        if remote not in git(repo, "remote").splitlines():
            raise UserError(
                f"there is no remote {remote}; add it with `git remote add`, or use --remote"
            )
        try:
            git(repo, "check-ref-format", self._ref)
        except GitError:
            raise UserError(f'"results_branch" cannot be {name!r}: git refuses it') from None

    def git_path(self, name: str) -> Path:
        return self.repo / git(self.repo, "rev-parse", "--git-path", name)

    def fetch(self) -> str | None:
        """Return the branch's newest commit, or None if it does not exist yet."""
        listed = git(self.repo, "ls-remote", "--", self._remote, self._ref, env=self._variables)
        if self._ref not in listed.split():
            return None
        # Only a killed sync leaves this: the ref is ours, and syncs take turns on a machine.
        self.git_path(f"{FETCHED}.lock").unlink(missing_ok=True)
        nothing_else = "--no-tags --no-write-fetch-head --refmap= --no-recurse-submodules"
        options = f"--quiet --no-auto-gc --no-filter {nothing_else}".split()
        refspec = f"+{self._ref}:{FETCHED}"
        git(self.repo, "fetch", *options, "--", self._remote, refspec, env=self._variables)
        try:
            git(self.repo, "merge-base", "HEAD", FETCHED)
        except GitError:
            return git(self.repo, "rev-parse", FETCHED)
        raise UserError(f'{self._ref} holds the project; give "results_branch" a name of its own')

    def files(self, commit: str | None) -> dict[str, str | None]:
        """Return each file's hash by its name, and None for a link or a submodule."""
        if commit is None:
            return {}
        found = {}
        listed = git_bytes(self.repo, "ls-tree", "-rz", "--full-tree", commit)
        for entry in listed.split(b"\0")[:-1]:
            facts, _, name = entry.partition(b"\t")
            mode, _, blob = facts.split()
            found[os.fsdecode(name)] = blob.decode() if mode in _FILE_MODES else None
        return found

    @contextlib.contextmanager
    def blobs(self) -> Iterator[Blobs]:
        command = ["git", "-C", str(self.repo), "cat-file", "--batch"]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
            assert process.stdin and process.stdout
            yield Blobs(process.stdin, process.stdout)

    def commit(self, parent: str | None, message: str, changes: Changes) -> str:
        """Return a new commit that no ref names. It needs no identity and no signing key."""
        head = (
            "feature done\ncommit refs/flopwatch/draft\nmark :1\n"
            f"committer flopwatch <flopwatch@localhost> {int(time.time())} +0000\n"
            f"data {len(message.encode())}\n{message}\n" + f"from {parent}\n" * bool(parent)
        )
        command = ["git", "-C", str(self.repo), "fast-import", "--quiet"]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
            assert process.stdin
            process.stdin.write(head.encode())
            for name, path in changes.items():
                quoted = b'"%s"' % b"".join(b"\\%03o" % byte for byte in os.fsencode(name))
                if path is None:
                    process.stdin.write(b"D %s\n" % quoted)
                else:
                    data = path.read_bytes()
                    process.stdin.write(
                        b"M 100644 inline %s\ndata %d\n%s\n" % (quoted, len(data), data)
                    )
            made, _ = process.communicate(b"\nget-mark :1\nreset refs/flopwatch/draft\n\ndone\n")
        if process.returncode:
            raise GitError("git fast-import failed")
        return made.decode().strip()

    def push(self, commit: str) -> None:
        # The hooks are for the project's code, and some of them stash the working tree.
        options = "--quiet", "--no-verify", "--no-follow-tags", "--recurse-submodules=no"
        refspec = f"{commit}:{self._ref}"
        git(self.repo, "push", *options, "--", self._remote, refspec, env=self._variables)


Changes = Mapping[str, Path | None]
"""The file that each name on the branch is to hold, or None to remove it."""


class Blobs:
    """Reads any number of files through one git process, for any number of threads."""

    def __init__(self, questions: IO[bytes], answers: IO[bytes]) -> None:
        self._questions, self._answers = questions, answers
        self._turn = threading.Lock()

    def read(self, blob: str, limit: int | None = None) -> bytes:
        with self._turn:
            return self._ask(blob, limit)

    def _ask(self, blob: str, limit: int | None) -> bytes:
        self._questions.write(f"{blob}\n".encode())
        self._questions.flush()
        header = self._answers.readline().split()
        if len(header) != 3:
            raise GitError(f"git cannot read the object {blob}")
        size = int(header[2])
        data = self._answers.read(size if limit is None else min(size, limit))
        for left in range(size + 1 - len(data), 0, -(2**20)):
            self._answers.read(min(left, 2**20))
        return data
