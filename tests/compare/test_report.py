"""The report in a real browser. Each test also holds that the page logs no error and makes no request."""

import csv
import shutil
import sys
from collections import Counter

import pytest
from compare.builds import HOSTILE_NAMES, LEAN, MESH, NEW, OLD, SKY, UNOPTIMISED, archive, both, dxc, folder
from support import expected, fixture_bytes

import dxilkit
from dxilkit.tables.saved.formats import save
from dxilkit.tables.table import concatenate

BROWSERS = ("chromium", "chromium-browser", "google-chrome", "chrome", "msedge")
FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


@pytest.fixture(scope="module")
def browser():
    program = next(filter(None, map(shutil.which, BROWSERS)), None) or pytest.skip("needs Chromium or Chrome on PATH")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=FLAGS)


class Report:
    def __init__(self, page):
        self.page = page
        self.settle()

    def settle(self):
        self.page.wait_for_selector("body[aria-busy=false]")

    def search(self, text):
        self.page.fill("#search", text)
        self.settle()

    def choose(self, control, value):
        self.page.select_option(f"#{control}", value)
        self.settle()

    def click(self, selector):
        self.page.locator(selector).first.click()
        self.settle()

    def point_at(self, selector, click=False):
        """Plotly lays its own layer over its marks, so the mouse goes by position."""
        mark = self.page.locator(selector).first
        mark.scroll_into_view_if_needed()
        box = mark.bounding_box()
        place = box["x"] + box["width"] / 2, box["y"] + min(box["height"] / 2, 8)
        self.page.mouse.move(*place)
        self.page.wait_for_selector(".hovertext")
        if click:
            self.page.mouse.click(*place)
            self.settle()

    def column(self, table, position=1):
        return self.page.locator(f"#{table} td:nth-child({position})").all_text_contents()

    def traces(self, chart):
        return self.page.locator(f"#{chart}").evaluate("chart => chart.data")


@pytest.fixture
def report(browser, cli, tmp_path):
    page, faults, output = browser.new_page(viewport={"width": 1400, "height": 900}), [], tmp_path / "report.html"
    page.set_default_timeout(120_000)  # build machines can be very busy
    page.on("console", lambda message: message.type in ("error", "warning") and faults.append(message.text))
    page.on("pageerror", lambda error: faults.append(error))
    page.on("request", lambda request: request.url == output.as_uri() or faults.append(request.url))

    def open_report(*arguments, code=0):
        outcome = cli("report", *arguments, "-o", output)
        assert outcome.code == code, outcome.err
        page.goto(output.as_uri())
        return Report(page)

    yield open_report
    page.close()
    assert faults == []


def test_a_scan_is_sorted_filtered_and_charted(report, tmp_path):
    files = NEW | {"fx/copy.dxil": UNOPTIMISED}
    page = report(folder(tmp_path / "build", files))
    insts = {name: dxc(fixture) for name, fixture in sorted(files.items())}

    assert page.column("shaders") == sorted(insts, key=insts.get, reverse=True)
    assert page.column("shaders", 4) == [f"{count:,}" for count in sorted(insts.values(), reverse=True)]
    page.click("#shaders th:text-is('insts')")
    assert page.column("shaders") == sorted(insts, key=insts.get)
    page.click("#shaders th:text-is('shader')")
    assert page.column("shaders") == sorted(insts)

    operations = sum((Counter(expected()[fixture]["dxil_ops"]) for fixture in files.values()), Counter())
    (bars,) = page.traces("mix")
    assert bars["x"] == [operations[name.strip()] for name in bars["y"]] == [n for _, n in operations.most_common(12)]
    assert len(page.traces("distribution")) == 4
    assert page.traces("treemap")[0]["values"][0] == sum(insts.values())
    assert (page.column("duplicates"), page.column("duplicates", 2)) == (["fx/copy.dxil"], ["2"])

    page.search("FX\\ h")
    assert page.column("shaders") == ["fx/helped.dxil", "fx/hurt.dxil"]
    page.search(f"insts <= {dxc(SKY)}")
    assert page.column("shaders") == ["sky.dxil"]
    assert page.traces("treemap")[0]["values"][0] == dxc(SKY)
    page.search("inst>5")
    assert "no counter inst." in page.page.text_content("#search-problem")
    page.search("")
    page.choose("stage", "hull")
    assert page.column("shaders") == ["moved/after.dxil"]
    page.choose("stage", "")

    page.click("#duplicates tbody tr")
    assert page.column("shaders") == ["fx/copy.dxil", "fx/hurt.dxil"]
    page.click("#scope")
    page.point_at("#treemap .slice:has(text:text-is('fx')) .surface", click=True)
    assert page.column("shaders") == ["fx/copy.dxil", "fx/helped.dxil", "fx/hurt.dxil"]

    page.click("#shaders td:text-is('fx/hurt.dxil')")
    details = dict(zip(page.column("details"), page.column("details", 2), strict=True))
    assert details["insts"] == f"{dxc(UNOPTIMISED):,}"
    assert details["fmul"] == str(expected()[UNOPTIMISED]["llvm_ops"]["fmul"])


