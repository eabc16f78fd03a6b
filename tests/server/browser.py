"""Headless Firefox, and a page in it."""

import os
import sys
from pathlib import Path

from selenium import webdriver
from selenium.webdriver.common.by import By

TOOLS = Path(sys.executable).parent
PREFERENCES = {
    "intl.accept_languages": "zh-CN",
    # Firefox talks to nothing but the server, whose address needs no look-up.
    "network.dns.disabled": True,
    "network.proxy.type": 0,
    "network.trr.mode": 5,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "app.normandy.enabled": False,
    "app.update.disabledForTesting": True,
    "browser.region.network.url": "",
    "browser.safebrowsing.malware.enabled": False,
    "browser.safebrowsing.phishing.enabled": False,
    "datareporting.healthreport.uploadEnabled": False,
    "datareporting.policy.dataSubmissionEnabled": False,
    "datareporting.usage.uploadEnabled": False,
    "dom.push.connection.enabled": False,
    "extensions.systemAddon.update.enabled": False,
    "extensions.update.enabled": False,
    "media.gmp-manager.updateEnabled": False,
    "services.settings.server": "data:,#remote-settings-dummy/v1",
    "toolkit.telemetry.enabled": False,
}


def firefox(downloads=None):
    options = webdriver.FirefoxOptions()
    options.binary_location = str(TOOLS / "FirefoxApp/firefox")
    options.add_argument("-headless")
    for name, value in PREFERENCES.items():
        options.set_preference(name, value)
    if downloads:
        options.set_preference("browser.download.folderList", 2)
        options.set_preference("browser.download.dir", str(downloads))
        options.set_preference("browser.download.alwaysOpenPanel", False)
    environment = {
        **os.environ,
        # conda-forge's Firefox does not look for GTK in its own environment.
        "LD_LIBRARY_PATH": str(TOOLS.parent / "lib"),
        # Without it, a release build ignores services.settings.server.
        "MOZ_REMOTE_SETTINGS_DEVTOOLS": "1",
    }
    service = webdriver.FirefoxService(str(TOOLS / "geckodriver"), env=environment)
    return webdriver.Firefox(options, service)


class BrowserPage:
    def __init__(self, browser, url):
        self.browser, self.script = browser, browser.execute_script
        browser.get("about:blank")  # Otherwise a change of fragment alone would load nothing.
        browser.get(url)

    def find(self, selector):
        return self.browser.find_element(By.CSS_SELECTOR, selector)

    def texts(self, selector):
        script = "return [...document.querySelectorAll(arguments[0])].map((e) => e.textContent)"
        return self.script(script, selector)

    def choose(self, value):
        self.find(f"input[value={value}]").click()
