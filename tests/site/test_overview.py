"""The Overview, an event's page and the feed."""

import json
from xml.etree import ElementTree

import pytest
from playwright.sync_api import expect
from support.history import DAY, START, Stored, noisy

from flopwatch.core.records import CaseResult
from flopwatch.site.build import publish_project
from flopwatch.store.entries import BuildFailure


@pytest.fixture(scope="module")
def busy(tmp_path_factory):
    """Twelve old events, each larger than the new one, a recovery, and a change."""
    stored = Stored(tmp_path_factory.mktemp("busy"))
    stored.use_repository(40)
    series = {f"old.time_{i}": noisy([1] * (5 + i) + [2 + i] * (35 - i)) for i in range(12)}
    series["fresh.time_a"] = noisy([1] * 36 + [1.3] * 4)
    series["bump.time_a"] = noisy([1] * 20 + [2] * 5 + [1] * 15)
    series["sim.track_factor"] = noisy([1] * 30 + [2] * 10)
    stored.listing({name: {"unit": "x" if "track" in name else "seconds"} for name in series})
    stored.files(series, params={"machine": "one", "gpu": "RTX 5090"})
    sparse = [None if i % 4 else value for i, value in enumerate(noisy([1] * 23 + [1.5] * 17))]
    stored.files({"old.time_0": sparse}, machine="two")
    stored.run(39, {"old.time_0": CaseResult("old.time_0", "failed", "broke")}, machine="two")
    stored.note(BuildFailure, 39, machine="three", reason="no compiler", retry=False)
    settings = {"site_url": "https://example.org/perf"}
    publish_project(stored.project(settings, commit_url="https://example.org/p/commit/"))
    return stored


@pytest.fixture
def overview(visit, busy):
    def open_page(fragment="", day=40, **options):
        return visit((busy.root / "html").as_uri(), fragment, today=START + day * DAY, **options)

    return open_page


def test_what_needs_attention_comes_first_and_fits_one_screen(overview):
    page = overview(viewport={"width": 1280, "height": 800})
    expect(page.locator(".tally")).to_have_text("1new13ongoing1changed2runners failing")
    worse = page.locator(".events").first
    expect(worse.locator(".event").first).to_contain_text(
        "fresh.time_anewcause unknownRTX 5090 (one)"
    )
    assert (box := worse.bounding_box())["y"] + box["height"] < 800
    expect(page.locator(".event")).to_have_count(7)
    expect(page.locator("section", has_text="no known direction")).to_contain_text("track_factor")
    expect(page.locator(".runner.failing")).to_contain_text(["no compiler", "1 new failure"])


def test_a_page_that_was_built_long_ago_has_no_news(overview):
    page = overview(day=400)
    expect(page.locator(".tally")).to_have_text("0new14ongoing1changed3runners silent")
    expect(page.locator(".runner .bad, .badge.bad")).to_have_count(0)


def test_events_are_searched_and_filtered(overview):
    page = overview()
    events = page.locator(".event h3")
    page.get_by_role("searchbox").fill("time_11")
    expect(events).to_have_text(["old.time_11"])
    page.get_by_role("searchbox").fill("")
    page.get_by_label("State").select_option("recovered")
    expect(events).to_have_text(["bump.time_a"])
    page.get_by_label("State").select_option("")
    page.get_by_label("Benchmark").select_option("old.time_0")
    expect(events).to_have_count(2)
    page.get_by_label("Runner").select_option("two env")
    expect(page.locator(".event")).to_contain_text(["fails after"])
    page.get_by_role("searchbox").fill("nothing")
    expect(page.locator("main")).to_contain_text("No event matches")


def test_a_search_finds_a_commit_within_a_range_and_the_states_count_as_the_tally(overview, busy):
    page = overview(f"#overview?q={busy.commit(22)[:8]}")
    expect(page.locator(".event")).to_contain_text(["(two)"])
    expect(overview("#overview?state=ongoing").locator(".event")).to_have_count(13)


