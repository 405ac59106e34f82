import json
import os
import shutil
import stat
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import json5
import pytest
import yaml
from support.devices import require_device
from support.repo import Repo

from flopwatch.commands.init.editing import PLUGIN, with_plugin
from flopwatch.commands.init.origin import requirement
from flopwatch.commands.init.run import init
from flopwatch.core.errors import UserError
from flopwatch.project.pins import usable_lines
from flopwatch.report.document import as_text

ROOT = Path(__file__).parents[2]


@pytest.fixture
def empty(tmp_path, monkeypatch):
    repo = Repo(tmp_path / "it's a projéct")
    repo.path.mkdir()
    repo.git("init", "-q")
    monkeypatch.chdir(repo.path)
    return repo


def contents(repo):
    paths = (path for path in repo.path.rglob("*") if path.is_file() and ".git" not in path.parts)
    return {path.relative_to(repo.path).as_posix(): path.read_bytes() for path in paths}


def track(repo, *args):
    repo.git("add", "-A")
    repo.git("commit", "-q", "-m", "Track")
    return repo.flopwatch("track", *args).stdout


@pytest.mark.long
def test_the_example_runs_at_once_in_a_package(empty):
    empty.write("pyproject.toml", '[project]\nname = "mine"\nversion = "1"\n')
    empty.write("mine/__init__.py", "")
    empty.write("benchmarks/script.py", "raise SystemExit('not for asv')")
    empty.write(".gitignore", "__pycache__/\n")
    before = contents(empty)
    empty.flopwatch("init")
    assert before.items() <= contents(empty).items()
    assert "4 measured, 0 skipped, 0 failed" in track(empty)
    assert empty.git("status", "--porcelain") == ""


@pytest.mark.long
def test_the_page_on_your_own_kernel(empty):
    require_device("opencl")
    example, page = ROOT / "examples/own-kernel", (ROOT / "docs/own-kernel.md").read_text()
    init(None, builtin=False)
    (empty.path / "benchmarks/flopwatch_example.py").unlink()
    for name in ("hypot.py", "benchmarks/lengths.py"):
        assert (example / name).read_text() in page
        shutil.copy(example / name, empty.path / name)
    pins = (ROOT / "benchmarks/requirements.txt").read_text().split()
    with (empty.path / "benchmarks/requirements.txt").open("a") as file:
        print(*(pin for pin in pins if pin.startswith("pyopencl==")), file=file)
    assert "4 measured, 0 skipped, 0 failed" in track(empty)


def test_a_project_with_asv_in_a_folder_keeps_its_settings_and_gains_the_example(empty):
    text = """// ours
    {"version": 1, "project": "p", "repo": "..", "branches": ["HEAD"], // "plugins": ["no"]
     "environment_type": "virtualenv", "build_command": [], "install_command": [],
     "uninstall_command": []}"""
    empty.write('a "bench" #é/asv.conf.json', text)
    empty.write('a "bench" #é/benchmarks/__init__.py', "def track_one():\n    return 1\n")
    conf = empty.path / 'a "bench" #é/asv.conf.json'
    conf.chmod(0o600)
    before = json5.loads(text)
    init(None, builtin=False)
    assert before.items() <= json5.loads(conf.read_text()).items() and "// ours" in conf.read_text()
    assert stat.S_IMODE(conf.stat().st_mode) == 0o600
    workflow = yaml.safe_load(contents(empty)[".github/workflows/flopwatch-runner.yml"])
    assert workflow["defaults"]["run"]["working-directory"] == conf.parent.name
    once = contents(empty)
    init(None, builtin=False)
    assert contents(empty) == once
    empty.write(".gitignore", "__pycache__/\n")
    assert "5 measured, 0 skipped, 0 failed" in track(empty)
    assert empty.git("status", "--porcelain") == ""


@pytest.mark.parametrize(("pythons", "plugin"), [(["3.10"], True), (["3.9", "3.10"], False)])
def test_old_pythons_get_all_that_can_work(empty, pythons, plugin):
    empty.write("asv.conf.json", json.dumps({"version": 1, "repo": ".", "pythons": pythons}))
    said = as_text(init(None, builtin=False))
    written = contents(empty)
    assert (PLUGIN.encode() in written["asv.conf.json"]) == plugin and pythons[0] in said
    assert all(name.startswith((".github/", "asv.conf")) for name in written)
    assert written[".github/actions/flopwatch/python-version"].split()[0] == b"3.10"


def test_workflows_of_an_earlier_edition_are_named_with_the_way_to_renew_them(empty):
    assert "GitHub's own runners" in as_text(init(None, builtin=False))
    fresh = contents(empty)
    runner, track = (f".github/workflows/flopwatch-{name}.yml" for name in ("runner", "track"))
    empty.write(runner, "name: flopwatch runner\n")
    empty.write(track, f"{fresh[track].decode()}# my own edit\n")
    command = init(None, builtin=False)[-1].split("`")[-2]
    assert runner in command and track not in command
    path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
    subprocess.run(command, shell=True, check=True, env={**os.environ, "PATH": path})
    assert contents(empty)[runner] == fresh[runner]


def test_asvs_template_in_a_virtual_environment_is_not_the_projects_configuration(empty):
    template = "venv/lib/python3.11/site-packages/asv/template/asv.conf.json"
    empty.write(template, '{"version": 1, "repo": "."}')
    before = contents(empty)
    init(None, builtin=False)
    assert before.items() <= contents(empty).items() and "asv.conf.json" in contents(empty)