def test_a_diff_shows_its_regressions_in_both_themes(report, tmp_path):
    old, new = both(tmp_path, OLD | {"bad.dxil": MESH}, NEW | {"bad.dxil": fixture_bytes(MESH)[:500]})
    page = report(new, "--baseline", old, code=1)

    assert page.page.text_content(".warning") == "1 shader became unreadable"
    assert [page.column("regressions", at) for at in (1, 2, 3)] == [
        ["fx/hurt.dxil"],
        [f"{dxc(LEAN):,}"],
        [f"{dxc(UNOPTIMISED):,}"],
    ]
    assert {trace["name"]: len(trace["x"]) for trace in page.traces("scatter")} == {
        "unchanged": 3,
        "helped": 1,
        "hurt": 1,
    }
    assert page.column("shaders")[0] == "fx/hurt.dxil"
    for status, name in (("removed", "gone.dxil"), ("added", "fresh.dxil"), ("unreadable", "bad.dxil")):
        page.choose("status", status)
        assert page.column("shaders") == [name]
    page.choose("status", "")
    page.choose("metric", "gs_cut")
    assert page.column("regressions") == []

    def backgrounds():
        return page.page.evaluate("[getComputedStyle(document.body).background, scatter.layout.paper_bgcolor]")

    light = backgrounds()
    page.page.emulate_media(color_scheme="dark")
    page.page.wait_for_selector("[data-theme=dark] [aria-busy=false]")
    assert not set(backgrounds()) & set(light)
    page.click("#theme")
    assert backgrounds() == light


def test_names_stay_text_in_tables_labels_and_hover_text(report, tmp_path):
    old = archive(tmp_path / "a.zip", dict.fromkeys(HOSTILE_NAMES, LEAN))
    page = report(archive(tmp_path / "b&amp;.zip", dict.fromkeys(HOSTILE_NAMES, UNOPTIMISED)), "--baseline", old)
    labels = [f"b&amp;.zip[{name}]" for name in HOSTILE_NAMES]

    assert page.page.text_content("h1").endswith("b&amp;.zip")
    assert sorted(page.column("shaders")) == sorted(page.column("regressions")) == sorted(labels)
    assert "<img src=x onerror=window.owned=1>" in page.page.locator("#treemap text").all_text_contents()
    for word, label in (("bold", labels[2]), ("href", labels[3]), ("7*7", labels[6])):
        page.search(word)
        page.point_at("#scatter .point")
        assert page.page.text_content("#scatter .hovertext").startswith(label)
        page.page.mouse.move(0, 0)
    page.point_at("#scatter .point", click=True)
    assert page.page.text_content("#details h2") == labels[6]
    assert page.page.locator("main :is(a, b, img, script), dialog :is(a, b, img, script)").count() == 0
    assert page.page.evaluate("window.owned") is None


