"""Debian's Chromium, headless."""

import os

from selenium import webdriver
from selenium.webdriver.chrome.service import Service

from rig import tool, wait_until

QUIET = """--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking
    --disable-component-update --disable-sync --no-proxy-server --disable-dev-shm-usage""".split()


class Browser(webdriver.Chrome):
    def __init__(self, folder, size="1280,900"):
        options = webdriver.ChromeOptions()
        options.binary_location = tool("chromium")
        options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
        # It does not start as root with its sandbox.
        for flag in (*QUIET, f"--user-data-dir={folder}/chromium", f"--window-size={size}",
                     *["--no-sandbox"] * (os.geteuid() == 0)):
            options.add_argument(flag)
        super().__init__(options=options, service=Service(tool("chromedriver")))

    def prefer(self, scheme):
        self.execute_cdp_cmd("Emulation.setEmulatedMedia",
                             {"features": [{"name": "prefers-color-scheme", "value": scheme}]})

    def texts(self, selector):
        return self.execute_script(
            "return [...document.querySelectorAll(arguments[0])].map((found) => "
            "found.ariaLabel && found instanceof SVGElement ? found.ariaLabel : found.innerText)",
            selector)

    def wait_for(self, selector, words=""):
        """Returns the text of the first element that has these words."""
        return wait_until(lambda: [text for text in self.texts(selector) if words in text],
                          f"{words} in {selector}")[0]

    def type(self, *keys):
        webdriver.ActionChains(self).send_keys(*keys).perform()
