"""Headless Chromium, driven by the DevTools protocol over a pair of pipes. No socket is opened."""

import json
import os
import select
import shutil
import subprocess

from support.processes import without_sanitizers

NAMES = ["chromium", "chromium-browser", "google-chrome", "google-chrome-stable"]
PROGRAM = next(filter(None, map(shutil.which, NAMES)), None)
PATIENCE = 60  # seconds
FLAGS = [
    "--headless",
    "--remote-debugging-pipe",
    "--no-sandbox",  # which root cannot have
    "--no-first-run",
    "--disable-gpu",
    "--disable-dev-shm-usage",
    "--disable-extensions",
    # Chromium calls home unless told not to, and whatever still tries finds no host.
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-pings",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ^NOTFOUND",
    # Sandboxed frames stay in the page's process, where its events and its mouse reach them.
    "--disable-features=IsolateSandboxedIframes,MediaRouter",
]


class Browser:
    def __init__(self, folder):
        # Chromium reads commands from descriptor 3 and answers on 4.
        on_pipes = ["sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >&2', "sh"]
        self.process = subprocess.Popen(
            [*on_pipes, PROGRAM, *FLAGS, f"--user-data-dir={folder}"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=without_sanitizers(),
        )
        self.events = []
        self._unread = b""
        self._session = {}
        self._context = {}
        target = self.send("Target.createTarget", url="about:blank")
        self._session = self.send("Target.attachToTarget", **target, flatten=True)
        for domain in ("Page", "Runtime", "Log", "Network"):
            self.send(f"{domain}.enable")
        self.send("Emulation.setFocusEmulationEnabled", enabled=True)
        self.resize(1400, 900)

    def close(self):
        with self.process:
            self.process.terminate()

    def _receive(self):
        while b"\0" not in self._unread:
            assert select.select([self.process.stdout], [], [], PATIENCE)[0], "Chromium is silent"
            more = os.read(self.process.stdout.fileno(), 1 << 20)
            assert more, "Chromium has ended"
            self._unread += more
        text, self._unread = self._unread.split(b"\0", 1)
        message = json.loads(text)
        if "method" in message:
            self.events.append(message)
        return message

    def _seen(self, method):
        return [event["params"] for event in self.events if event["method"] == method]

    def send(self, method, **params):
        command = {"id": 1, "method": method, "params": params, **self._session}
        self.process.stdin.write(json.dumps(command).encode() + b"\0")
        self.process.stdin.flush()
        while "id" not in (reply := self._receive()):
            pass
        assert "error" not in reply, reply
        return reply["result"]

    def resize(self, width, height, scale=1):
        self.send(
            "Emulation.setDeviceMetricsOverride",
            width=width,
            height=height,
            deviceScaleFactor=scale,
            mobile=False,
        )

    def open(self, path):
        self.events.clear()
        self._context = {}
        self.send("Page.navigate", url=path.as_uri())
        while not self._seen("Page.loadEventFired"):
            self._receive()

    def enter_frame(self):
        """From now on, scripts run in the page's one inner frame."""
        [frame] = self.send("Page.getFrameTree")["frameTree"]["childFrames"]
        contexts = [seen["context"] for seen in self._seen("Runtime.executionContextCreated")]
        inner = [c["id"] for c in contexts if c["auxData"]["frameId"] == frame["frame"]["id"]]
        self._context = {"contextId": inner[-1]}

    def run(self, script):
        reply = self.send(
            "Runtime.evaluate",
            expression=script,
            returnByValue=True,
            awaitPromise=True,
            **self._context,
        )
        assert "exceptionDetails" not in reply, reply["exceptionDetails"]
        return reply["result"].get("value")

    def each(self, selector, script):
        """The value of `script` for each element `e` that `selector` finds."""
        return self.run(
            f"[...document.querySelectorAll({json.dumps(selector)})].map(e => {script})"
        )

    def texts(self, selector):
        return self.each(selector, "e.textContent")

    def settle(self):
        self.run("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))")

    def point(self, selector, text=""):
        """Moves the mouse to the first element that `selector` finds and that holds `text`."""
        self.settle()
        box = self.run(f"""{{
            const found = [...document.querySelectorAll({json.dumps(selector)})]
                .find(e => e.textContent.includes({json.dumps(text)}));
            found.scrollIntoView({{ block: "nearest" }});
            found.getBoundingClientRect().toJSON();
        }}""")
        at = {"x": box["x"] + box["width"] / 2, "y": box["y"] + box["height"] / 2}
        self.send("Input.dispatchMouseEvent", type="mouseMoved", **at)
        return at

    def click(self, selector, text=""):
        at = self.point(selector, text)
        for kind in ("mousePressed", "mouseReleased"):
            self.send("Input.dispatchMouseEvent", type=kind, button="left", clickCount=1, **at)

    def press(self, *keys):
        for key in keys:
            for kind in ("keyDown", "keyUp"):
                self.send("Input.dispatchKeyEvent", type=kind, key=key)

    def choose(self, selector, text):
        self.run(f"""{{
            const list = document.querySelector({json.dumps(selector)});
            [...list.options].find(e => e.text.startsWith({json.dumps(text)})).selected = true;
            list.dispatchEvent(new Event("change"));
        }}""")

    def requests(self):
        """Since the page was opened."""
        return [seen["request"]["url"] for seen in self._seen("Network.requestWillBeSent")]

    def complaints(self):
        """All that reached the console since the page was opened."""
        self.settle()
        kinds = ("Runtime.exceptionThrown", "Runtime.consoleAPICalled", "Log.entryAdded")
        return [seen for kind in kinds for seen in self._seen(kind)]
