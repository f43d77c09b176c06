"""Headless Chromium, driven through chromedriver's WebDriver interface."""

import base64
import http.client
import json
import os
from contextlib import closing

from .parts import require
from .processes import PATIENCE, wait_for

_FLAGS = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-sync",
    "--disable-background-networking",
    "--disable-component-update",
    "--hide-scrollbars",
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--window-size=1300,1500",
    *(["--no-sandbox"] if os.geteuid() == 0 else []),  # it refuses to start as root otherwise
]


class Browser:
    def __init__(self, processes):
        options = {"binary": str(require("chromium")), "args": _FLAGS}
        driver = processes.start("chromedriver", "--port=0")
        self._port = int(driver.expect(r"started successfully on port (\d+)")[1])
        self._session = "/session"
        logs = {"browser": "WARNING", "performance": "ALL"}
        wanted = {"goog:chromeOptions": options, "goog:loggingPrefs": logs}
        self._session += "/" + self._call("", capabilities={"alwaysMatch": wanted})["sessionId"]

    def close(self):
        self._call("", "DELETE")

    def open(self, path):
        """Return once the map is drawn, if the page has one."""
        self.resize(1300, 1500)
        self._call("/url", url=path.as_uri())
        drawn = "const map = document.getElementById('map'); return !map || map.dataset.view"
        wait_for(lambda: self.run(drawn), lambda: f"the page; its console has {self.problems()}")

    def resize(self, width, height):
        self._call("/window/rect", width=width, height=height)

    def devtools(self, command, **parameters):
        return self._call("/goog/cdp/execute", cmd=command, params=parameters)

    def accessible_name(self, selector):
        (element,) = self._call("/element", using="css selector", value=selector).values()
        return self._call(f"/element/{element}/computedlabel", "GET")

    def press(self, *keys):
        actions = [{"type": kind, "value": key} for key in keys for kind in ("keyDown", "keyUp")]
        self._call("/actions", actions=[{"type": "key", "id": "keys", "actions": actions}])

    def touch(self, *fingers):
        """Each finger is the places that it goes through, from touching to lifting."""

        def finger(number, places):
            first, *rest = (
                {"type": "pointerMove", "x": round(x), "y": round(y), "duration": 50}
                for x, y in places
            )
            actions = [
                first,
                {"type": "pointerDown", "button": 0},
                *rest,
                {"type": "pointerUp", "button": 0},
            ]
            kind = {"type": "pointer", "parameters": {"pointerType": "touch"}}
            return kind | {"id": f"finger{number}", "actions": actions}

        self._call("/actions", actions=[finger(*pair) for pair in enumerate(fingers)])

    def run(self, script, *arguments):
        return self._call("/execute/sync", script=script, args=arguments)

    def point_at(self, x, y):
        move = {"type": "pointerMove", "x": round(x), "y": round(y)}
        self._call("/actions", actions=[{"type": "pointer", "id": "mouse", "actions": [move]}])

    def click_at(self, x, y):
        self.point_at(x, y)
        actions = [{"type": kind, "button": 0} for kind in ("pointerDown", "pointerUp")]
        self._call("/actions", actions=[{"type": "pointer", "id": "mouse", "actions": actions}])

    def follow(self, selector):
        """Click a link, and return the address that it leads to."""
        (element,) = self._call("/element", using="css selector", value=selector).values()
        self._call(f"/element/{element}/click", button=0)
        return self._call("/url", "GET")

    def text(self, selector="main"):
        return self.run("return document.querySelector(arguments[0]).textContent", selector)

    def box(self, selector):
        return self.run(
            "return document.querySelector(arguments[0]).getBoundingClientRect()", selector
        )

    def focus(self, selector):
        self.run("document.querySelector(arguments[0]).focus()", selector)

    def cells(self, name):
        """Return the texts of the table in the element with this id, row by row."""
        rows = "document.getElementById(arguments[0]).querySelector('table').rows"
        script = f"return Array.from({rows}, (row) => Array.from(row.cells, (c) => c.textContent))"
        return self.run(script, name)

    def saved(self, name):
        """Return the file that a link of the page offers."""
        address = self.run(f"return document.querySelector('a[download=\"{name}\"]').href")
        return base64.b64decode(address.partition(",")[2]).decode()

    def pdf(self):
        """Print the page on A4."""
        a4 = {"paperWidth": 210 / 25.4, "paperHeight": 297 / 25.4}
        return base64.b64decode(self.devtools("Page.printToPDF", **a4)["data"])

    def screenshot(self):
        return base64.b64decode(self._call("/screenshot", "GET"))

    def problems(self):
        """Return the console's warnings and errors since the last call."""
        return [entry["message"] for entry in self._call("/se/log", type="browser")]

    def requests(self):
        """Return the addresses that pages have asked for since the last call."""
        entries = self._call("/se/log", type="performance")
        events = [json.loads(entry["message"])["message"] for entry in entries]
        sent = [event for event in events if event["method"] == "Network.requestWillBeSent"]
        return [event["params"]["request"]["url"] for event in sent]

    def _call(self, path, method="POST", **body):
        with closing(http.client.HTTPConnection("127.0.0.1", self._port, PATIENCE)) as link:
            link.request(method, self._session + path, json.dumps(body) if body else None)
            response = link.getresponse()
            value = json.load(response)["value"]
        assert response.status == 200, value
        return value
