import os

import pytest
from playwright.sync_api import sync_playwright
from support.browsing import DOWNLOADS
from support.history import Stored, noisy, stored

from evaluation.site import find_chromium
from flopwatch.core.records import CaseResult, Ceilings, DeviceInfo, Work
from flopwatch.site.build import publish_project

__all__ = ["stored"]

SIZES = (10, 1000, 100000)


@pytest.fixture(scope="session")
def browser(tmp_path_factory):
    """FLOPWATCH_FIREFOX names a Firefox to use in place of Chromium."""
    if firefox := os.environ.get("FLOPWATCH_FIREFOX"):
        folder = tmp_path_factory.mktemp("downloads")
        # Playwright can neither emulate a colour scheme there nor see a download.
        prefs = {
            "layout.css.prefers-color-scheme.content-override": 0,
            "browser.download.folderList": 2,
            "browser.download.dir": str(folder),
        }
        with sync_playwright() as playwright:
            launched = playwright.firefox.launch(
                channel="moz-firefox",
                executable_path=firefox,
                firefox_user_prefs=prefs,
                downloads_path=folder,
            )
            DOWNLOADS[launched] = folder
            yield launched
        return
    chromium = find_chromium()
    if chromium is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("there is no chromium on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def visit(browser):
    """Open a page. The test fails on any console error, or any request that leaves the site."""
    problems, pages = [], []

    def open_page(site, fragment="", today=None, fails=False, **options):
        page = browser.new_page(**options)
        pages.append(page)
        page.set_default_timeout(20_000)
        page.on("console", lambda each: fails or problems.append(each.text))
        page.on("pageerror", lambda error: fails or problems.append(error.stack))
        page.on("request", lambda r: r.url.startswith(site) or problems.append(r.url))
        if today:
            page.clock.set_fixed_time(today / 1000)
        page.goto(f"{site}/index.html{fragment}")
        page.wait_for_selector("main[aria-busy=false]")
        return page

    yield open_page
    for page in pages:
        page.close()
    assert problems == []


def _cases(number, wobble):
    for size in SIZES:
        seconds = {"numpy": 1e-6 + size * 1e-8, "opencl": (1 + (number >= 8)) * 2e-5 + size * 1e-9}
        for method, extra in (("time_add", 0), ("time_add_readback", 1e-2)):
            for device, value in seconds.items():
                value = (value + extra * (device == "opencl")) * wobble
                name = f"ops.{method}('{device}', 'float32', {size})"
                work = Work(size, 12 * size)
                yield CaseResult(name, "ok", None, value, (0.99 * value, 1.01 * value), work=work)
            yield CaseResult(f"ops.{method}('cupy', 'float32', {size})", "skipped", "no CUDA here")


@pytest.fixture(scope="session")
def sample(tmp_path_factory):
    """Two machines and twelve commits. At commit 8, small OpenCL cases get twice as slow."""
    history = Stored(tmp_path_factory.mktemp("sample"))
    history.use_repository(12)
    history.git("tag", "v1", history.commit(3))
    listed = {"unit": "seconds", "param_names": ["device", "dtype", "size"], "code": "a + b"}
    history.listing({"ops.time_add": listed, "ops.time_add_readback": listed})
    for machine in ("one", "two"):
        for number, wobble in enumerate(noisy([1] * 12)):
            driver = f"{machine} {number // 5}"
            opencl = DeviceInfo("opencl", software=True, driver=driver, ceilings=Ceilings(2e10))
            cases = {case.name: case for case in _cases(number, wobble)}
            history.run(
                number,
                cases,
                machine=machine,
                devices=(DeviceInfo("numpy"), opencl, DeviceInfo("cupy", False)),
            )
    history.file(0, {"old.time_gone": 1.0}, hours=3)
    publish_project(history.project(name="sample", commit_url="https://example.org/commit/"))
    return history


@pytest.fixture
def site(sample):
    return (sample.root / "html").as_uri()
