"""The site in Chromium, opened from files unless a test says otherwise."""

import functools
import http.server
import threading
from xml.etree import ElementTree

from playwright.sync_api import expect
from support.browsing import downloaded, press
from support.history import noisy

from flopwatch.analysis.margins import gaps_between
from flopwatch.core.records import CaseResult, Ceilings, Change, DeviceInfo, Hotspot, Speedup
from flopwatch.site.build import publish_project

CHART = "#benchmarks?name=ops.time_add"
VIEWS = ("#overview", "#benchmarks", CHART, "#devices", "#compare?show=all")


def test_an_event_leads_to_its_shaded_chart(visit, site, sample):
    page = visit(site)
    expect(page.locator("h1")).to_have_text("1 open regression")
    event = page.locator(".event")
    for text in ("commit 8", "EPYC (one) and 1 more", "code", "'opencl'"):
        expect(event).to_contain_text(text)
    page.locator(".event h3 a").click()
    page.get_by_role("link", name="Open the chart").click()
    expect(page.locator(".readout")).to_contain_text("commit 8")
    link = f"https://example.org/commit/{sample.commit(8)}"
    expect(page.locator(".readout a")).to_have_attribute("href", link)
    # Along the top of the plot, only the shade is a wide reddish stretch.
    page.wait_for_function(
        """() => {
          const canvas = document.querySelector("canvas");
          const row = canvas?.getContext("2d").getImageData(0, 26, canvas.width, 1).data ?? [];
          return row.filter((red, i) => i % 4 === 0 && red > row[i + 1] + 100).length > 40;
        }"""
    )
    expect(page.get_by_role("table", name="environment-changes")).to_contain_text("one 0 → one 1")
    expect(page.locator("pre")).to_have_text("a + b")


def test_search_and_filters_are_in_the_address(visit, site):
    page = visit(site, "#benchmarks")
    expect(page.locator(".tile")).to_have_count(3)
    page.keyboard.press("/")
    page.keyboard.type("opencl readback")
    expect(page.locator(".tile")).to_have_count(1)
    page.reload()
    expect(page.locator(".tile")).to_have_count(1)
    page.get_by_role("searchbox").fill("")
    page.get_by_label("State").select_option("retired")
    expect(page.locator(".tile")).to_have_count(1)
    expect(page.locator(".tile")).to_contain_text("time_gone")


def test_the_chart_follows_its_controls_and_the_keyboard(visit, site):
    page = visit(site, CHART)
    legend = page.locator(".legend")
    expect(legend.locator("li")).to_have_count(4)
    expect(legend).to_contain_text("opencl (software) · EPYC (two)")
    for name in ("Rate", "Log", "Date", "1k"):
        press(page, name)
    expect(page.get_by_role("button", name="1k")).to_be_focused()
    expect(legend).to_contain_text("FLOP/s")
    box = page.locator("canvas").bounding_box()
    assert legend.bounding_box()["y"] >= box["y"] + box["height"]

    page.locator(".chart").focus()
    for key in ("Home", "ArrowRight", "ArrowRight", "ArrowRight", "+"):
        page.keyboard.press(key)
    expect(page.locator(".readout")).to_contain_text("commit 3 v1")
    assert "~" in page.evaluate("query().get('zoom')")
    page.keyboard.press("0")
    assert "zoom=all" in page.url
    middle = box["y"] + box["height"] / 2
    page.mouse.move(box["x"] + 300, middle)
    page.mouse.down()
    page.mouse.move(box["x"] + 600, middle, steps=3)
    page.mouse.up()
    assert "~" in page.evaluate("query().get('zoom')")
    assert len(downloaded(page, page.locator(".key button"))) == 4 * 12


def test_devices_show_crossover_ceiling_and_skips(visit, site):
    page = visit(site, "#devices")
    row = page.locator(".panel tr", has_text="opencl")
    expect(row).to_contain_text("from 100,000")
    expect(page.locator(".gap")).to_have_text("cupy skipped: no CUDA here")
    expect(row).to_contain_text("memory43%")  # 1.2 MB in 140 µs, of 20 GB/s
    expect(page.get_by_role("table", name="skipped")).to_contain_text("no CUDA here")
    press(page, "On")
    expect(row).to_contain_text("never")


