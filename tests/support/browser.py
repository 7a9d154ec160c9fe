"""Opening a report in Chromium. Mark the test `needs("chromium")`."""

import shutil
from contextlib import contextmanager

OFFLINE = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--disable-quic",
    "--disable-sync",
    "--no-first-run",
]


@contextmanager
def opened_page(path, **page_options):
    """The Playwright page. Fails if it asked for another file, opened a dialog or logged an error."""
    from playwright.sync_api import sync_playwright

    address, problems = path.resolve().as_uri(), []

    def only_the_page(route):
        if route.request.url == address:
            route.continue_()
        else:
            problems.append(f"asked for {route.request.url}")
            route.abort()

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=OFFLINE)
        try:
            page = browser.new_page(**page_options)
            page.route("**/*", only_the_page)
            page.on("dialog", lambda dialog: (problems.append(f"dialog: {dialog.message}"), dialog.dismiss()))
            page.on("pageerror", lambda error: problems.append(str(error)))
            page.on("console", lambda message: message.type == "error" and problems.append(message.text))
            page.goto(address)
            yield page
        finally:
            browser.close()
    assert not problems
