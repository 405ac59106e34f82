import csv
import io

from playwright.sync_api import expect

expect.set_options(timeout=20_000)


def downloaded(page, button):
    with page.expect_download() as download:
        button.click()
    return list(csv.DictReader(io.StringIO(download.value.path().read_text("utf-8-sig"))))


def press(page, name):
    button = page.get_by_role("button", name=name, exact=True)
    button.click()
    expect(button).to_have_attribute("aria-pressed", "true")
