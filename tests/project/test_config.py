"""Finding asv's configuration, and keeping what a command writes out of `git status`."""

import pytest
from support.repo import Repo

from flopwatch.core.errors import UserError
from flopwatch.project.config import find_config, load_project, project_for
from flopwatch.project.outputs import hide_outputs

CONF = '{"version": 1, "repo": ".."}'


@pytest.fixture
def tree(tmp_path, monkeypatch):
    repo = Repo(tmp_path.resolve() / "tree")
    repo.write("src/deep/module.py", "")
    repo.write("be[n]ch é/asv.conf.json", CONF)
    repo.git("init", "-q")
    repo.git("add", "-A")
    repo.git("commit", "-q", "-m", "first")
    monkeypatch.chdir(repo.path)
    return repo


def test_it_is_found_from_any_folder_of_the_repository(tree, monkeypatch):
    for folder in (".", "src/deep", "be[n]ch é"):
        monkeypatch.chdir(tree.path / folder)
        assert find_config() == tree.path / "be[n]ch é/asv.conf.json"


def test_the_nearest_of_several_wins_and_a_tie_is_refused(tree, monkeypatch, tmp_path):
    tree.write("src/asv.conf.jsonc", CONF)
    with pytest.raises(UserError, match=r"--config: .*src/asv\.conf\.jsonc"):
        find_config()
    assert project_for(None, tmp_path).results_dir == tmp_path
    monkeypatch.chdir("src/deep")
    assert find_config() == tree.path / "src/asv.conf.jsonc"


def test_a_repo_that_is_a_subfolder_is_refused_with_its_mend(tree):
    tree.write("be[n]ch é/asv.conf.json", '{"version": 1, "repo": "."}')
    for command in (["init"], ["compare", "HEAD"]):
        said = tree.flopwatch(*command, status=2).stderr
        assert '"repo" in be[n]ch é/asv.conf.json' in said and 'set it to ".."' in said


def test_one_outside_the_repository_is_not_taken(tree):
    (tree.path / "be[n]ch é/asv.conf.json").rename(tree.path.parent / "asv.conf.json")
    assert find_config() is None


def test_a_runner_keeps_its_data_outside_the_checkout(tree, monkeypatch, tmp_path):
    monkeypatch.setenv("FLOPWATCH_DATA_DIR", str(tmp_path))
    project = load_project()
    assert (project.env_dir, project.results_dir) == (tmp_path / "env", tmp_path / "results")


def test_outputs_are_hidden_until_their_owner_commits_them(tree):
    def written(name):
        project = load_project()
        hide_outputs(project, project.env_dir, project.html_dir, project.results_dir)
        for folder in ("env", "html", "results"):
            tree.write(f"be[n]ch é/{folder}/{name}", "")
        return [
            name.split("/")[1]
            for name in tree.git("ls-files", "-zo", "--exclude-standard").split("\0")[:-1]
        ]

    tree.write(".git/info/exclude", "mine")
    assert written("one") == written("two") == []
    tree.git("add", "-f", ":(literal)be[n]ch é/results")
    assert written("three") == ["results"]
    assert (tree.path / ".git/info/exclude").read_text().startswith("mine\n")
