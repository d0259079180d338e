"""Take the README's picture of the page. It needs Chromium, and `semwire up` on the sample.

python scripts/screenshot_page.py HOME
"""

import shutil
import sys
from pathlib import Path

from playwright.sync_api import sync_playwright

from semwire.page.address import page_address

PICTURE = Path(__file__).parent.parent / "docs" / "page.png"


def main(home: Path) -> None:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(
            viewport={"width": 1280, "height": 900},
            device_scale_factor=1.5,
            reduced_motion="reduce",
        )
        page.goto(page_address(home))
        page.wait_for_selector("#candidates details")
        page.fill("#snr", "0")
        page.wait_for_selector("#channel :text('0 dB')")
        page.click("#send")
        page.wait_for_selector("#status.verified")
        page.click("#regroup")
        page.wait_for_selector("#groups[aria-busy=false] polygon")
        page.click("h1")
        page.screenshot(path=PICTURE, full_page=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