def test_compare_takes_any_commits_and_machines(visit, site, sample):
    page = visit(site, f"#compare?a={sample.commit(7)}&b={sample.commit(8)}")
    rows = downloaded(page, page.get_by_role("button", name="Download CSV"))
    assert rows[0]["Case"] == "ops.time_add('opencl', 'float32', 10)"
    assert [row["Outcome"] for row in rows] == ["worse"] * 3
    assert (rows[0]["A Commit"], rows[0]["B Machine"]) == (sample.commit(7), "two")
    expect(page.locator(".full")).to_contain_text(["commit 7", "commit 8"])
    page.get_by_role("searchbox").fill("nothing")
    expect(page.locator("main")).to_contain_text("No case matches")
    page.get_by_label("Runner A").select_option("one env")
    expect(page.get_by_role("table", name="environment")).to_contain_text("one 1two 1")


def test_compare_shows_failures_skips_and_quick_runs(visit, stored):
    stored.file(0, {"time_mended": None, "time_broken": 1.0, "time_skip": 1.0, "time_quick": 1.0})
    skip = CaseResult("time_skip", "skipped", "no GPU")
    stored.run(1, {"time_mended": 1.0, "time_broken": 1.0, "time_skip": skip})
    stored.run(1, {"time_quick": 3.0}, hours=3, purpose="quick")
    stored.run(1, {"time_broken": CaseResult("time_broken", "failed", "broke")}, hours=4)
    fragment = f"#compare?a={stored.commit(0)}"
    page = visit(publish_project(stored.project()).parent.as_uri(), fragment)
    rows = downloaded(page, page.get_by_role("button", name="Download CSV").last)
    assert {row["Case"]: (row["Outcome"], row["Note"]) for row in rows} == {
        "time_broken": ("failed", "Failed in B: broke"),
        "time_quick": ("worse", "Quick run in B."),
        "time_skip": ("only in A", "Skipped in B: no GPU"),
        "time_mended": ("only in B", "Failed in A."),
    }
    expect(page.locator(".tally")).to_contain_text("1only in A1only in B")


def test_a_double_click_shows_each_row_once(visit, stored):
    stored.file(0, {f"time_{i}": 1.0 for i in range(120)})
    page = visit(publish_project(stored.project()).parent.as_uri(), "#compare?show=all")
    page.get_by_role("button", name="Show all").dblclick()
    expect(page.locator("tbody tr")).to_have_count(120)


def test_every_view_fits_a_dark_phone_from_a_sub_path(visit, sample):
    class Quiet(http.server.SimpleHTTPRequestHandler):
        def log_message(self, *_):
            pass

    handler = functools.partial(Quiet, directory=sample.root)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        address = f"http://127.0.0.1:{server.server_port}/html"
        for view in (*VIEWS, f"#event?id={sample.events()[0].id}"):
            page = visit(address, view, viewport={"width": 360, "height": 700}, color_scheme="dark")
            expect(page.locator("h1")).to_be_visible()
            assert page.evaluate("document.documentElement.scrollWidth") <= 360, view
            edges = "cells => cells.map(cell => cell.getBoundingClientRect().right)"
            assert max(page.locator("td.number").evaluate_all(edges), default=0) <= 360, view
            assert page.evaluate("themed('page')") == "#101318"
        server.shutdown()


def test_the_very_first_run_has_every_view(visit, stored):
    stored.listing({"time_a": {"param_names": ["device", "size"]}})
    stored.run(0, {"time_a('numpy', (2, 5))": 1e-6, "track_zero": 0.0}, purpose="quick")
    page = visit(publish_project(stored.project()).parent.as_uri())
    expect(page.locator("main")).to_contain_text("One commit so far")
    for name in ("time_a", "track_zero"):
        page.evaluate(f"location.hash = '#benchmarks?name={name}'")
        expect(page.locator("h1")).to_contain_text(name)
        expect(page.locator("canvas")).to_be_visible()
    page.get_by_role("link", name="Devices").click()
    expect(page.locator(".panel")).to_contain_text("At (2, 5)")
    page.get_by_role("link", name="Compare").click()
    expect(page.locator(".tally")).to_contain_text("2alike")


