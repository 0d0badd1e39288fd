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
            "found.innerText ?? found.ariaLabel ?? found.textContent)",
            selector)

    def wait_for(self, selector, words=""):
        """Returns the text of the first element that has these words."""
        return wait_until(lambda: [text for text in self.texts(selector) if words in text],
                          f"{words} in {selector}")[0]

    def type(self, *keys):
        webdriver.ActionChains(self).send_keys(*keys).perform()

    def click(self, selector, words):
        self.wait_for(selector, words)
        self.execute_script(
            "[...document.querySelectorAll(arguments[0])].find((found) => (found.ariaLabel ?? "
            "found.innerText).includes(arguments[1])).dispatchEvent(new MouseEvent('click', "
            "{bubbles: true, cancelable: true}))", selector, words)

    def resize(self, width, picture=None, height=850):
        """With SCREENSHOTS set to a folder, a named picture is saved there for a person to see."""
        self.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", {
            "width": width, "height": height, "deviceScaleFactor": 1, "mobile": False})
        self.execute_async_script(
            "requestAnimationFrame(() => requestAnimationFrame(arguments[0]))")
        if picture and "SCREENSHOTS" in os.environ:
            self.save_screenshot(f"{os.environ['SCREENSHOTS']}/{picture}-{width}.png")

    def boxes(self, selector):
        return self.execute_script(
            "return [...document.querySelectorAll(arguments[0])].map((found) => "
            "found.getBoundingClientRect().toJSON())", selector)

    def is_in_view(self, selector):
        box = self.boxes(selector)[0]
        return 0 <= box["top"] < box["bottom"] <= self.execute_script("return innerHeight")

    def overflows(self, selector):
        """The elements that are too narrow for what they hold."""
        return self.execute_script(
            "return [...document.querySelectorAll(arguments[0])].filter((found) => "
            "found.scrollWidth > found.clientWidth).map((found) => found.tagName)", selector)