def test_a_hundred_thousand_saved_shaders_are_paged_and_aggregated(report, cli, tmp_path):
    cli("scan", folder(tmp_path / "one", {"a": LEAN}), "-o", tmp_path / "one.csv")
    header, row = csv.reader((tmp_path / "one.csv").read_text("utf-8-sig").splitlines())
    name, insts = header.index("name"), header.index("insts")
    with (tmp_path / "many.csv").open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(header)
        for number in range(100_000):
            row[name], row[insts] = f"level{number % 40}/shader{number}.dxil", number + 1
            writer.writerow(row)
    page = report(tmp_path / "many.csv")

    assert page.column("shaders", 4)[0] == "100,000"
    page.click("#next")
    assert page.page.text_content("#shaders-note") == "51 to 100 of 100,000"
    assert page.column("shaders", 4)[0] == "99,950"
    assert page.page.locator("*").count() < 10_000
    assert page.page.input_value("#mix-kind") == "Counters"
    page.search("shader77777.")
    assert page.column("shaders") == ["level17/shader77777.dxil"]


def test_opcodes_stay_with_their_shader_when_a_saved_row_for_a_pdb_is_left_out(report, tmp_path):
    files = {"a.pdb": "odd/shipped.pdb", "shipped.dxil": "odd/shipped.dxil", "z.dxil": UNOPTIMISED}
    build = folder(tmp_path / "build", files)
    # An earlier dxilkit saved a row for the PDB too.
    table = concatenate(dxilkit.scan(build / name, columns="llvm_ops") for name in files)
    save(str(tmp_path / "new.csv"), list(table.columns), [table])
    page = report(tmp_path / "new.csv", "--baseline", build)

    page.click("#shaders td:text-is('z.dxil')")
    details = dict(zip(page.column("details"), page.column("details", 2), strict=True))
    assert len(page.column("shaders")) == 2
    assert details["fmul"] == str(expected()[UNOPTIMISED]["llvm_ops"]["fmul"])


def test_an_empty_folder_gives_a_page_that_says_so(report, tmp_path):
    assert report(folder(tmp_path / "empty", {})).page.text_content(".warning") == "no shaders were found"


def test_a_missing_extra_says_how_to_get_it(cli, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "plotly.offline", None)

    code, _, err = cli("report", tmp_path, "-o", tmp_path / "report.html")

    assert code == 2
    assert ".[report]" in err


@pytest.mark.parametrize(("path", "output"), [("missing", "report.html"), (".", "baseline.csv")])
def test_a_failed_report_leaves_its_output_as_it_was(cli, tmp_path, path, output):
    (tmp_path / output).write_text("earlier")

    assert cli("report", tmp_path / path, "-o", tmp_path / output).code == 2
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [(output, "earlier")]


def test_a_member_of_two_packs_can_be_reported(cli, tmp_path):
    old, new = archive(tmp_path / "a.zip", OLD), archive(tmp_path / "b.zip", NEW)

    assert cli("report", new, "--baseline", old, "--member", "sky.dxil", "-o", tmp_path / "report.html").code == 0


def test_the_page_opens_ranked_by_an_estimate_and_sets_aside_shaders_without_one(report, tmp_path):
    few, many, outside = (f"costs/{name}.dxil" for name in ("taps.few", "taps.many", "calls.outside"))
    old, new = both(tmp_path, {"a": few, "b": few, "library": outside}, {"a": few, "b": many, "library": outside})
    cycles = [dxilkit.load(new / name).estimates.est_cycles for name in "ba"]

    page = report(new, "--rank", "est_cycles")

    assert page.column("shaders") == ["b", "a", "library"]
    assert page.traces("treemap")[0]["values"][0] == sum(cycles)
    assert "No estimate1" in page.page.text_content("#tiles") and page.page.is_visible("#caveat")

    page = report(new, "--baseline", old, "--rank", "est_cycles")

    assert page.column("regressions") == ["b"]
    assert f"{2 * cycles[1]:,} → {sum(cycles):,}" in page.page.text_content("#tiles")
