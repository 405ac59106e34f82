"""Run the steps of the real workflow files here, in order, as GitHub would.

Shell steps run as they are written. GitHub's own actions are replaced by what they do to files.
"""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

import yaml
from support.github import REPOSITORY, SITE

from flopwatch.core.git import git

ROOT = Path(__file__).parents[2]
_WORD = re.compile(r"'[^']*'|&&|\|\||!(?!=)|[A-Za-z_][\w.-]*\(?")


def load(name):
    return yaml.safe_load((ROOT / name).read_text())


def action_step(name):
    steps = load(".github/actions/flopwatch/action.yml")["runs"]["steps"]
    return next(step for step in steps if step.get("name") == name)


def evaluate(expression, context):
    def look_up(path):
        value = context
        for key in path.split("."):
            value = value.get(key) if isinstance(value, dict) else None
        return value

    def translate(found):
        word = found[0]
        as_it_is = word.startswith("'") or word.endswith("(")
        operators = {"&&": " and ", "||": " or ", "!": " not "}
        return word if as_it_is else operators.get(word, f"look_up({word!r})")

    functions = {
        "look_up": look_up,
        "format": str.format,
        "fromJSON": json.loads,
        "always": lambda: True,
        "cancelled": lambda: False,
    }
    return eval(f"({_WORD.sub(translate, expression)})", functions)


def fill(value, context):
    if whole := re.fullmatch(r"\$\{\{([^\0]*)}}", str(value)):
        return evaluate(whole[1], context)
    return re.sub(r"\$\{\{(.*?)}}", lambda found: str(evaluate(found[1], context)), str(value))


def runs(part, context, failed):
    condition = part.get("if", "1").removeprefix("${{").removesuffix("}}")
    heeds_failure = not re.search(r"(always|cancelled)\(", condition)
    return not (failed and heeds_failure) and evaluate(condition, context)


@dataclass
class Job:
    runner: str
    permissions: dict
    temp: Path
    result: str = "success"
    log: str = ""
    outputs: dict = field(default_factory=dict)
    environment: str | None = None

    @property
    def summary(self):
        return (self.temp / "summary").read_text()


