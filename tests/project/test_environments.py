"""Which environments a command gets from a configuration that was written for other machines."""

import json
import os
import sys

import pytest
from asv.config import Config

from flopwatch.core.errors import UserError
from flopwatch.project.environments import environments_of, one_environment

OWN = "{}.{}".format(*sys.version_info)


@pytest.fixture
def conf(tmp_path, monkeypatch):
    """Python 3.97 is a version manager's dead end, 3.98 works, and 3.99 is nowhere."""
    for name, status in (("3.97", 127), ("3.98", 0), ("3.9", 0), (OWN, 127)):
        (tmp_path / f"python{name}").write_text(f"#!/bin/sh\nexit {status}\n")
        (tmp_path / f"python{name}").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.delenv("CONDA_EXE", raising=False)
    monkeypatch.chdir(tmp_path)
    return lambda **keys: Config.from_json({"repo": ".", "environment_type": "virtualenv", **keys})


def test_the_running_python_is_preferred_and_else_one_that_works(conf, capsys):
    others = ["3.9", "3.97", "3.99", "3.98"]
    env = one_environment(conf(pythons=[*others, OWN]), ())
    assert (env.python, env._executable) == (OWN, sys.executable)
    (said,) = capsys.readouterr().err.splitlines()
    assert all(
        w in said for w in ("3.9 is older", "3.97 does not start", "3.99 is not on the path")
    )
    assert one_environment(conf(pythons=others), ()).python == "3.98"
    with pytest.raises(UserError, match=f"3.97 does not start.*-E virtualenv:{OWN}"):
        environments_of(conf(pythons=["3.97"]))


@pytest.mark.parametrize("tool", ["rattler", "uv", "conda"])
def test_a_missing_tool_is_named_once_with_both_mends(conf, tool):
    if tool == "rattler" and "rattler" in sys.modules:
        pytest.skip("it is installed")
    keys = {"environment_type": tool, "pythons": ["3.99", "3.98"], "matrix": {"numpy": []}}
    with pytest.raises(UserError, match=f"need {tool}.* Either .*-E virtualenv:3.98") as error:
        environments_of(conf(**keys))
    assert os.linesep not in str(error.value)
    for spec in ("virtualenv:3.98", "virtualenv", "virtualenv-py3.98-numpy"):
        assert [env.name for env in environments_of(conf(**keys), [spec])] == [
            "virtualenv-py3.98-numpy"
        ]


@pytest.mark.parametrize(
    ("spec", "words"),
    [
        ("virtualenv-py3.98-scipy", "has virtualenv-py3.98"),
        ("nothing:3.98", "Unknown environment type"),
        ("existing", "--base-python"),
    ],
)
def test_a_wrong_choice_is_refused(conf, spec, words):
    with pytest.raises(UserError, match=words):
        environments_of(conf(pythons=["3.98"]), [spec])


def test_a_matrix_that_cannot_be_installed_is_named_in_a_few_lines(repo, monkeypatch):
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    conf = json.loads((repo.path / "asv.conf.json").read_text())
    repo.write("asv.conf.json", json.dumps(conf | {"matrix": {"nothing": ["1.19"]}}))
    lines = repo.flopwatch("compare", "HEAD", status=2).stderr.splitlines()
    assert "matrix" in lines[0] and "No matching distribution" in lines[-1] and len(lines) < 6
