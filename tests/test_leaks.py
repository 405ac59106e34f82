"""No secret and no private path is stored or published. All secrets here are made up."""

import base64
import json
import zlib

import pytest
from support.fleet import BRANCH, Fleet
from support.repo import Repo

from flopwatch.core.git import git, git_bytes
from flopwatch.core.records import CaseResult, DeviceInfo
from flopwatch.store.entries import BuildFailure, Confirmation

URL = "https://ann:HUSH1@example.invalid/HUSH2/simple/?key=HUSH3"
SUITE = f"""
import os
from flopwatch import DeviceBenchmark

def track_token():
    raise ValueError("x" * 480 + os.environ["DATA_TOKEN"])

def track_home():
    open(os.path.expanduser("~/data.npy"))

class Fetch(DeviceBenchmark):
    params = (["numpy"], ["float32"], [1, 2])
    rounds = 1

    def time_fetch(self, device, dtype, size):
        cut = "x" * 480 + os.environ["DATA_TOKEN"]
        raise OSError(f"{URL} in {{__file__}}" if size == 1 else cut)
"""
CACHED = """
class Cached:
    def setup_cache(self):
        return 1

    def track_one(self, one):
        return one
"""


@pytest.fixture
def fleet(tmp_path):
    (tmp_path / "fleet").mkdir()
    return Fleet(tmp_path / "fleet")


def published(fleet):
    return git(fleet.remote, "grep", "-h", "", BRANCH)


def content_of(folder):
    paths = (path for path in folder.rglob("*") if path.is_file())
    return "".join(path.read_text(errors="replace") for path in paths)


def command(runner, *args, **options):
    return Repo(runner.root).flopwatch(*args, **options).stdout


def test_a_run_stores_and_publishes_nothing_private(repo, fleet, monkeypatch, tmp_path):
    monkeypatch.setenv("DATA_TOKEN", "HUSH4-and-much-more")
    repo.write("benchmarks/arrays.py", SUITE)
    repo.write("benchmarks/__init__.py", CACHED)
    repo.git("remote", "add", "origin", str(fleet.remote))
    repo.asv("run", "--profile", status=2)
    repo.configure(install_command=[f"python -c 'raise SystemExit(\"{URL}\")'"])
    repo.commit(f"Fetch from {URL}")
    assert "HUSH" in repo.flopwatch("track", status=2).stdout
    stored = content_of(repo.results)
    repo.flopwatch("sync")
    report = repo.flopwatch("regressions", "--format", "markdown", status=1).stdout
    (name,) = (
        name for name in json.loads(repo.file(repo.first).read_text())["results"] if "one" in name
    )
    profile = zlib.decompress(base64.b64decode(repo.row(repo.first, name)["profile"]))
    assert "example.invalid" in stored and "~/data.npy" in stored and b"track_one" in profile
    for text in (
        stored,
        published(fleet),
        content_of(repo.path / ".asv/html"),
        report,
        str(profile),
    ):
        assert "HUSH" not in text and str(tmp_path.parent) not in text


def test_a_pull_request_s_summary_and_report_hold_nothing_private(repo, monkeypatch, tmp_path):
    repo.git("update-ref", "refs/remotes/origin/trunk", repo.first)
    repo.configure(install_command=[f"python -c 'raise SystemExit(\"{URL} HUSH4-token\")'"])
    ends = {"base": {"ref": "trunk", "sha": repo.first}, "head": {"ref": "x", "sha": repo.commit()}}
    (tmp_path / "event").write_text(json.dumps({"pull_request": {"number": 1, **ends}}))
    (out := tmp_path / "out").mkdir()
    variables = {
        "GITHUB_EVENT_PATH": tmp_path / "event",
        "GITHUB_STEP_SUMMARY": out / "summary",
        "GITHUB_TOKEN": "HUSH4-token",
        "RUNNER_TEMP": out,
        "RUNNER_NAME": "runner",
    }
    for name, value in variables.items():
        monkeypatch.setenv(name, str(value))
    repo.flopwatch("github", "compare", status=2)
    for text in ((out / "summary").read_text(), content_of(out / "flopwatch-report")):
        assert "example.invalid" in text and "HUSH" not in text and str(tmp_path.parent) not in text