def test_markup_in_any_name_stays_text(visit, stored):
    markup = '=<img src=x onerror=alert(1)>|"it\'s" é&#?'
    stored.use_repository(8, subject=markup + "\ufffe")
    stored.git("branch", "<b>it's")
    stored.git("tag", "<i>v1")
    stored.listing(
        {markup: {"unit": markup, "param_names": [markup], "code": "</script>" + markup}}
    )
    for number, value in enumerate(noisy([1] * 4 + [2] * 4)):
        facts = {"machine": markup, markup: f"{markup}\ud800{number // 4}"}
        rows = {markup: [[value], [[repr(markup)]]]}
        stored.file(number, rows, name=f"m/{number}.json", params=facts, env_name=markup)
    (stored.path / "<b>.json").write_text(markup)
    keys = {"name": markup, "branches": ("main", "<b>it's"), "commit_url": "javascript:alert(1)//"}
    html = publish_project(stored.project(**keys)).parent

    page = visit(html.as_uri())
    page.locator(".event h3 a").click()
    (row,) = downloaded(page, page.get_by_role("button", name="Download CSV"))
    assert (row["Case"], row["Machine"]) == (f"'{markup}({markup!r})", f"'{markup}")
    assert page.locator("main img, main b, a[href^=javascript]").count() == 0
    for link in ("a.trend", "nav [href='#benchmarks']", "nav [href='#compare']"):
        title = page.title()
        page.locator(link).click()
        expect(page).not_to_have_title(title)
        expect(page.locator("main")).to_contain_text(markup)
        assert page.locator("main img, main b, a[href^=javascript]").count() == 0
    (entry,) = ElementTree.parse(html / "regressions.xml").iterfind("{*}entry")
    assert markup in entry.findtext("{*}title")
    page.goto(f"{html.as_uri()}/{entry.find('{*}link').get('href')}")
    expect(page.locator("h1")).to_contain_text(markup)


def test_a_rerun_of_some_cases_leaves_the_other_cases_and_ceilings(visit, stored):
    stored.listing({"time_a": {"param_names": ["device", "size"]}})
    for hours, (size, dtype) in enumerate([(10, "float32"), (20, "float64")]):
        device = DeviceInfo("numpy", ceilings=Ceilings(None, {dtype: 1e9}))
        stored.run(0, {f"time_a('numpy', {size})": 1.0}, hours=hours, devices=(device,))
    page = visit(publish_project(stored.project()).parent.as_uri(), "#devices")
    expect(page.locator("dt")).to_have_text(["float32 ceiling", "float64 ceiling"])
    page.get_by_text("Every size").click()
    expect(page.locator("details tbody tr")).to_have_count(2)


def test_a_single_run_is_drawn_as_a_dot(visit, stored):
    stored.run(0, {"time_a": 1.0})
    page = visit(publish_project(stored.project()).parent.as_uri(), "#benchmarks?name=time_a")
    # The axes are grey, and the first line is blue.
    page.wait_for_function(
        """() => {
          const canvas = document.querySelector("canvas");
          const image = canvas?.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
          const data = image?.data ?? [];
          return data.some((red, i) => i % 4 === 0 && data[i + 3] > 200 && data[i + 2] > red + 100);
        }"""
    )


def test_a_runner_keeps_the_devices_that_its_last_run_did_not_open(visit, stored):
    stored.run(0, {"time_a": 1.0}, devices=tuple(map(DeviceInfo, ("numpy", "opencl", "vulkan"))))
    stored.run(0, {"time_a": 1.0}, hours=3, devices=(DeviceInfo("vulkan"),))
    page = visit(publish_project(stored.project()).parent.as_uri())
    expect(page.locator("main .device")).to_have_text(["numpy", "opencl", "vulkan"])


