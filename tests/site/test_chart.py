"""The history chart."""

import pytest
from playwright.sync_api import expect
from support.browsing import downloaded, press
from support.history import noisy

from flopwatch.core.records import CaseResult, Change, Work
from flopwatch.site.build import publish_project

CHART = "#benchmarks?name=ops.time_add"


def chart_of(visit, stored, rest="", **options):
    return visit(
        publish_project(stored.project()).parent.as_uri(),
        f"#benchmarks?name=time_a{rest}",
        **options,
    )


@pytest.mark.parametrize("touch", [False, True])
def test_the_crosshair_and_the_readout_are_on_one_commit(browser, visit, stored, touch):
    if touch and browser.browser_type.name == "firefox":
        pytest.skip("Playwright cannot tap there")
    stored.use_repository(12)
    stored.files({"time_a": noisy([1] * 12)})
    page = chart_of(visit, stored, has_touch=touch)
    box = page.locator(".u-over").bounding_box()
    middle = box["y"] + box["height"] / 2

    def place(number, first, last):
        margin = 0.015 * (last - first)
        return box["x"] + box["width"] * (number - first + margin) / (last - first + 2 * margin)

    if not touch:
        page.mouse.move(place(3.5, 0, 11), middle)
        page.mouse.down()
        page.mouse.move(place(9.5, 0, 11), middle, steps=3)
        page.mouse.up()
        page.reload()
    ends = (0, 11) if touch else (4, 9)
    for number in (8, 5):
        page.locator(".u-over").wait_for()
        (page.touchscreen.tap if touch else page.mouse.click)(place(number, *ends) + 9, middle)
        page.mouse.move(place(7, *ends), middle)
        expect(page.locator(".readout strong")).to_have_text(f"commit {number}")
        assert page.locator(".hair").bounding_box()["x"] == pytest.approx(
            place(number, *ends), abs=2
        )


def test_an_address_keeps_its_commits_when_older_results_come(visit, stored):
    stored.use_repository(30)
    stored.git("tag", "v2", stored.commit(22))
    stored.files({"time_a": [None] * 15 + noisy([1] * 15)})
    page = chart_of(visit, stored)
    page.get_by_label("Find a commit").fill("v2")
    page.keyboard.press("Enter")
    page.get_by_label("Zoom in").click()
    asked = page.url.partition("name=time_a")[2]
    stored.files({"time_a": noisy([1] * 15)})
    page = chart_of(visit, stored, asked)
    expect(page.locator(".readout")).to_contain_text(f"held {stored.commit(22)[:8]}")
    page.get_by_label("Zoom in").focus()
    assert page.evaluate("query().get('zoom')").startswith(stored.commit(19)[:12])
    hair, box = (page.locator(each).bounding_box() for each in (".hair", ".u-over"))
    assert hair["x"] == pytest.approx(box["x"] + box["width"] / 2, abs=3)


def test_a_commit_that_only_other_cases_have_leads_to_the_nearest_run(visit, stored):
    stored.use_repository(9)
    stored.files({"time_a": [1.0] * 3 + [None] * 4 + [1.0] * 2, "time_b": [1.0] * 9})
    page = chart_of(visit, stored)
    page.get_by_label("Find a commit").fill(stored.commit(3)[:7])
    page.keyboard.press("Enter")
    expect(page.locator(".notice")).to_contain_text("The nearest run is held")
    expect(page.locator(".readout strong")).to_have_text("commit 2")


@pytest.mark.parametrize(
    "view",
    [f"{CHART}&at=", f"{CHART}&runner=", "#devices?commit=", "#compare?a=", "#compare?b.runner="],
)
def test_an_address_says_what_is_not_there(visit, site, view):
    expect(visit(site, f"{view}0123abcd").locator(".notice")).to_contain_text("0123abcd")


def test_a_rate_has_one_unit_and_a_key_that_agrees_with_its_marks(visit, stored):
    for number, value in enumerate(noisy([1] * 8 + [2] * 4)):
        case = CaseResult("time_a", "ok", value=value, work=Work(10**9) if number > 3 else None)
        stored.run(number, {"time_a": case}, versions={"time_a": str(number > 3)})
    page = chart_of(visit, stored)
    expect(page.locator(".key")).to_contain_text("▲ worse")
    press(page, "Rate")
    expect(page.locator(".key")).to_contain_text("▼ worse")
    expect(page.locator(".legend")).to_contain_text("0.5")
    expect(page.locator(".legend")).to_contain_text("calls/s")


