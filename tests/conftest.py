import os

import pytest


@pytest.fixture(scope="session", autouse=True)
def private_machine(tmp_path_factory):
    """Keep tests out of the real home folder, and from waiting for each other's lock."""
    base = tmp_path_factory.getbasetemp()
    shared = base.parent if "PYTEST_XDIST_WORKER" in os.environ else base
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HOME", str(tmp_path_factory.mktemp("home")))
        patch.setenv("FLOPWATCH_LOCK", str(base / "machine.lock"))
        # Drivers keep compiled kernels here, and compiling takes longer than most tests.
        patch.setenv("XDG_CACHE_HOME", str(shared / "cache"))
        patch.delenv("FLOPWATCH_MACHINE", raising=False)
        patch.delenv("FLOPWATCH_LARGE", raising=False)
        for role in ("AUTHOR", "COMMITTER"):
            patch.setenv(f"GIT_{role}_NAME", "test")
            patch.setenv(f"GIT_{role}_EMAIL", "test@localhost")
        yield
