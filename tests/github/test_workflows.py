"""The workflows' steps in order, against a bare remote whose default branch is `trunk`."""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from support.fleet import BRANCH
from support.github import REPOSITORY, SITE
from support.processes import wait_for
from support.workflows import Actions, evaluate, fill, load, shell

from flopwatch.core.git import git
from flopwatch.store import log


@pytest.fixture
def actions(repo, github, tmp_path):
    repo.configure(branches=["trunk"])
    repo.write(
        "benchmarks/arrays.py",
        """
        import tiny

        def track_turns():
            assert not tiny.OFFSET
            return 1000 * tiny.TURNS
        """,
    )
    repo.commit()
    remote = tmp_path / "remote.git"
    git(tmp_path, "clone", "-q", "--bare", str(repo.path), str(remote))
    repo.git("remote", "add", "origin", str(remote))
    return Actions(tmp_path, remote, down=["unplugged"])


def results(jobs):
    return {name: job.result for name, job in jobs.items()}


def entries(actions, commit):
    names = git(actions.remote, "ls-tree", "-r", "--name-only", BRANCH).splitlines()
    parts = [name for name in names if f"/{commit[:8]}-" in name and name.endswith(".jsonl")]
    texts = [git(actions.remote, "show", f"{BRANCH}:{name}") for name in parts]
    lines = "\n".join(texts).encode().splitlines()
    return [log.parse_line(line, log.DECODER) for line in lines]


def test_pushes_and_nights_give_results_a_site_and_one_issue(repo, github, actions):
    fine = dict.fromkeys(["measure", "push", "pages", "site", "issues"], "success")
    assert not actions.trigger("track", "push", ref="refs/heads/feature")
    actions.variables["FLOPWATCH_RUNNERS"] = '["gpu"]'
    jobs = actions.trigger("track", "push")["gpu"]
    assert {j.runner for j in jobs.values() if "write" in j.permissions.values()} == {
        "ubuntu-latest"
    }
    assert "write" not in jobs["measure"].permissions.values()
    assert results(jobs) == fine, [job.log for job in jobs.values()]
    assert (actions.uploaded[0] / "index.html").exists() and not github.issues
    assert f"{SITE}index.html" in (actions.uploaded[0] / "regressions.xml").read_text()

    actions.variables["FLOPWATCH_RUNNERS"] = '["unplugged", "gpu"]'
    repo.commit(), repo.commit()
    slow = repo.commit("<b>Speed up</b> | @team $(exit 1)", TURNS=2)
    head = repo.commit()
    repo.git("push", "-q", "origin", "trunk")
    jobs = actions.trigger("track", "push")["gpu"]
    assert results(jobs) == fine, [job.log for job in jobs.values()]
    (issue,) = github.issues
    assert slow[:8] in issue["title"] and "code, confirmed" in jobs["measure"].summary
    assert "<b>" not in issue["body"] and "@team" not in issue["body"]
    assert f"{SITE}#event?id=" in issue["body"]

    issue["state"] = "closed"
    jobs = actions.trigger("track", "schedule", {"repository": None})["gpu"]
    assert results(jobs) == fine and len(github.issues) == 1
    assert [run.purpose for run in entries(actions, head)] == ["history", "nightly"]
    # The night's site goes live, though its commit was deployed before.
    assert list(github.sites.values()) == [0, 1, 2] and not actions.stock_deployments
    assert git(actions.remote, "rev-parse", BRANCH) in github.sites


def test_a_runner_that_fails_still_shares_and_publishes(repo, github, actions):
    github.pages_status = "deployment_failed"
    broken = repo.commit(OFFSET=1)
    repo.git("push", "-q", "origin", "trunk")
    jobs = actions.trigger("track", "push")["ubuntu-latest"]
    assert list(results(jobs).values()) == ["failure", *["success"] * 4]
    (run,) = entries(actions, broken)
    assert run.cases[0].status == "failed" and run.system.hosted
    assert "deployment_failed" in jobs["site"].log
    assert actions.stock_deployments == actions.uploaded


@pytest.mark.long
def test_a_private_repositorys_site_is_an_artifact_until_its_owner_asks(github, actions):
    github.visibility = "private"
    jobs = actions.trigger("track", "push")["ubuntu-latest"]
    assert list(results(jobs).values()) == [*["success"] * 3, "skipped", "success"]
    assert not github.sites and not actions.stock_deployments
    assert not any(job.environment for job in jobs.values())
    assert (actions.uploaded[0] / "index.html").exists() and "artifact" in jobs["pages"].summary

    actions.variables["FLOPWATCH_PUBLIC_SITE"] = "true"
    jobs = actions.trigger("track", "push")["ubuntu-latest"]
    assert jobs["pages"].outputs["url"] == SITE and github.sites