def test_compare_gives_the_verdicts_of_asv_compare(visit, stored):
    """Each case's stored value doubles at the last commit."""
    changes = {
        "time_untouched": Change("untouched"),
        "time_slower": Change("slower", 1.2, error=0.01),
        "time_doubtful": Change("inconclusive", 1.2, error=0.1),
        "time_steady": None,
        "time_restless": None,
    }
    for number in range(10):
        wobble = {"time_restless": 2 ** (number % 2)}
        cases = {
            name: CaseResult(name, "ok", value=wobble.get(name, 1 + (number == 9)), change=change)
            for name, change in changes.items()
        }
        stored.run(number, cases, partner=stored.commit(8) if number == 9 else None)
    page = visit(publish_project(stored.project()).parent.as_uri(), "#compare")
    rows = downloaded(page, page.get_by_role("button", name="Download CSV"))
    gaps = gaps_between(stored.read(), stored.commit(8), stored.commit(9))
    shown = {name for (name, _), gap in gaps.items() if gap.stands_out(gap.ratio or 2 - 1e-9)}
    assert {row["Case"] for row in rows} == shown == {"time_slower", "time_steady"}


def test_speedups_show_by_size_and_over_time(visit, stored):
    stored.listing({"time_a": {"param_names": ["device", "dtype", "size", "impl"]}})
    for number in range(3):
        cases = {}
        for size in ((2, 8), (64, 8)):
            name = f"time_a('numpy', 'bfloat16', {size}, '%s')"
            gain = Speedup(ratio := size[0] / 2 + number, 0.9 * ratio, 1.1 * ratio)
            cases[name % "<b>fused"] = CaseResult(name % "<b>fused", "ok", value=1, speedup=gain)
            cases[name % "eager"] = ratio
        stored.run(number, cases)
    page = visit(publish_project(stored.project()).parent.as_uri(), "#devices")
    rows = page.get_by_role("table", name="speedups").locator("tbody tr")
    expect(rows).to_contain_text(["<b>fused · numpy(2, 8)3x 2.70 to 3.30", "(64, 8)34x"])
    page.get_by_role("link", name="time_a", exact=True).first.click()
    expect(page.locator("main")).to_contain_text("34x")
    page.locator("[data-focus=chart]").press("ArrowLeft")
    expect(page.locator("main")).to_contain_text("33x")


def test_an_event_says_where_the_time_has_moved(visit, stored):
    line = Hotspot("<b>prepare", 1e-6, 42e-6, "pkg/_util.py", 3, True)
    why = line, Hotspot("aten::clone", 0, 38e-6, calls_before=0, calls_after=1, bytes=10**6)
    stored.run(0, {"time_a": 100e-6})
    case = CaseResult("time_a", "ok", value=141e-6, change=Change("slower", 1.41, why=why))
    stored.run(1, {"time_a": case}, partner=stored.commit(0))
    page = visit(publish_project(stored.project()).parent.as_uri())
    lines = [
        "+41 µs pkg/_util.py:3 in <b>prepare (in this diff)",
        "+38 µs aten::clone 0 → 1 calls, +1 MB",
    ]
    expect(page.locator(".hotspot")).to_have_text(lines[:1])
    page.locator(".event h3 a").click()
    expect(page.locator(".hotspot")).to_have_text(lines)


def test_compare_says_why_a_large_ratio_is_alike_and_lists_old_failures_last(visit, stored):
    for number in range(16):
        cases = {"time_noisy": 1.0 + number % 2, "time_slower": 1.0 + (number == 15)}
        stored.run(number, cases | {"time_broken": CaseResult("time_broken", "failed", "broke")})
    page = visit(publish_project(stored.project()).parent.as_uri(), "#compare?show=all")
    rows = page.get_by_role("table", name="compare").locator("tbody tr")
    expect(rows).to_contain_text(["worse", "failed in both", "alike its noise reaches"])
