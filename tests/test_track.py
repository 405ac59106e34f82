import os

import pytest
from support.repo import ADD, Repo


def test_head_first_then_what_is_new_then_nothing(repo):
    second = repo.commit()
    done = repo.flopwatch("track")
    assert repo.measured() == {second}
    assert "3 measured, 3 skipped, 0 failed" in done.stdout and "absent:Device" in done.stdout
    assert (repo.path / ".asv/html/index.html").as_uri() in done.stdout

    third, fourth = repo.commit(), repo.commit()
    repo.git("checkout", "-q", "--detach")
    assert "1 older commit" in repo.flopwatch("track", "--time-limit", "0").stdout
    assert repo.measured() == {second, fourth}
    repo.flopwatch("track")
    assert repo.measured() == {second, third, fourth}
    assert "Nothing new" in repo.flopwatch("track").stdout

    repo.flopwatch("track", env={**os.environ, "FLOPWATCH_MACHINE": "other"})
    assert repo.measured("other") == {fourth}


def test_a_quick_or_filtered_run_does_not_complete_a_commit(repo):
    repo.asv("run", "--quick")
    pasted = f"{ADD}('numpy', 'float32', 10)"
    assert "1 measured" in repo.flopwatch("track", "-b", pasted).stdout
    assert "Nothing new" in repo.flopwatch("track", "-b", pasted).stdout
    assert "3 measured" in repo.flopwatch("track").stdout


def test_a_nightly_rerun_goes_to_the_log_alone(repo):
    repo.flopwatch("track", "--nightly")
    stored = repo.file(repo.first).read_bytes()
    assert "new series" not in repo.flopwatch("track", "--nightly").stderr
    assert repo.file(repo.first).read_bytes() == stored
    assert [run.purpose for run in repo.entries(repo.first)] == ["history", "nightly"]


def test_another_python_is_said_to_start_new_series(repo):
    repo.flopwatch("track")
    stored = repo.file(repo.first)
    for log in stored.parent.glob("*.jsonl"):
        log.unlink()
    stored.rename(stored.with_name(f"{repo.first[:8]}-virtualenv-py3.11.json"))
    assert "those of virtualenv-py3.11 end" in repo.flopwatch("track").stderr


def test_a_failed_download_is_tried_again(repo, tmp_path):
    repo.asv("check")  # makes the environment
    pins = (repo.path / "pins.txt").read_text()
    repo.write("pins.txt", pins + "iniconfig\n")
    commit = repo.commit()
    offline = {**os.environ, "PIP_NO_INDEX": "1", "PIP_FIND_LINKS": str(tmp_path)}
    assert "tried again" in repo.flopwatch("track", status=2, env=offline).stdout
    assert not repo.measured()
    repo.flopwatch("track")
    assert repo.measured() == {commit}


def test_a_broken_commit_is_noted_once_and_the_others_run(repo):
    broken, mended = repo.commit(TURNS="1 +"), repo.commit(TURNS=1)
    assert "SyntaxError" in repo.flopwatch("track", "HEAD~2..", status=1).stdout
    assert repo.measured() == {mended}
    assert "Nothing new" in repo.flopwatch("track").stdout
    assert len(repo.entries(broken)) == 1


def test_a_failed_case_is_listed_with_status_1(repo):
    repo.commit(OFFSET=1)
    assert "wrong result" in repo.flopwatch("track", status=1).stdout


def test_bad_arguments_are_explained(repo):
    for args, words in [
        (["nowhere..HEAD"], "no revision or range"),
        (["-b", "time_("], "regular expression"),
        (["-b", "nothing"], "no case matches"),
    ]:
        error = repo.flopwatch("track", *args, status=2).stderr
        assert words in error and "Traceback" not in error


def test_a_shallow_clone_and_a_new_host_name_are_told_what_to_do(repo, tmp_path):
    repo.commit()
    repo.git("clone", "-q", "--depth=1", repo.path.as_uri(), str(tmp_path / "shallow"))
    shallow = Repo(tmp_path / "shallow")
    shallow.write(".asv/results/yesterday/machine.json", '{"machine": "yesterday", "version": 1}')
    error = shallow.flopwatch("track", "HEAD~..HEAD", status=2).stderr
    assert "git fetch --unshallow" in error and "set FLOPWATCH_MACHINE" in error


@pytest.mark.long
def test_a_mended_configuration_and_a_new_benchmark_are_picked_up(repo):
    repo.configure(install_command=["python instal.py"])
    repo.flopwatch("track", status=2)
    repo.git("checkout", "asv.conf.json")
    assert "3 measured" in repo.flopwatch("track").stdout

    repo.write("benchmarks/more.py", "def track_more():\n    return 1 / 0")
    repo.flopwatch("track", "-b", "more", status=1)
    repo.write("benchmarks/more.py", "def track_more():\n    return 1")
    assert "1 measured" in repo.flopwatch("track", "HEAD", "-b", "more").stdout
    repo.asv("rm", "-y", "benchmark=more.*")
    assert "1 measured" in repo.flopwatch("track", "-b", "more").stdout


def test_a_quick_look_at_an_old_commit_starts_no_backlog(repo):
    repo.commit()
    head = repo.commit()
    repo.asv("run", f"{repo.first}^!", "--quick")
    repo.flopwatch("track")
    assert repo.measured() == {repo.first, head}
