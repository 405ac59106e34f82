from support.history import START


def order(history):
    return [commit.hash for commit in history.timeline.commits]


def test_without_a_repository_the_order_is_by_date(stored):
    stored.files({"time_a": [1.0, 2.0, 3.0]})
    assert order(stored.read()) == [stored.commit(number) for number in range(3)]


def test_the_repository_gives_order_subjects_and_tags(stored):
    stored.use_repository(4, subject="it's <b>{}</b> \u2028 é")
    stored.git("tag", "v1", stored.commit(1))
    stored.git("tag", "-a", "-m", "note", "v2", stored.commit(2))
    for number in (0, 2, 3):
        stored.file(number, {"time_a": 1.0}, date=START - number)
    history = stored.read()
    assert order(history) == [stored.commit(number) for number in (0, 2, 3)]
    assert history.timeline.commits[1].subject == "it's <b>2</b> \u2028 é"
    assert history.timeline.commits[1].tags == ("v1", "v2")
    assert history.timeline.locate("v1") == history.timeline.locate(stored.commit(2)[:7]) == 1
    assert history.timeline.locate("--help") is None


def test_commits_that_the_clone_lacks_are_placed_by_date(stored):
    stored.use_repository(0)
    for number in (1, 3):
        stored.add_commit(number)
    stored.files({"time_a": [1.0] * 5})
    history = stored.read()
    assert order(history) == [stored.commit(number) for number in range(5)]
    assert history.timeline.branches == {"HEAD": frozenset({1, 3})}


def test_a_detached_head_stands_in_for_a_missing_branch(stored):
    stored.use_repository(2)
    stored.git("switch", "-q", "--detach")
    stored.git("branch", "-D", "main")
    stored.files({"time_a": [1.0, 1.0]})
    assert stored.read(["main"]).timeline.branches == {"main": {0, 1}}
