"""`flopwatch compare` spends its time where the change is, and says why."""

import json
import os
import signal
import subprocess
import sysconfig

import pytest

PACKAGE = {
    "pkg/__init__.py": "",
    "pkg/constant.py": "LIMIT = 1\ndef get():\n    return LIMIT",
    "pkg/slots.py": """
        import sys
        class Point:
            __slots__ = ("a",)
        def size():
            return sys.getsizeof(Point())
    """,
    "pkg/files.py": """
        import pathlib
        def length(name):
            return len((pathlib.Path(__file__).parent / name).read_text())
    """,
    "pkg/table.txt": "1",
    "pkg/kernel.cl": "1",
    "pkg/child.py": "print(1)",
    "pkg/hidden.py": "STEP = 1",
    "pkg/calm.py": "def one():\n    return 1",
    "pkg/reader.py": "from . import hidden\ndef step():\n    return vars(hidden)['PETS'[::-1]]",
    "pkg/util.py": """
        def prepare(items: list):
            "Get ready."
            return items
        def total(items):
            return sum(prepare(items))
    """,
    "install.py": """
        import shutil, sysconfig
        target = sysconfig.get_path("purelib") + "/pkg"
        shutil.rmtree(target, ignore_errors=True)
        shutil.copytree("pkg", target)
    """,
    "benchmarks/arrays.py": """
        import os, subprocess, sys
        from pkg import calm, constant, files, reader, slots, util
        ITEMS = list(range(2000))
        def track_constant(): return constant.get()
        def track_slots(): return slots.size()
        def track_data(): return files.length("table.txt")
        def track_kernel(): return files.length("kernel.cl")
        def track_child(): return int(subprocess.check_output([sys.executable, "-m", "pkg.child"]))
        def track_unseen(): return reader.step()
        def track_alone():
            print(sys.gettrace() is not None, file=open(os.environ["NOTES"], "a"))
            return calm.one()
        def time_total(): util.total(ITEMS)
    """,
}
NATIVE = """
#include <Python.h>
static struct PyModuleDef module = {PyModuleDef_HEAD_INIT, "native"};
PyMODINIT_FUNC PyInit_native(void) {
    PyObject *made = PyModule_Create(&module);
    PyModule_AddIntConstant(made, "COST", VALUE);
    return made;
}
"""


@pytest.fixture
def package(repo, tmp_path, monkeypatch):
    monkeypatch.setenv("NOTES", str(tmp_path / "notes"))
    repo.configure(env_dir=str(tmp_path / "env"), flopwatch={})
    for name, text in PACKAGE.items():
        repo.write(name, text)
    repo.commit()
    return repo


def edit(repo, name, old, new):
    repo.write(name, (repo.path / name).read_text().replace(old, new))


def found(cases):
    return {name.partition("_")[2]: case["verdict"] for name, case in cases.items()}


def test_a_slowdown_is_found_however_it_comes_and_its_line_is_named(package, verdicts, tmp_path):
    edit(package, "pkg/util.py", "Get ready.", "Ready.")
    edit(package, "pkg/util.py", ": list", ": list[int]")
    package.write("README.md", "words")
    cases, report = verdicts("HEAD", status=0)
    assert set(found(cases).values()) == {"untouched"} and report["identical"]
    assert not (tmp_path / "notes").exists()

    edit(package, "pkg/slots.py", '"a",', '*"abcdefgh",')
    edit(package, "pkg/util.py", "return items", "return sorted(items, key=str)")
    for name in ("constant.py", "table.txt", "kernel.cl", "hidden.py"):
        edit(package, f"pkg/{name}", "1", "22")
    edit(package, "pkg/child.py", "1", "2")
    cases, report = verdicts("HEAD", status=1)
    assert found(cases) == dict.fromkeys(found(cases), "slower") | {"alone": "untouched"}
    assert report["screened"] == 1
    first = cases["arrays.time_total"]["why"][0]
    assert (first["file"], first["line"], first["function"]) == ("pkg/util.py", 4, "prepare")
    assert first["in_diff"] and first["after"] > first["before"]

    (tmp_path / "notes").unlink()
    edit(package, "pkg/util.py", "key=str", "key=repr")
    done = package.flopwatch("compare", "HEAD", "-b", "total|alone", status=1)
    assert "pkg/util.py:4 in prepare (in this diff)" in done.stdout
    assert done.stderr.count("Building") == 1 and "slower" in done.stderr
    assert set((tmp_path / "notes").read_text().split()) == {"False"}  # screened, and not traced


@pytest.mark.long
def test_an_extension_module_or_a_library_touches_every_case(package, verdicts):
    def build(value):
        package.write("native.c", NATIVE.replace("VALUE", str(value)))
        include = sysconfig.get_path("include")
        command = "cc", "-shared", "-fPIC", f"-I{include}", "native.c", "-o", "pkg/native.so"
        flags = ["-undefined", "dynamic_lookup"] * (os.uname().sysname == "Darwin")
        subprocess.run([*command, *flags], cwd=package.path, check=True)

    suite = """
        import six, pkg.native
        def track_native(): return pkg.native.COST
        def track_library(): return int(six.__version__.split(".")[1])
    """
    package.write("benchmarks/arrays.py", suite)
    package.configure(flopwatch={"requirements": "pins.txt"})
    package.write("pins.txt", "six==1.15.0")
    build(1)
    package.commit()
    build(2)
    assert found(verdicts("HEAD", status=1)[0]) == {"native": "slower", "library": "same"}
    package.commit()
    package.write("pins.txt", "six==1.16.0")
    assert found(verdicts("HEAD", status=1)[0]) == {"native": "same", "library": "slower"}


def test_an_interrupt_gives_the_verdicts_so_far(repo):
    suite = """
        import random, tiny
        def track_quick(): return tiny.TURNS
        def track_stubborn(): return random.lognormvariate(0, 3) * bool(tiny.TURNS)
    """
    repo.write("benchmarks/arrays.py", suite)
    repo.commit()
    repo.set(TURNS=2)
    with repo.start("flopwatch", "compare", "HEAD") as run:
        assert "slower 2x: arrays.track_quick\n" in run.stderr
        run.send_signal(signal.SIGINT)
        report = run.communicate()[0]
    assert run.returncode == 130
    assert report.startswith("Interrupted: 1 slower, 1 inconclusive")


def test_profiles_are_written_for_speedscope(repo, tmp_path):
    repo.set(TURNS=30)
    args = "-b", r"add\('numpy.* 1000", "--threshold=50%", "--profile", str(tmp_path / "out")
    assert "tiny.py:11 in add" in repo.flopwatch("compare", "HEAD", *args, status=1).stdout
    totals = []
    for path in sorted((tmp_path / "out").iterdir()):
        content = json.loads(path.read_text())
        (profile,), frames = content["profiles"], content["shared"]["frames"]
        assert len(profile["samples"]) == len(profile["weights"])
        assert "tiny.py" in {frames[i]["file"] for stack in profile["samples"] for i in stack}
        assert str(tmp_path.parent) not in path.read_text()
        totals.append(profile["endValue"])
    assert len(totals) == 2 and totals[0] < totals[1]