def test_failures_are_a_gap_with_a_reason_and_are_in_the_download(visit, stored):
    for number in range(12):
        good = CaseResult("time_a", "ok", value=1.0, samples=(0.9, 1.0, 1.3))
        stored.run(
            number, {"time_a": CaseResult("time_a", "failed", "broke") if 3 < number < 9 else good}
        )
    page = chart_of(visit, stored, f"&at={stored.commit(6)}")
    expect(page.locator(".legend")).to_contain_text("failed: broke")
    page.locator(".hair").wait_for(state="attached")
    # Down the middle of the gap, nothing has the line's blue, and the cross is red.
    column = page.evaluate(
        """() => {
          const canvas = document.querySelector("canvas");
          const hair = document.querySelector(".hair");
          const x = hair.getBoundingClientRect().x - canvas.getBoundingClientRect().x;
          return [...canvas.getContext("2d").getImageData(x, 0, 1, canvas.height).data];
        }"""
    )
    tints = [column[i] - column[i + 2] for i in range(0, len(column), 4) if column[i + 3] > 20]
    assert min(tints) > -60 and max(tints) > 100
    rows = downloaded(page, page.locator(".key button"))
    assert [row["Reason"] for row in rows] == [""] * 4 + ["broke"] * 5 + [""] * 3
    first = [rows[0][key] for key in ("Lower quartile", "Upper quartile", "Version", "Commit date")]
    assert first == ["0.95", "1.15", "1", "2023-11-14T22:13:20Z"]


def test_the_download_has_the_lines_that_are_not_drawn(visit, stored):
    stored.file(0, {"time_a": [[1.0] * 30, [list(map(str, range(30)))]]})
    page = chart_of(visit, stored, "".join(f"&p.param1={i}" for i in range(30)))
    expect(page.locator(".legend li")).to_have_count(24)
    assert len(downloaded(page, page.locator(".key button"))) == 30


def test_code_only_leaves_out_the_machine(visit, stored):
    for number, value in enumerate([1, 1, 1, 1.1, 3.3, 3.3]):
        change = Change("slower", 1.1, error=0.001) if number == 3 else Change("untouched")
        case = CaseResult("time_a", "ok", value=value, change=change)
        stored.run(number, {"time_a": case}, partner=stored.commit(number - 1) if number else None)
    expect(chart_of(visit, stored).locator(".legend")).to_contain_text("3.3 s · code only 1.1 s")


def test_a_line_keeps_its_colour(visit, stored):
    for machine in ("one", "two", "three"):
        stored.file(0, {"time_a": 1.0}, machine=machine)
    page = chart_of(visit, stored)
    swatch = page.locator(".legend li", has_text="two").locator("path")
    colour = swatch.get_attribute("stroke")
    page.get_by_role("button", name="one").click()
    expect(page.locator(".legend li")).to_have_count(2)
    assert swatch.get_attribute("stroke") == colour


def test_a_hit_opens_with_what_was_searched_for(visit, site):
    page = visit(site, "#benchmarks?runner=two")
    page.get_by_role("searchbox").fill("ops.time_add('numpy', 'float32', 10)")
    page.locator(".tile").first.click()
    expect(page.locator(".legend li")).to_contain_text(["numpy · EPYC (two)"])
    expect(page.locator(".legend")).to_contain_text("1.1 µs")
    for device, count in (("numpy", 0), ("opencl", 1)):
        tiles = visit(site, f"#benchmarks?state=regressed&device={device}").locator(".tile")
        expect(tiles).to_have_count(count)


def test_units_and_dates_are_plain(visit, stored):
    stored.listing({"time_a": {"unit": "MiB"}})
    stored.files({"time_a": [1710.0, 2641.0]})
    page = chart_of(visit, stored, "&x=date")
    expect(page.locator(".legend")).to_contain_text("2,640 MiB")
    label = page.evaluate("historyAxis(null, [], true).values(null, [1798848000])")
    assert label == ["2027-01-02"]
