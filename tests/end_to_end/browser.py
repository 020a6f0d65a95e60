"""Opens a page in Chromium, through its DevTools protocol on a pipe."""

import json
import os
import shutil
import subprocess
import tempfile

import pytest


class Page:
    def __init__(self, path, width=1280):
        program = shutil.which("chromium") or shutil.which("google-chrome")
        if program is None and not os.environ.get("CI"):
            pytest.skip("the browser tests need Chromium")
        self.profile = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        flags = ["--headless", "--no-sandbox", "--remote-debugging-pipe", "--disable-gpu"]
        flags += ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"]
        flags += [f"--user-data-dir={self.profile.name}", f"--window-size={width},900"]
        self.process = subprocess.Popen(
            ["sh", "-c", 'exec "$@" 3<&0 4>&1 >/dev/null 2>&1 </dev/null', "sh", program, *flags],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        self.events, self.unread, self.session = [], b"", {}
        target = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", **target, flatten=True)
        for domain in ["Network", "Log", "Runtime", "Page"]:
            self.call(f"{domain}.enable")
        self.events.clear()
        self.address = path.as_uri()
        self.call("Page.navigate", url=self.address)
        while not self.named("Page.loadEventFired"):
            self.events.append(self.receive())

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.process.terminate()
        self.process.communicate()
        self.profile.cleanup()

    def receive(self):
        while b"\0" not in self.unread:
            block = self.process.stdout.read1()
            assert block, "the browser ended"
            self.unread += block
        message, self.unread = self.unread.split(b"\0", 1)
        return json.loads(message)

    def call(self, method, **params):
        message = {"id": 1, "method": method, "params": params} | self.session
        self.process.stdin.write(json.dumps(message).encode() + b"\0")
        self.process.stdin.flush()
        while "id" not in (reply := self.receive()):
            self.events.append(reply)
        return reply["result"]

    def named(self, method):
        return [event["params"] for event in self.events if event["method"] == method]

    def evaluate(self, expression):
        return self.call("Runtime.evaluate", expression=expression, returnByValue=True)["result"][
            "value"
        ]

    def assert_sound(self):
        """It loaded with no errors and no requests, and nothing is broken or cut off."""
        assert self.evaluate("[...document.images].every(i => i.naturalWidth > 0 && i.alt)")
        assert self.evaluate("document.documentElement.scrollWidth <= window.innerWidth")
        assert not self.named("Log.entryAdded") + self.named("Runtime.exceptionThrown")
        asked = {event["request"]["url"] for event in self.named("Network.requestWillBeSent")}
        assert {url for url in asked if not url.startswith("data:")} == {self.address}