def test_no_secret_names_an_environment_or_a_case(repo, monkeypatch):
    repo.configure(matrix={"env_nobuild": {"DATA_TOKEN": ["HUSH-HUSH"]}})
    repo.write(
        "benchmarks/arrays.py",
        "import os\ndef track_a():\n    return len(os.environ['DATA_TOKEN'])",
    )
    repo.asv("run", "--quick")
    assert repo.row(repo.first, "arrays.track_a")["result"] == [9]
    monkeypatch.setenv("DB_PASSWORD", "HUSH-long-enough")
    repo.write(
        "benchmarks/arrays.py",
        "import os\ndef track_a(url):\n    pass\ntrack_a.params = [os.environ['DB_PASSWORD']]",
    )
    assert "a parameter of arrays.track_a" in repo.asv("run", "--quick", status=1)
    assert "HUSH" not in content_of(repo.results) + str(list(repo.results.rglob("*")))


def store_unfiltered(runner):
    device = DeviceInfo("a", reason=URL, settings={"A_TOKEN": "HUSH5", "mirror": URL})
    runner.run(0, {"time_a": 1.5, "time_b": 1.0})
    failed = CaseResult("time_b", "failed", f"{URL} in /home/HUSH6/x, with one-own and two-own")
    path = runner.run(1, {"time_a": 1.5, "time_b": failed}, devices=(device,), filters=(URL,))
    runner.note(Confirmation, 1, before="", cases=("time_a",), cause="noise", detail=URL)
    runner.note(BuildFailure, 2, reason=URL, retry=True)
    return path


def test_stored_logs_are_filtered_when_published(fleet):
    runner = fleet.runner()
    store_unfiltered(runner)
    runner.file(0, {"time_c": 1.0}, env_vars={"A_TOKEN": "HUSH7"}, requirements={"x": URL})
    command(runner, "site")
    report = command(runner, "regressions", "--format", "json")
    assert "example.invalid" in report and "HUSH" not in report + content_of(runner.root / "html")

    runner.file(0, {"time_c": 1.0}, durations={"<setup_cache /home/HUSH8/__init__.py:2>": 1})
    values = runner.values()
    command(runner, "sync")
    assert "HUSH" not in published(fleet) and fleet.fresh().values() == values


def test_runners_with_different_secrets_come_to_agree(fleet, monkeypatch):
    one, two = fleet.runner(), fleet.runner()
    name = store_unfiltered(one).relative_to(one.path).as_posix()
    fleet.put(one.shared())
    said = []
    for runner, secret in [(one, "one-own"), (two, "two-own")] * 3:
        monkeypatch.setenv("A_SECRET", secret)
        said.append(command(runner, "sync"))
    assert all("Nothing new" in text for text in said[3:]) and one.shared() == two.shared()
    assert "HUSH" not in published(fleet) and "-own" not in published(fleet)
    assert len(one.shared()[name].splitlines()) == 2


def test_a_runner_that_does_not_filter_starts_no_tug_of_war(fleet):
    old, new = fleet.runner(), fleet.runner()
    path = store_unfiltered(old)
    name = path.relative_to(old.path).as_posix()
    fleet.put(old.shared())
    command(new, "sync")
    path.write_bytes(path.read_bytes() + git_bytes(fleet.remote, "show", f"{BRANCH}:{name}"))
    fleet.put({name: path.read_bytes()})
    tip = fleet.tip()
    assert "Nothing new" in command(new, "sync")
    assert fleet.fresh().shared() == new.shared() and fleet.tip() == tip

    command(old, "sync")  # now upgraded
    assert "HUSH" not in published(fleet) and old.shared() == new.shared()
