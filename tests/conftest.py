import os
import signal
from pathlib import Path

import pytest
from support.repo import Repo


@pytest.fixture(scope="session", autouse=True)
def private_machine(tmp_path_factory):
    """Keep tests out of the real home folder, and from waiting for each other's lock."""
    base = tmp_path_factory.getbasetemp()
    shared = base.parent if "PYTEST_XDIST_WORKER" in os.environ else base
    with pytest.MonkeyPatch.context() as patch:
        # pip must still find the user's settings.
        patch.setenv("XDG_CONFIG_HOME", os.environ.get("XDG_CONFIG_HOME", f"{Path.home()}/.config"))
        patch.setenv("HOME", str(tmp_path_factory.mktemp("home")))
        patch.setenv("FLOPWATCH_LOCK", str(base / "machine.lock"))
        # Drivers keep compiled kernels here, and compiling takes longer than most tests.
        patch.setenv("XDG_CACHE_HOME", str(shared / "cache"))
        # Tests run side by side, so no ceiling would count.
        patch.setenv("FLOPWATCH_IGNORE_LOAD", "1")
        # Thousands of processes start, so compile each module once, and only if it is imported.
        patch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)
        patch.setenv("PIP_COMPILE", "false")
        # A background job ignores SIGINT, and the commands under test would inherit that.
        signal.signal(signal.SIGINT, signal.default_int_handler)
        ours = "FLOPWATCH_MACHINE", "FLOPWATCH_LARGE", "FLOPWATCH_DATA_DIR"
        for name in (*ours, "RUNNER_ENVIRONMENT", "UV_TORCH_BACKEND"):
            patch.delenv(name, raising=False)
        for role in ("AUTHOR", "COMMITTER"):
            patch.setenv(f"GIT_{role}_NAME", "test")
            patch.setenv(f"GIT_{role}_EMAIL", "test@localhost")
        yield


@pytest.fixture(scope="session")
def env_dir(tmp_path_factory):
    """asv's environments, which take seconds to make and can serve many repositories."""
    return tmp_path_factory.mktemp("env")


@pytest.fixture
def repo(tmp_path, env_dir):
    """A small project with one commit, tracked with the plugin."""
    return Repo.create(tmp_path / "a project", env_dir)
