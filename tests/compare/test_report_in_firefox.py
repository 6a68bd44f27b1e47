"""One walk through the report in Firefox. Playwright cannot drive a stock Firefox, so this speaks Marionette."""

import csv
import json
import shutil
import socket
import subprocess
import time

import pytest
from compare.builds import LEAN, UNOPTIMISED, both, dxc

PATIENCE_SECONDS = 120  # build machines can be very busy
PREFERENCES = {
    "marionette.port": 0,  # any free one, which Firefox then writes into the profile
    "network.dns.disabled": True,
    "network.proxy.type": 0,
    "browser.download.folderList": 2,
}


def wait_for(find):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (found := find()):
        assert time.monotonic() < deadline, "Firefox did not get there"
        time.sleep(0.05)
    return found


class Firefox:
    """Each message is its length, a colon and JSON."""

    def __init__(self, stream):
        self.stream = stream
        self.receive()
        self.call("NewSession")

    def receive(self):
        length = b""
        while (digit := self.stream.read(1)).isdigit():
            length += digit
        return json.loads(self.stream.read(int(length)))

    def call(self, command, **parameters):
        message = json.dumps([0, 0, f"WebDriver:{command}", parameters]).encode()
        self.stream.write(b"%d:%s" % (len(message), message))
        self.stream.flush()
        _, _, error, result = self.receive()
        assert not error, error
        return result and result.get("value")

    def evaluate(self, expression):
        return self.call("ExecuteScript", script=f"return {expression}", args=[])

    def do(self, command, selector=None, **parameters):
        if selector:
            [parameters["id"]] = self.call("FindElement", using="css selector", value=selector).values()
        self.call(command, **parameters)
        wait_for(lambda: self.evaluate("document.body.ariaBusy") == "false")

    def texts(self, selector):
        return self.evaluate(f"[...document.querySelectorAll('{selector}')].map(found => found.textContent)")


@pytest.fixture
def firefox(tmp_path):
    program = shutil.which("firefox-esr") or shutil.which("firefox") or pytest.skip("needs Firefox on PATH")
    profile, port = tmp_path / "profile", tmp_path / "profile/MarionetteActivePort"
    profile.mkdir()
    preferences = PREFERENCES | {"browser.download.dir": str(tmp_path)}
    (profile / "user.js").write_text("".join(f"user_pref({json.dumps(item)[1:-1]});\n" for item in preferences.items()))
    with subprocess.Popen([program, "--headless", "--marionette", "--no-remote", "--profile", profile]) as process:
        try:
            address = "127.0.0.1", int(wait_for(lambda: port.exists() and port.read_text()))
            with (
                socket.create_connection(address, PATIENCE_SECONDS) as connection,
                connection.makefile("rwb") as stream,
            ):
                yield Firefox(stream)
        finally:
            process.terminate()


def test_a_view_is_searched_reloaded_and_saved(firefox, cli, tmp_path):
    names = [f"fx/=é {number:02}.dxil" for number in range(60)]
    old, new = both(tmp_path, dict.fromkeys([*names, "=1"], LEAN), dict.fromkeys([*names, "=1"], UNOPTIMISED))
    assert cli("report", new, "--baseline", old, "-o", tmp_path / "report.html").code == 0

    firefox.do("Navigate", url=(tmp_path / "report.html").as_uri() + "#folder=fx/&metric=none")
    assert "metric=none" in firefox.texts("#address-problem")[0]
    assert firefox.texts("#shaders-note") == ["1 to 50 of 60"]
    assert len(firefox.texts(".chart .trace")) >= 4
    firefox.do("ElementClick", "#treemap-path button")
    firefox.do("ElementSendKeys", "#search", text="stage=compute and new.insts>1.")
    assert "not understood" in firefox.texts("#search-problem")[0]
    firefox.do("ElementSendKeys", "#search", text="05*old.insts")
    assert firefox.texts("#search-problem, #shaders-note") == ["", "1 to 50 of 61"]

    firefox.do("ElementClick", "#shaders th")
    firefox.evaluate("shaders.scrollTop = 1e6")
    assert (
        firefox.evaluate(
            "shaders.querySelector('th').getBoundingClientRect().top - shaders.getBoundingClientRect().top"
        )
        == 0
    )
    firefox.do("ElementClick", "#next")
    firefox.do("ElementClick", "#shaders td")
    firefox.do("Refresh")
    assert firefox.texts("#shaders td span") == names[49:]
    assert firefox.texts("dialog[open] h2") == [names[49]]
    firefox.do("Back")
    wait_for(lambda: not firefox.texts("dialog[open]"))

    firefox.do("ElementClick", "#save")
    saved = tmp_path / "shaders.csv"
    rows = csv.DictReader(wait_for(lambda: saved.exists() and saved.read_text("utf-8-sig")).splitlines())
    assert [(row["name"], int(row["new_insts"])) for row in rows] == [
        (name, dxc(UNOPTIMISED)) for name in ["'=1", *names]
    ]
