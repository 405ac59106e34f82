import json
from pathlib import Path

import pytest
from support.repo import Repo

from flopwatch.core.errors import UserError
from flopwatch.site import build
from flopwatch.site.build import publish_project
from flopwatch.site.freshness import refresh_site


def contents(folder):
    return {str(p.relative_to(folder)): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


@pytest.fixture
def html(stored):
    stored.file(0, {"time_a": 1.0})
    return publish_project(stored.project()).parent


def test_a_new_site_replaces_the_old_and_keeps_what_hosting_needs(stored, html):
    (html / ".git").mkdir()
    kept = {".git/HEAD": b"ref", "CNAME": b"example.org", ".nojekyll": b""}
    for name, data in kept.items():
        (html / name).write_bytes(data)
    before = contents(html)
    publish_project(stored.project())
    assert contents(html) == before
    stored.file(1, {"time_a": 1.0})
    publish_project(stored.project())
    after = contents(html)
    assert kept.items() <= after.items()
    assert after.keys() & before.keys() == {*kept, "index.html", "regressions.xml"}


def test_a_failure_leaves_the_old_site(stored, html, monkeypatch):
    def disk_full(*_):
        raise OSError("no space left")

    before = contents(html)
    monkeypatch.setattr(build, "timeline", disk_full)
    with pytest.raises(OSError, match="no space"):
        publish_project(stored.project())
    for path in stored.path.glob("*/*.json"):
        path.write_text("")
    with pytest.raises(UserError, match="empty"):
        publish_project(stored.project())
    assert contents(html) == before


def test_what_a_killed_build_left_is_cleared(stored, html):
    before = contents(html)
    for name in (".flopwatch-draft", "flopwatch-0123456789ab"):
        (html / name).mkdir()
        (html / name / "data-0.js").write_text("")
    publish_project(stored.project())
    assert contents(html) == before


@pytest.mark.parametrize("name", ["index.html", "guide.md", "vendor/mine.js"])
def test_a_folder_with_the_users_files_is_refused(stored, html, name):
    docs = stored.root / "docs"
    for target in (docs, html):
        (target / name).parent.mkdir(parents=True, exist_ok=True)
        (target / name).write_text("mine")
        before = contents(target)
        with pytest.raises(UserError, match=Path(name).parts[0]):
            publish_project(stored.project(html_dir=target))
        assert contents(target) == before


@pytest.mark.parametrize("name", ["notes.txt", "notes.txt/site"])
def test_a_file_in_the_targets_place_is_refused(stored, html, name):
    (stored.root / "notes.txt").write_text("mine")
    with pytest.raises(UserError, match="a file is in the way"):
        publish_project(stored.project(html_dir=stored.root / name))


def test_a_site_is_refreshed_if_and_only_if_something_changed(stored, capsys):
    stored.use_repository(2)
    first = stored.file(0, {"time_a": 1.0})
    (stored.path / "broken.json").touch()
    keys = {"env_dir": stored.root / "env"}

    def rebuilt():
        before = page.stat().st_ino
        refresh_site(stored.project(**keys))
        assert "broken.json: empty" in capsys.readouterr().err
        return page.stat().st_ino != before

    page = refresh_site(stored.project(**keys))
    for change in (
        lambda: stored.file(1, {"time_a": 1.0}),
        lambda: stored.run(1, {"time_a": 2.0}, machine="other"),
        first.unlink,
        lambda: stored.git("tag", "v1"),
        lambda: stored.git("checkout", "-q", "HEAD~"),
        lambda: keys.update(name="renamed"),
        lambda: next(page.parent.glob("*/data-0.js")).unlink(),
        lambda: publish_project(stored.project(**keys), {stored.commit(1)}),
    ):
        assert not rebuilt()
        change()
        assert rebuilt()


def test_asv_publish_takes_over_from_stock_asv_and_keeps_its_flags(stored):
    stored.use_repository(3)
    listed = {"name": "time_a", "params": [], "param_names": [], "unit": "seconds", "version": "1"}
    stored.listing({"time_a": listed})
    stored.files({"time_a": [1.0, 1.0, 1.0]})
    (stored.path / "one/machine.json").write_text('{"machine": "one", "version": 1}')
    repo = Repo(stored.root)
    conf = {"version": 1, "project": "p", "repo": ".", "branches": ["main"]}
    repo.write("asv.conf.json", json.dumps(conf))
    repo.asv("publish")
    assert (stored.root / "html/graphs").is_dir()

    repo.configure(plugins=[".flopwatch.asv_plugin"])
    assert "Read 3 values" in repo.asv("publish")
    names = sorted(path.name for path in (stored.root / "html").iterdir())
    assert names[1:] == ["index.html", "regressions.xml"]
    assert "Read 1 value" in repo.asv("publish", "HEAD^!", "-o", "part")
    assert "for those commits" in repo.asv("publish", "HEAD..HEAD", status=1)
    assert "Traceback" not in repo.asv("publish", "misspelt..HEAD", status=1)
    assert "no part of an earlier site" in repo.asv("publish", "-o", "results", status=1)
    page = repo.flopwatch("site", "--out", "direct").stdout.strip()
    assert contents(Path(page).parent) == contents(stored.root / "html")