def test_a_filter_gives_the_figures_of_what_it_keeps(visit, stored):
    for machine, level in (("one", 4), ("two", 1.5)):
        stored.files({"time_a": [1.0] * 8 + [level] * 8}, machine=machine)
    site = publish_project(stored.project()).parent.as_uri()
    expect(visit(site).locator(".event")).to_contain_text(["4x"])
    page = visit(site, "#overview?runner=two")
    expect(page.locator(".event .size")).to_have_text(["+50.0%1 s → 1.5 s"])


def test_an_event_shows_the_level_that_its_size_comes_from(visit, stored):
    stored.files({"time_a": [1.0] * 8 + [4.0] * 8 + [1.5] * 8 + [3.0] * 8})
    first = min(stored.events(), key=stored.span)
    page = visit(publish_project(stored.project()).parent.as_uri(), f"#event?id={first.id}")
    expect(page.locator("tbody tr")).to_contain_text("1 s4 s1.5 s+50.0%3 s")


def test_a_failure_leads_to_its_chart_also_if_the_runner_never_had_a_value(visit, stored):
    for number in range(3):
        stored.run(number, {"time_a": 1.0})
        failed = CaseResult("time_a", "failed", "no display")
        stored.run(number, {"time_a": failed, "time_b": 1.0}, machine="two")
    page = visit(publish_project(stored.project()).parent.as_uri())
    page.get_by_text("1 failing case").click()
    expect(page.get_by_role("table", name="failures")).to_contain_text("2023-11-14")
    page.get_by_role("link", name="time_a").click()
    expect(page.locator(".legend li")).to_contain_text(["failed: no display"])


def test_back_returns_to_the_same_place(overview):
    page = overview()
    page.get_by_text("8 older or smaller").dblclick()
    page.get_by_text("8 older or smaller").click()
    expect(page.locator(".event")).to_have_count(15)
    link = page.locator("details .event h3 a").last
    link.scroll_into_view_if_needed()
    scrolled = page.evaluate("scrollY")
    link.click()
    expect(page.locator("h2").first).to_have_text("Everything that moved")
    page.go_back()
    expect(link).to_be_in_viewport()
    assert page.evaluate("scrollY") == scrolled > 0


def test_an_event_has_a_page_whose_line_accepts_it(overview, busy):
    event = next(e for e in busy.events() if e.shifts[0].series.runner.machine == "two")
    page = overview(f"#event?id={event.id}")
    range_link = f"https://example.org/p/compare/{busy.commit(20)}...{busy.commit(24)}"
    expect(page.get_by_role("link", name="4 commits")).to_have_attribute("href", range_link)
    entry = json.loads(page.locator("pre").inner_text())
    accepted = [e.id for e in busy.events(flopwatch={"accepted": [entry]}) if e.state == "accepted"]
    assert accepted == [event.id]
    page.get_by_role("link", name="Open the chart").click()
    expect(page.locator(".legend li")).to_contain_text(["(two)"])
    expect(
        page.get_by_role("table", name="steps").get_by_role("link", name="4 commits")
    ).to_be_visible()
    expect(overview("#event?id=0").locator("main")).to_contain_text("This event is not here")


def test_the_feed_has_absolute_links_and_all_that_atom_requires(busy):
    feed = ElementTree.parse(busy.root / "html/regressions.xml").getroot()
    entries = feed.findall("{*}entry")
    assert all(
        each.findtext(f"{{*}}{tag}")
        for each in (feed, *entries)
        for tag in ("id", "title", "updated")
    )
    assert (
        feed.find("{*}link[@rel='self']").get("href") == "https://example.org/perf/regressions.xml"
    )
    links = {entry.find("{*}link").get("href") for entry in entries}
    assert links == {f"https://example.org/perf/index.html#event?id={e.id}" for e in busy.events()}
    assert sum(entry.findtext("{*}title").startswith("Recovered") for entry in entries) == 1


def test_a_control_says_that_the_site_has_been_published_again(visit, stored):
    stored.files({"time_a": noisy([1] * 5 + [2] * 5 + [1] * 5)})
    page = visit(publish_project(stored.project()).parent.as_uri(), fails=True)
    stored.file(15, {"time_a": 1.0})
    publish_project(stored.project())
    page.get_by_text("1 recovered").click()
    expect(page.get_by_role("alert")).to_contain_text("published again")
    page.get_by_role("button", name="Reload").click()
    expect(page.locator(".event")).to_have_count(1)
