import csv
import io

from playwright.sync_api import expect
from support.processes import wait_for

expect.set_options(timeout=20_000)


DOWNLOADS = {}
"""The folder of a browser whose downloads Playwright does not see."""


def downloaded(page, button):
    if folder := DOWNLOADS.get(page.context.browser):
        known = set(folder.iterdir())
        button.click()
        wait_for(lambda: any(path.stat().st_size for path in {*folder.glob("*.csv")} - known))
        (path,) = {*folder.glob("*.csv")} - known
    else:
        with page.expect_download() as download:
            button.click()
        path = download.value.path()
    return list(csv.DictReader(io.StringIO(path.read_text("utf-8-sig"))))


def press(page, name):
    button = page.get_by_role("button", name=name, exact=True)
    button.click()
    expect(button).to_have_attribute("aria-pressed", "true")
