"""Firefox through Selenium, since Playwright cannot drive conda-forge's build. Run this module to install it."""

import socket
import socketserver
import threading
from contextlib import suppress
from urllib.parse import urlsplit

import platformdirs
from selenium import webdriver
from selenium.common.exceptions import StaleElementReferenceException
from selenium.webdriver.common.by import By
from selenium.webdriver.support.wait import WebDriverWait

from sketchweb.launcher import programs
from tests.shapes import SHAPES

PREFERENCES = {
    "network.dns.disabled": True,  # no name resolves, and the tests' servers are at 127.0.0.1
    "network.proxy.type": 0,
    "network.trr.mode": 5,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "app.normandy.enabled": False,
    "app.update.disabledForTesting": True,
    "extensions.update.enabled": False,
    "media.gmp-manager.updateEnabled": False,
    "datareporting.healthreport.uploadEnabled": False,
    "datareporting.policy.dataSubmissionEnabled": False,
    "datareporting.usage.uploadEnabled": False,
    "toolkit.telemetry.enabled": False,
}


def install():
    return programs.install(("firefox", "geckodriver"), platformdirs.user_cache_path("sketchweb") / "firefox")


class Firefox(webdriver.Firefox):
    """Positions are CSS pixels from the stage's top left corner. `faults` holds the pages' uncaught errors."""

    def __init__(self):
        folder, options = install(), webdriver.FirefoxOptions()
        options.binary_location = str(folder / "FirefoxApp/firefox")
        options.enable_bidi = True
        options.add_argument("--headless")
        for name, value in PREFERENCES.items():
            options.set_preference(name, value)
        super().__init__(options, webdriver.FirefoxService(str(folder / "geckodriver")))
        self.set_window_size(1280, 900)
        self.faults = []
        self.script.add_javascript_error_handler(self._note)

    def _note(self, error):
        if " ws://" not in error.text:  # Firefox reports a lost socket as if it were a script's error
            self.faults.append(error.text)

    def until(self, condition, what=""):
        return WebDriverWait(self, 90, 0.05, [StaleElementReferenceException]).until(lambda _: condition(), what)

    def find(self, selector, by=By.CSS_SELECTOR):
        return self.until(lambda: self.find_element(by, selector), selector)

    def button(self, text):
        return self.find(f"//button[normalize-space()='{text}']", By.XPATH)

    def scene(self):
        """Wait for the editor, and return its scene's id."""
        return self.find(".editor[data-save]").get_attribute("data-scene")

    def editor_is(self, **state):
        self.find(".editor" + "".join(f"[data-{name}={value}]" for name, value in state.items()))

    def shows(self, *names):
        """Wait for these names on the objects' tags."""
        tags = "return [...document.querySelectorAll('[data-part=tags] b')].map(tag => tag.textContent)"
        self.until(lambda: self.execute_script(tags) == list(names), f"tags {names}")

    def drag(self, *points):
        self.scene()
        box = self.execute_script("return document.querySelector('[data-part=stage]').getBoundingClientRect()")
        actions = webdriver.ActionChains(self, duration=0)
        mouse = actions.w3c_actions.pointer_action
        for index, (x, y) in enumerate(points):
            mouse.move_to_location(round(box["x"] + x), round(box["y"] + y))
            if index == 0:
                mouse.pointer_down()
        mouse.pointer_up()
        actions.perform()

    def draw(self, name, x, y, size=180):
        for stroke in SHAPES[name](x, y, size):
            self.drag(*stroke)

    def type(self, *keys):
        webdriver.ActionChains(self).send_keys(*keys).perform()

    def control(self, key):
        control = webdriver.Keys.CONTROL
        webdriver.ActionChains(self).key_down(control).send_keys(key).key_up(control).perform()

    def label(self, name):
        self.type("/")
        self.until(lambda: self.switch_to.active_element.aria_role == "combobox", "the search for labels")
        self.type(name, webdriver.Keys.ENTER)

    def has_ink(self, x, y, present=True):
        """Wait until the screen shows ink within three pixels of a point, or none."""
        check = """const [x, y] = arguments, canvas = document.querySelector("[data-part=ink]");
            const near = canvas.getContext("2d").getImageData(x - 3, y - 3, 7, 7);
            return near.data.some((value, i) => i % 4 === 3 && value > 127)"""
        self.scene()
        self.until(lambda: self.execute_script(check, x, y) == present, f"ink at {x}, {y}: {present}")


class Link(socketserver.ThreadingTCPServer):
    """The server under another port, `url`, through connections that a test can cut."""

    daemon_threads = True

    def __init__(self, url):
        super().__init__(("127.0.0.1", 0), None)
        self.server_port, self.url = urlsplit(url).port, f"http://127.0.0.1:{self.server_address[1]}"
        self.refused, self.open = (), []
        threading.Thread(target=self.serve_forever, args=[0.05], daemon=True).start()

    def finish_request(self, request, _):
        with socket.create_connection(("127.0.0.1", self.server_port)) as server:
            self.open.append(request)
            threading.Thread(target=self._pass_on, args=[server, request], daemon=True).start()
            self._pass_on(request, server)

    def _pass_on(self, source, target):
        with suppress(OSError):
            while (data := source.recv(2**16)) and not data.startswith(self.refused):
                target.sendall(data)
        with suppress(OSError):
            target.shutdown(socket.SHUT_RDWR)

    def cut(self, *, pages_load=False):
        self.refused = (b"GET /ws/",) if pages_load else (b"",)
        while self.open:
            with suppress(OSError):
                self.open.pop().shutdown(socket.SHUT_RDWR)

    def mend(self):
        self.refused = ()


if __name__ == "__main__":
    install()
