"""Pinned libraries from a folder of made-up wheels, in a real environment."""

import json
import subprocess
import sys
import zipfile
from types import SimpleNamespace

import pytest
from asv import util

from flopwatch.core.errors import Skip
from flopwatch.devices.opening import load
from flopwatch.project.discovery import libraries_of
from flopwatch.project.pins import install_pins
from flopwatch.project.sharing import share_files


def make_wheel(folder, name, version, tag="py3-none-any"):
    info = f"{name}-{version}.dist-info"
    files = {
        f"{name}/__init__.py": f"VERSION = '{version}'",
        f"{info}/METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n",
        f"{info}/WHEEL": f"Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: {tag}\n",
    }
    with zipfile.ZipFile(folder / f"{name}-{version}-{tag}.whl", "w") as wheel:
        for path, text in {**files, f"{info}/RECORD": "".join(f"{n},,\n" for n in files)}.items():
            wheel.writestr(path, text)


@pytest.fixture
def pinned(tmp_path, monkeypatch):
    """Returns an environment by its name, brought to the given pins."""
    monkeypatch.delenv("UV_TORCH_BACKEND", raising=False)
    monkeypatch.setenv("PIP_COMPILE", "true")
    for wheel in (("plain", 1), ("plain", 2), ("fussy", 1), ("fussy", 2, "cp27-none-win32")):
        make_wheel(tmp_path, *wheel)

    def pinned(name, *lines):
        path = tmp_path / "env" / name
        if not path.exists():
            subprocess.run([sys.executable, "-m", "virtualenv", "-q", path], check=True)
        env = SimpleNamespace(_path=str(path), _project="p", python="3.x", build_env_vars={})
        env.run = lambda args, **options: util.check_output(
            [f"{path}/bin/python", *args], **options
        )
        pins = tmp_path / "pins.txt"
        pins.write_text("\n".join(["--no-index", f"--find-links {tmp_path}", *lines]))
        install_pins(env, pins, 600)
        return env

    return pinned


def test_a_pin_with_no_wheel_here_is_left_out_and_a_wrong_one_is_not(pinned, monkeypatch):
    pinned("a", "fussy==1")
    env = pinned("a", "plain==1", "fussy==2")
    libraries = libraries_of(env)
    assert libraries["plain"] == "1" and "fussy" not in libraries
    monkeypatch.setattr(sys, "prefix", env._path)
    with pytest.raises(Skip, match=r"fussy==2 has no wheel for Python 3\.x on "):
        load("fussy")
    with pytest.raises(util.ProcessError):
        pinned("a", "fussy==3")


def test_environments_share_files_and_an_upgrade_stays_in_its_own(pinned, tmp_path):
    def version(env):
        return json.loads(env.run(["-c", "import plain; print(plain.VERSION)"]))

    first, second = pinned("a", "plain==1"), pinned("b", "plain==1")
    share_files(tmp_path / "env/b", ())
    assert version(first) == version(second) == 1
    files = [path for path in tmp_path.glob("env/b/lib/*/*/plain/**/*") if path.is_file()]
    assert [path.stat().st_nlink for path in files] == [2, 2]
    assert (version(pinned("b", "plain==2")), version(first)) == (2, 1)