@pytest.mark.parametrize(
    "text",
    [
        '{"a": 1}',
        '// {\r\n{\r\n\t"plugins": [], /* "plugins": [ */\r\n\t"a": "http://x/*"\r\n}\r\n',
        "{ // first\n  m: {plugins: [1]}, b: 'plugins', 'plugins': [ // why\n 'x', ],\n}",
        '{"a": "\\"plugins\\": [", plugins /* : */ : [/* none */]}',
    ],
)
def test_editing_only_inserts(text):
    edited, before = with_plugin(text, {"k": {"é": 1}}), json5.loads(text)
    assert json5.loads(edited) == {
        **before,
        "plugins": [PLUGIN, *before.get("plugins", [])],
        "k": {"é": 1},
    }
    rest = iter(edited)
    assert all(character in rest for character in text)


def test_the_workflows_are_this_repositorys_and_nothing_is_overwritten(empty):
    empty.write(".github/workflows/flopwatch-track.yml", "mine")
    empty.git("remote", "add", "origin", "https://me:secret@example.com/me/mine.git")
    init(None, builtin=True)
    written = contents(empty)
    assert written[".github/workflows/flopwatch-track.yml"] == b"mine"
    for name in (".github/workflows/flopwatch-runner.yml", "src/flopwatch_ops/kernels/matmul.cl"):
        assert written[name] == (ROOT / name).read_bytes()
    assert not any("src/flopwatch/" in name or "test.yml" in name for name in written)
    assert json.loads(written["asv.conf.json"])["project_url"] == "https://example.com/me/mine"

    empty.write("src/flopwatch_ops/numpy.py", "edited")
    edited = contents(empty)
    init(None, builtin=True)
    assert contents(empty) == edited


@pytest.mark.parametrize(
    ("files", "builtin", "words"),
    [
        ({"asv.conf.json": "{"}, False, "asv.conf.json"),
        ({"asv.conf.json": "null"}, False, "asv.conf.json"),
        ({"asv.conf.json": '{version: 1, repo: ".", plugins: null}'}, False, "array.*plugins"),
        ({"asv.conf.json": '{version: 1, repo: ".", pythons: ["3.9"]}'}, False, "3.10"),
        ({"asv.conf.json": '{version: 1, repo: "."}'}, True, "of its own"),
        ({"a/asv.conf.json": "", "b/asv.conf.json": ""}, False, "--config"),
        ({"${{ x }}/asv.conf.json": '{version: 1, repo: ".."}'}, False, "expression"),
        ({"benchmarks/matmul.py": "mine"}, True, "in the way"),
        ({"pyproject.toml": "["}, False, "pyproject.toml"),
    ],
)
def test_a_refusal_names_the_cause_and_writes_nothing(empty, files, builtin, words):
    for name, text in files.items():
        empty.write(name, text)
    with pytest.raises(UserError, match=words):
        init(None, builtin=builtin)
    assert contents(empty).keys() == files.keys()


def test_it_needs_a_git_repository(empty):
    shutil.rmtree(empty.path / ".git")
    with pytest.raises(UserError, match="git init"):
        init(None, builtin=False)


def test_runners_get_flopwatch_from_where_this_copy_came_from(empty):
    def line(**record):
        return requirement(json.dumps(record))

    vcs = {"commit_id": "abc"}
    for url in ("https://me:secret@example.com/f.git", "ssh://git@example.com:22/f.git"):
        assert line(url=url, vcs_info=vcs) == "flopwatch @ git+https://example.com/f.git@abc"
    wheel = line(url="https://example.com/f.whl", archive_info={"hashes": {"sha256": "0"}})
    assert wheel == "flopwatch @ https://example.com/f.whl#sha256=0"
    assert requirement(None) is line(url="file:///f.whl") is line(url=empty.path.as_uri()) is None

    empty.git("commit", "-q", "--allow-empty", "-m", "first")
    empty.git("remote", "add", "origin", "git@example.com:f.git")
    head = empty.git("rev-parse", "HEAD")
    assert line(url=empty.path.as_uri()) == f"flopwatch @ git+https://example.com/f.git@{head}"


@pytest.mark.parametrize("declared", [True, False])
def test_the_pins_and_the_example_follow_the_project(empty, declared):
    torch = require_device("torch-cpu").info.libraries["torch"].partition("+")[0]
    needs = ["Torch>=2", "rich<1", "absent[x]==1.2", "msgspec; os_name == 'posix'"] * declared
    empty.write("pyproject.toml", f"[project]\nname = 'mine'\ndependencies = {json.dumps(needs)}")
    empty.write("src/mine/__init__.py", "import torch.nn\n")
    init(None, builtin=False)
    pins = usable_lines((empty.path / "benchmarks/requirements.txt").read_text(), None)
    msgspec = f'msgspec=={version("msgspec")}; os_name == "posix"'
    theirs = [f"Torch=={torch}", "rich<1", "absent[x]==1.2", msgspec]
    assert pins == [f"numpy=={version('numpy')}", *(theirs if declared else [f"torch=={torch}"])]
    assert '"torch-cpu"' in (empty.path / "benchmarks/flopwatch_example.py").read_text()