@pytest.mark.parametrize(("allowed", "runs"), [("true", True), (None, False)])
def test_githubs_own_action_steps_in_only_where_deploying_was_allowed(allowed, runs):
    step = load(".github/workflows/flopwatch-runner.yml")["jobs"]["site"]["steps"][-1]
    context = {"steps": {"deploy": {"outcome": "failure", "outputs": {"allowed": allowed}}}}
    assert evaluate(step["if"], context) == runs


def test_a_forks_pull_request_gets_one_comment_and_our_runner_only_when_allowed(
    repo, github, actions
):
    def finish(**run):
        own = {"conclusion": "failure", "head_repository": {"id": 2}, "html_url": "https://run"}
        job = actions.trigger("comment", "workflow_run", {"workflow_run": own | run})["comment"]
        assert job.result == "success", job.log

    actions.variables["FLOPWATCH_RUNNERS"] = '["gpu"]'
    base = repo.git("rev-parse", "HEAD")
    repo.git("checkout", "-q", "-b", "fork")
    slow = repo.commit(TURNS=2)
    repo.git("checkout", "-q", "trunk")
    repo.commit("the default branch moves on")
    repo.git("push", "-q", "origin", "trunk", "fork:refs/pull/7/head", "fork:refs/pull/7/merge")
    event = {"pull_request": github.pull(7, slow)}
    job = actions.trigger("compare", "pull_request", event, "refs/pull/7/merge")["compare"]
    assert (job.runner, job.result) == ("ubuntu-latest", "failure"), job.log
    assert "write" not in job.permissions.values()
    assert "1 slower" in job.summary and f"From {base[:8]} to {slow[:8]}" in job.summary
    finish(event="pull_request", head_sha=slow, display_title="Anything")
    assert job.summary in github.comments[0]["body"]

    repo.git("checkout", "-q", "fork")
    mended = repo.commit(TURNS=1)
    repo.git("push", "-q", "origin", "fork:refs/pull/7/head")
    github.pull(7, mended)
    for commit, words in [
        (slow, "not at the allowed"),
        (mended[:8], "40 digits"),
        (mended, "Pass"),
    ]:
        inputs = {"pull": "7", "commit": commit}
        job = actions.trigger("compare", "workflow_dispatch", {"inputs": inputs})["compare"]
        assert job.runner == "gpu" and words in job.log
    title = fill(load(".github/workflows/flopwatch-compare.yml")["run-name"], {"inputs": inputs})
    finish(event="workflow_dispatch", head_sha=base, display_title=title)
    (comment,) = github.comments
    assert "Pass: 1 untouched" in comment["body"] and "on gpu" in comment["body"]


@pytest.mark.parametrize(
    ("source", "runners", "expected"),
    [
        ({"full_name": REPOSITORY}, ["gpu", "other"], "gpu"),
        ({"full_name": REPOSITORY}, None, "ubuntu-latest"),
        ({"full_name": "fork/project"}, ["gpu"], "ubuntu-latest"),
        (None, ["gpu"], "ubuntu-latest"),
    ],
)
def test_where_a_pull_request_runs(source, runners, expected):
    event = {"pull_request": {"head": {"repo": source}}}
    context = {
        "github": {"event_name": "pull_request", "repository": REPOSITORY, "event": event},
        "vars": {"FLOPWATCH_RUNNERS": runners and json.dumps(runners)},
    }
    job = load(".github/workflows/flopwatch-compare.yml")["jobs"]["compare"]
    assert fill(job["runs-on"], context) == expected


def test_a_cancelled_step_ends_flopwatch_and_its_results_are_packed(repo, tmp_path):
    """GitHub runs a step as a script, and signals that one process."""
    steps = load(".github/workflows/flopwatch-runner.yml")["jobs"]["measure"]["steps"]
    scripts = {step.get("name"): step.get("run") for step in steps}
    started = tmp_path / "started"
    repo.write("step.sh", scripts["Measure what is new"])
    repo.write(
        "benchmarks/arrays.py",
        f"""
        import pathlib, time

        def track_first():
            return 1

        def track_second():
            pathlib.Path({str(started)!r}).touch()
            time.sleep(50)
        """,
    )
    repo.git("remote", "add", "origin", str(tmp_path))
    variables = {
        **os.environ,
        "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}",
        "FLOPWATCH_MACHINE": "gpu",
        "RUNNER_TEMP": str(tmp_path),
    }
    with subprocess.Popen(["bash", "-e", "step.sh"], cwd=repo.path, env=variables) as step:
        wait_for(started.exists)
        step.send_signal(signal.SIGINT)
        assert step.wait(30) == 130
    assert shell(scripts["Collect the new results"], repo.path, variables).returncode == 0
    (packed,) = tmp_path.glob("flopwatch-results/gpu/*.jsonl")
    assert [case.value for case in log.read(packed).entries[0].cases] == [1]