class Actions:
    """Each job gets a fresh clone. A runner in `down` never takes its job."""

    def __init__(self, root, remote, down=()):
        self.root, self.remote, self.down = root, remote, down
        self.variables = {}
        self.uploaded, self.stock_deployments = [], []

    def trigger(self, name, event_name, event=(), ref="refs/heads/trunk"):
        event = {"repository": {"default_branch": "trunk"}, **dict(event)}
        github = {"event_name": event_name, "event": event, "ref": ref, "repository": REPOSITORY}
        context = {"github": github, "vars": self.variables, "inputs": event.get("inputs")}
        workflow = load(f".github/workflows/flopwatch-{name}.yml")
        assert event_name in workflow[True]  # YAML reads the key `on` as true
        return self._workflow(workflow, context)

    def _workflow(self, workflow, context, allowed=None):
        done = {}
        for name, job in workflow["jobs"].items():
            needs = job.get("needs", [])
            needs = [needs] if isinstance(needs, str) else needs
            if any(need not in done for need in needs):
                continue
            here = {**context, "needs": {need: vars(done[need]) for need in needs}}
            if not runs(job, here, any(done[need].result != "success" for need in needs)):
                if needs:
                    done[name] = Job("", {}, self.root, "skipped")
                continue
            if "uses" in job:
                for runner in fill(job["strategy"]["matrix"]["runner"], here):
                    given = {**here, "matrix": {"runner": runner}}
                    inputs = {key: fill(value, given) for key, value in job["with"].items()}
                    called = {**here, "inputs": inputs}
                    done[runner] = self._workflow(load(job["uses"]), called, job["permissions"])
            elif (runner := fill(job["runs-on"], here)) not in self.down:
                assert allowed is None or job["permissions"].keys() <= allowed.keys()
                done[name] = self._job(job, runner, here)
        return done

    def _job(self, job, runner, context):
        temp = Path(tempfile.mkdtemp(dir=self.root))
        state, steps, token = (
            Job(runner, job["permissions"], temp),
            {},
            json.dumps(job["permissions"]),
        )
        state.environment = job.get("environment", {}).get("name")
        github = {**context["github"], "token": token, "run_attempt": 1}
        kind = "github-hosted" if runner == "ubuntu-latest" else "self-hosted"
        about = {"temp": str(temp), "environment": kind}
        context = {**context, "github": github, "steps": steps, "runner": about}
        (temp / "event.json").write_text(json.dumps(github["event"]))
        variables = {
            **{name: value for name, value in os.environ.items() if name != "GITHUB_TOKEN"},
            "RUNNER_TEMP": str(temp),
            "RUNNER_NAME": runner,
            "RUNNER_ENVIRONMENT": kind,
            "GITHUB_EVENT_PATH": str(temp / "event.json"),
            "GITHUB_STEP_SUMMARY": str(temp / "summary"),
            "GITHUB_OUTPUT": str(temp / "outputs"),
            "ACTIONS_ID_TOKEN_REQUEST_TOKEN": token,
        }
        for step in job["steps"]:
            if not runs(step, context, state.result == "failure"):
                continue
            given = {**job.get("env", {}), **step.get("env", {}), **step.get("with", {})}
            given = {key: fill(value, context) or "" for key, value in given.items()}
            status, outputs = 0, {}
            if "run" in step:
                (temp / "outputs").write_text("")
                done = shell(step["run"], temp / "work", {**variables, **given})
                status, state.log = done.returncode, state.log + done.stdout
                outputs = dict(re.findall("(.+?)=(.*)", (temp / "outputs").read_text()))
            else:
                outputs = self._action(step["uses"].split("@")[0], given, state, variables, github)
            outcome = "failure" if status else "success"
            steps[step.get("id")] = {"outcome": outcome, "outputs": outputs}
            if status and not step.get("continue-on-error"):
                state.result = outcome
        state.outputs = {key: fill(value, context) for key, value in job.get("outputs", {}).items()}
        return state

    def _action(self, name, given, state, variables, github):
        artifacts, work = self.root / "artifacts", state.temp / "work"
        if name == "actions/checkout":
            depth = [] if given.get("fetch-depth") == "0" else ["--depth=1"]
            git(state.temp, "init", "-q", "work")
            git(work, "remote", "add", "origin", self.remote.as_uri())
            git(work, "fetch", "-q", *depth, "origin", f"{github['ref']}:refs/taken")
            git(work, "fetch", "-q", *depth, "origin")
            git(work, "checkout", "-q", "--detach", "refs/taken")
            if state.permissions["contents"] != "write":
                git(work, "config", "remote.origin.receivepack", "false")
        elif name == "./.github/actions/flopwatch":  # tests/installed runs its steps
            variables["PATH"] = f"{Path(sys.executable).parent}:{variables['PATH']}"
        elif name in ("actions/upload-artifact", "actions/upload-pages-artifact"):
            source, target = Path(given["path"]), artifacts / given["name"]
            shutil.rmtree(target, ignore_errors=True)
            if source.exists():
                shutil.copytree(source if source.is_dir() else source.parent, target)
            if not given["name"].startswith("results-"):
                self.uploaded.append(target)
            return {"artifact_id": str(len(self.uploaded) - 1)}
        elif name == "actions/download-artifact":
            for found in artifacts.glob(given["pattern"]):
                shutil.copytree(found, given["path"])
        else:
            assert name == "actions/deploy-pages" and state.permissions["pages"] == "write"
            self.stock_deployments.append(artifacts / given["artifact_name"])
            return {"page_url": SITE}
        return {}


def shell(script, folder, variables):
    return subprocess.run(
        ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", script],
        cwd=folder,
        env=variables,
        text=True,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
    )
