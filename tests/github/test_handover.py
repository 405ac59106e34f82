"""From a runner's folder to the results branch, by way of a job that takes the files as data."""

import json

from support.workflows import action_step, shell

from flopwatch.commands.github.handover import pack, push
from flopwatch.project.config import load_project


def project_of(runner):
    return load_project(runner.root / "asv.conf.json")


def test_only_new_files_travel_and_they_merge_with_what_came_meanwhile(fleet, tmp_path):
    runner, rival = fleet.runner(), fleet.runner()
    runner.file(0, {"time_a": 1.0})
    runner.sync()
    runner.sync()
    runner.run(1, {"time_a": 2.0})
    rival.run(1, {"time_b": 3.0})
    rival.sync()
    assert pack(project_of(runner), "one", tmp_path / "artifact") == 1
    outcome = push(project_of(fleet.runner("--depth=1")), "one", tmp_path / "artifact")
    assert len(outcome.sent) == len(outcome.received) == 1 and not outcome.problems
    assert fleet.fresh().values() == {"time_a": [1.0, 2.0], "time_b": [3.0]}


def test_what_is_not_this_runners_result_stays_off_the_branch(fleet, tmp_path):
    runner = fleet.runner()
    runner.file(0, {"time_a": 1.0})
    runner.file(1, {"time_a": 2.0}, machine="two")
    runner.file(2, {"time_a": 3.0}, machine="two", name="one/forged-env.json")
    (runner.path / "one/forged.jsonl").write_text(json.dumps({"kind": "removal", "machine": "two"}))
    (runner.path / "one/run.sh").write_text("exit 1")
    (tmp_path / "secret.json").write_text("{}")
    (runner.path / "one/machine.json").symlink_to(tmp_path / "secret.json")
    outcome = push(project_of(fleet.runner()), "one", runner.path)
    assert len(outcome.sent) == 1 and len(outcome.problems) == 5
    assert fleet.fresh().values() == {"time_a": [1.0]}


def test_a_runner_of_ones_own_keeps_its_data_out_of_the_workspace(tmp_path):
    variables = {
        "PATH": "/usr/bin:/bin",
        "RUNNER_ENVIRONMENT": "self-hosted",
        "RUNNER_TOOL_CACHE": "/tools",
        "GITHUB_REPOSITORY_ID": "7",
        "GITHUB_ENV": str(tmp_path / "env"),
    }
    shell(action_step("Suit the runner")["run"], tmp_path, variables)
    assert (tmp_path / "env").read_text() == "FLOPWATCH_DATA_DIR=/tools/flopwatch/7\n"


def test_a_runner_does_not_undo_what_another_changed_in_the_listing(fleet, tmp_path):
    runner, rival = fleet.runner(), fleet.runner()
    runner.listing({"time_a": {"version": "1"}})
    runner.sync()
    runner.sync()
    rival.sync()
    rival.listing({"time_a": {"version": "2"}})
    rival.sync()
    runner.listing({"time_a": {"version": "1"}, "time_b": {}})
    pack(project_of(runner), "one", tmp_path / "artifact")
    push(project_of(fleet.runner()), "one", tmp_path / "artifact")
    listing = json.loads((fleet.fresh().path / "benchmarks.json").read_text())
    assert listing == {"time_a": {"version": "2"}, "time_b": {}, "version": 2}
