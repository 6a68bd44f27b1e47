"""The report in Chromium. Each test also holds that the page logs no error and makes no request."""

import csv
import shutil
import sys
from collections import Counter
from itertools import product
from unicodedata import normalize
from urllib.parse import parse_qsl, urlencode, urlsplit

import numpy as np
import pytest
from compare.builds import (
    HAIR,
    HOSTILE_NAMES,
    LEAN,
    MESH,
    NEW,
    OLD,
    REFLECTED,
    SKY,
    STRIPPED,
    UNOPTIMISED,
    archive,
    both,
    dxc,
    folder,
)
from sources.building import shadermake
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
DXBC = "fxc/material.ps.dxbc"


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
        """The cells' texts, without the notes under a name."""
        cells = self.page.locator(f"#{table} td:nth-child({position})")
        return cells.evaluate_all("cells => cells.map(cell => cell.firstChild.textContent)")

    def notes(self, table):
        cells = self.page.locator(f"#{table} td:first-child:has(small)")
        return dict(cells.evaluate_all("cells => cells.map(cell => [cell.title, cell.lastChild.textContent])"))

    def text(self, selector):
        return self.page.text_content(selector)

    def address(self):
        return dict(parse_qsl(urlsplit(self.page.evaluate("location.href")).fragment))

    def go(self, script, argument=None):
        """Runs a script that changes the address, and waits for the page to have seen that."""
        seen = "new Promise(seen => addEventListener('hashchange', () => seen(), {once: true}))"
        self.page.evaluate(f"argument => {{ const seen = {seen}; {script}; return seen; }}", argument)
        self.settle()

    def saved_rows(self):
        with self.page.expect_download() as download:
            self.page.click("#save")
        text = download.value.path().read_text("utf-8")
        assert text.startswith("\ufeffname,")
        return list(csv.DictReader(text[1:].splitlines()))

    def traces(self, chart):
        return self.page.locator(f"#{chart}").evaluate("chart => chart.data")


@pytest.fixture
def report(browser, cli, tmp_path):
    page, faults, output = browser.new_page(viewport={"width": 1400, "height": 900}), [], tmp_path / "report.html"
    page.set_default_timeout(120_000)  # build machines can be very busy
    page.on("console", lambda message: message.type in ("error", "warning") and faults.append(message.text))
    page.on("pageerror", lambda error: faults.append(error))
    page.on(
        "request",
        lambda request: request.url.startswith(output.as_uri()) or faults.append(request.url),
    )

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
    assert "no counter inst; try insts" in page.page.text_content("#search-problem")
    page.search("")
    page.choose("stage", "hull")
    assert page.column("shaders") == ["moved/after.dxil"]
    page.choose("stage", "")

    page.click("#duplicates tbody tr")
    assert page.column("shaders") == ["fx/copy.dxil", "fx/hurt.dxil"]
    page.click("#scope button")
    page.point_at("#treemap .slice:has(text:text-is('fx')) .surface", click=True)
    assert page.column("shaders") == ["fx/copy.dxil", "fx/helped.dxil", "fx/hurt.dxil"]

    page.click("#shaders [title='fx/hurt.dxil']")
    details = dict(zip(page.column("details"), page.column("details", 2), strict=True))
    assert details["insts"] == f"{dxc(UNOPTIMISED):,}"
    assert details["fmul"] == str(expected()[UNOPTIMISED]["llvm_ops"]["fmul"])


def test_a_diff_shows_its_regressions_in_both_themes(report, tmp_path):
    old, new = both(tmp_path, OLD | {"bad.dxil": MESH}, NEW | {"bad.dxil": fixture_bytes(MESH)[:500]})
    page = report(new, "--baseline", old, code=1)

    assert page.page.text_content(".warning") == "1 shader became unreadable"
    worst = [page.column("regressions", at)[0] for at in (1, 2, 3, 4)]
    assert worst == ["fx/hurt.dxil", "insts", f"{dxc(LEAN):,}", f"{dxc(UNOPTIMISED):,}"]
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
        assert page.text("#scatter .hovertext").startswith(label)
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

    page.click("#shaders [title='z.dxil']")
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


def test_a_view_survives_a_reload_and_the_back_button(report, tmp_path):
    copies = {f"fx/é &#%+/{number:02}.dxil": LEAN for number in range(60)}
    old, new = both(tmp_path, OLD | copies, NEW | copies)
    page = report(new, "--baseline", old)
    assert page.address() == {}

    page.search("insts")
    page.search("insts>1 and é")
    page.choose("stage", "compute")
    page.choose("status", "identical")
    page.choose("metric", "floats")
    page.choose("mix-kind", "LLVM opcodes")
    page.choose("scatter-kind", "change")
    page.point_at("#treemap .slice:has(text:text-is('fx/é &#%+/')) .surface", click=True)
    page.click("#duplicates tbody tr")
    page.click("#shaders th:text-is('shader')")
    page.click("#shaders th:text-is('shader')")
    page.click("#next")
    page.click("#shaders tbody tr")

    def view():
        controls = page.page.locator("input, select").evaluate_all("all => all.map(control => control.value)")
        return controls, page.text("#scope"), page.column("shaders"), page.page.is_visible("#details")

    before = view()
    assert before[2:] == (sorted(copies)[9::-1], True)
    assert len(page.address()) == 12
    page.page.reload()
    page.settle()
    assert view() == before
    assert (page.text("#details h2"), page.text("#address-problem")) == ("fx/é &#%+/09.dxil", "")

    page.go("history.back()")
    assert view() == (*before[:3], False)
    page.go("history.go(-11)")  # the two searches are one step
    assert (page.address(), page.page.input_value("#search"), page.text("#scope")) == ({}, "", "")


def test_an_address_that_the_page_cannot_show_is_reported_and_left_out(report, tmp_path):
    page = report(folder(tmp_path / "build", NEW))
    everything = page.column("shaders")
    keys = "stage status metric folder copies change sort order page mix scatter shader constructor"
    values = ["__proto__", "-1", "%", HOSTILE_NAMES[1], "sky.dxil\tlength", "x" * 5000]

    for key in keys.split():
        for value in values if key in ("metric", "shader") else values[:2]:
            page.go("location.hash = argument", urlencode({key: value, "search": "dxil"}))
            assert f"“{key}={value[:8]}" in page.text("#address-problem")
            assert len(page.text("#address-problem")) < 200
            assert page.column("shaders") == everything
    page.go("location.hash = 'page=999&stage=hull&search=%E0%A4+or+after'")
    assert (page.column("shaders"), page.text("#address-problem")) == (["moved/after.dxil"], "")
    assert page.page.locator("nav img").count() == 0


def test_namesakes_have_addresses_of_their_own(report, tmp_path):
    twice = shadermake({"A=1": fixture_bytes(LEAN)}) + shadermake({"A=1": fixture_bytes(SKY)})[4:]
    page = report(folder(tmp_path / "build", {"a.bin": twice}))
    assert page.column("shaders") == ["a.bin[A=1]"] * 2

    page.click("#shaders tbody tr:has-text('vertex')")
    page.page.reload()
    page.settle()
    assert "stagevertex" in page.text("#details dl")


def test_saved_rows_are_those_in_view_and_text_stays_text(report, tmp_path):
    values = ["=1+1", "+1", "-1", "@SUM(A1)", " =1", "'a", "007", "1e5", "1-2", "MAR1", "TRUE", "#N/A", "12:30 PM"]
    plain = ['a,"b";c', "é日本", *(f"shader{number}" for number in range(50))]
    table = dxilkit.scan(folder(tmp_path / "one", {"a": LEAN})).take([0] * len(values + plain) + [0])
    table.columns["name"][:] = [*values, *plain, "left out"]
    table.columns["hash"][:] = b"123456789012e456"
    table.columns["model"][:] = "6.10"
    table.columns["insts"][:] = range(len(table), 0, -1)
    save(str(tmp_path / "scan.jsonl"), list(table.columns), [table])
    page = report(tmp_path / "scan.jsonl")

    page.search("insts>1 model>6.9")
    rows = page.saved_rows()

    assert [row["name"] for row in rows] == [f"'{value}" for value in values] + plain
    assert [row["insts"] for row in rows] == [str(count) for count in range(len(table), 1, -1)]
    assert {(row["hash"], row["model"], row["stage"], row["error"]) for row in rows} == {
        ("'123456789012e456", "'6.10", "compute", "")
    }


def test_saved_rows_of_a_diff_have_both_sides(report, tmp_path):
    old, new = both(tmp_path)
    saved = report(new, "--baseline", old).saved_rows()

    rows = {row["name"]: (row["status"], row["was"], row["old_insts"], row["new_insts"]) for row in saved}
    assert rows["fx/hurt.dxil"] == ("changed", "", str(dxc(LEAN)), str(dxc(UNOPTIMISED)))
    assert rows["gone.dxil"] == ("removed", "", str(dxc(MESH)), "")
    assert rows["moved/after.dxil"][:2] == ("renamed", "before.dxil")


def test_long_names_keep_what_tells_them_apart(report, tmp_path):
    defines = list(product(range(4), range(3)))
    names = [
        f"ALPHA_TESTED=0 CLEAR_COAT=1 LIGHTS={a} NORMAL_MAP=1 PROBES=1 TAPS={b} VERTEX_COLOURS=0" for a, b in defines
    ]
    path = f"engine/content/{'0123456789abcdef' * 4}/material.bin"
    old, new = both(
        tmp_path, *({path: shadermake(dict.fromkeys(names, fixture_bytes(code)))} for code in (LEAN, UNOPTIMISED))
    )
    page = report(new, "--baseline", old)
    short = [f"…/material.bin[ALPHA_TESTED=0 … LIGHTS={a} … TAPS={b} …]" for a, b in defines]

    assert page.column("shaders") == page.column("regressions") == short
    assert page.page.get_attribute("#shaders td", "title") == f"{path}[{names[0]}]"
    page.search("lights=2 taps=1")
    page.point_at("#scatter .point")
    assert page.text("#scatter .hovertext").startswith(short[7])
    page.page.set_viewport_size({"width": 375, "height": 700})
    assert page.page.locator("td").evaluate_all(
        "cells => cells.every(cell => cell.scrollWidth <= cell.clientWidth + 1)"
    )


def test_long_names_that_would_read_the_same_stay_whole(report, tmp_path):
    stem = "a_rather_long_name_for_a_shader_that_goes_on_and_on"
    names = [f"{stem}_{order}_ps.dxil" for order in ("fog_sky", "sky_fog")]
    names += [f"{'0' * 63}{digit}/a.dxil" for digit in "12"]

    assert sorted(report(folder(tmp_path / "build", dict.fromkeys(names, SKY))).column("shaders")) == sorted(names)


def test_a_search_takes_tests_as_gates_have_them_and_every_hash(report, tmp_path):
    accented = {normalize("NFD", "café.dxil"): SKY, normalize("NFC", "thé format=2 or.dxil"): SKY}
    old, new = both(tmp_path, OLD | accented, NEW | accented)
    page = report(new, "--baseline", old)
    decomposed, composed = accented
    searches = {
        "stage=hull": ["moved/after.dxil"],
        "Stage = 'compute' AND new.insts > 1.05 * old.insts": ["fx/hurt.dxil"],
        "new.insts<old.insts": ["fx/helped.dxil"],
        f"old.insts = {dxc(MESH)} or status=added": ["fresh.dxil", "gone.dxil"],
        "fx/ size<1,000,000 and size > 1,000 name != fx/hurt.dxil": ["fx/helped.dxil"],
        normalize("NFC", "CAFÉ"): [decomposed],
        normalize("NFD", "thé"): [composed],
        "format=2": [composed],
        '" or"': [composed],
        fixture_bytes(MESH)[4:20].hex().upper(): ["gone.dxil"],  # the digests in their headers
        fixture_bytes(LEAN)[4:20].hex(): ["fx/hurt.dxil"],
        f"digest={fixture_bytes(HAIR)[4:20].hex()}": ["moved/after.dxil"],
    }
    [hashes] = dxilkit.scan(new / "fresh.dxil", columns="hashes,waste")
    for kind in ("hash", "code_hash", "shader_hash", "vkd3d_proton", "migoto", "reshade"):
        searches["0x" + hashes[kind].removeprefix("0x")] = ["fresh.dxil"]

    for search, names in searches.items():
        page.search(search)
        assert (sorted(page.column("shaders")), page.text("#search-problem")) == (names, ""), search


def test_a_search_that_is_not_understood_says_so_and_hides_nothing(report, tmp_path):
    old, new = both(tmp_path)
    page = report(new, "--baseline", old)
    everything = page.column("shaders")
    problems = {
        "whole number": ["insts>1.000", "insts>1,00", "insts > 1 000", "insts>1k", "insts=>5"],
        "a test reads": ["insts>", "insts≥5", "stage:pixel", "(insts>1)", "insts>1 && ints>1", "new.insts - 1 > 5"],
        "no counter 9": ["9>insts>5"],
        "one of pixel": ["stage=ps"],
        "takes = or !=": ["stage>pixel"],
        "as in 6.6": ["model>=60"],
        "“not”": ["not stage=pixel"],
        "is no figure": ["old.stage=pixel"],
        "longer than": ["a " * 501],
    }

    for problem, searches in problems.items():
        for search in searches:
            page.search(search)
            assert problem in page.text("#search-problem"), search
            assert page.column("shaders") == everything
    page.search("nowhere")
    assert (page.text("#search-problem"), page.text("#regressions")) == ("", "No shader in view is in both builds")


def test_a_regression_shows_whichever_counter_it_is_in(report, tmp_path):
    table = dxilkit.scan(folder(tmp_path / "build", {"a": LEAN, "b": LEAN}))
    save(str(tmp_path / "old.csv"), list(table.columns), [table])
    table.columns["barrier"][0], table.columns["tex_store"][0], table.columns["floats"][1] = 1, 3, 99
    save(str(tmp_path / "new.csv"), list(table.columns), [table])
    page = report(tmp_path / "new.csv", "--baseline", tmp_path / "old.csv")

    assert (page.column("regressions"), page.column("regressions", 2)) == (["a", "b"], ["barrier", "floats"])
    assert page.notes("regressions") == {"a": f"also tex_store +{3 - dxc(LEAN, 'tex_store')}"}
    page.click("#risen button:text-is('floats 1')")
    assert page.column("regressions") == page.column("shaders") == ["b", "a"]


def test_rows_that_are_not_compared_say_what_they_were_and_why(report, cli, tmp_path):
    cut = fixture_bytes(MESH)[:500]
    old, new = both(
        tmp_path,
        OLD | {"bad.dxil": HAIR, "mended.dxil": cut},
        NEW | {"bad.dxil": cut, "mended.dxil": SKY, "notes.txt": b"notes"},
    )
    cli("scan", old, "-o", tmp_path / "old.csv")
    error = dxilkit.scan(new).where("name = 'bad.dxil'")[0]["error"]
    page = report(new, "--baseline", tmp_path / "old.csv", code=1)

    assert page.notes("shaders") == {
        "gone.dxil": f"removed: only in the baseline; it had {dxc(MESH)} insts",
        "moved/after.dxil": "renamed: the same bytes as before.dxil in the baseline",
        "bad.dxil": f"unreadable: {error}; it had {dxc(HAIR)} insts",
        "mended.dxil": f"repaired: in the baseline, {error}",
        "fresh.dxil": "added: only in the new build",
    }
    assert page.text("summary") == f"Skipped in {new}: 1 file"
    assert "old.csv was saved without estimates" in page.text("p.remark")
    assert "no shader has it in both builds" in page.text("#tiles")
    assert "est_cycles" in page.page.locator("#shaders th").all_text_contents()


def test_a_treemap_tells_a_remainder_from_its_folder_and_has_a_way_up(report, tmp_path):
    table = dxilkit.scan(folder(tmp_path / "one", {"a": LEAN})).take([0] * 102)
    table.columns["name"][:] = ["other", "a/b/large", *(f"a/b/small{number}" for number in range(100))]
    table.columns["insts"] = np.array([10_000, 10_000, *[4] * 100])
    save(str(tmp_path / "scan.csv"), list(table.columns), [table])
    page = report(tmp_path / "scan.csv")

    [boxes] = page.traces("treemap")
    assert (boxes["labels"][-1], boxes["hovertext"][-1]) == (
        "+ 100 smaller",
        "100 smaller of the 101 shaders in<br>a/b/<br>400 insts of its 10,400",
    )
    page.point_at("#treemap .slice:has(text:text-is('b')) .surface", click=True)
    assert page.page.locator("#treemap-path button").all_text_contents() == ["↑ All shaders", "↑ a/"]
    page.click("#treemap-path button:last-child")
    assert (page.address(), page.text("#shaders-note")) == ({"folder": "a/"}, "1 to 50 of 101")
    page.click("#treemap-path button")
    assert (page.address(), page.text("#shaders-note")) == ({}, "1 to 50 of 102")


def test_the_opcode_mix_says_which_format_it_leaves_out(report, tmp_path):
    page = report(folder(tmp_path / "build", {"a": LEAN, "b": SKY, "legacy": DXBC}))

    assert page.text("#mix-gap").startswith("Leaves out 1 DXBC shader.")
    page.search("format=dxbc")
    assert (page.page.input_value("#mix-kind"), page.text("#mix-gap")) == ("SM4 and SM5 opcodes", "")
    page.search("")
    page.choose("mix-kind", "SM4 and SM5 opcodes")
    assert page.text("#mix-gap").startswith("Leaves out 2 DXIL shaders.")


def test_picking_a_cost_sorts_by_it(report, tmp_path):
    page = report(folder(tmp_path / "build", NEW))
    page.click("#shaders th:text-is('shader')")

    page.choose("metric", "sig_st")

    assert page.text("#shaders [aria-sort=descending]") == "sig_st"
    assert list(map(int, page.column("shaders", 4))) == sorted(
        (dxc(code, "sig_st") for code in NEW.values()), reverse=True
    )


@pytest.mark.parametrize("width", [375, 1400])
def test_headings_and_figures_stay_in_view(report, tmp_path, width):
    names = [f"some/folder/of/shaders/a_long_name_for_number_{number}.dxil" for number in range(50)]
    old, new = both(tmp_path, dict.fromkeys(names, LEAN), dict.fromkeys(names, UNOPTIMISED))
    page = report(new, "--baseline", old)
    page.page.set_viewport_size({"width": width, "height": 700})

    for table, heading in (("regressions", "%"), ("shaders", "insts"), ("shaders", "change")):
        page.page.locator(f"#{table}").evaluate("box => { box.scrollTop = 1e6; box.scrollIntoView(false); }")
        is_on_top = """cell => {
            const { right, top } = cell.getBoundingClientRect();
            return document.elementFromPoint(right - 3, top + 3) === cell;
        }"""
        assert page.page.locator(f"#{table} th:text-is('{heading}')").evaluate(is_on_top), (table, heading)


def test_interface_changes_are_told_once_and_lead_to_their_shaders(report, cli, tmp_path):
    surface = "changes/surface.{}_dxc16.dxil".format
    before = dict.fromkeys(["a", "b", "moved", "same"], surface("base")) | {"cs": "changes/group.square_dxc16.dxil"}
    after = {"a": surface("fields"), "b": surface("fields"), "moved": surface("register"), "same": surface("constant")}
    old, new = both(tmp_path, before, after | {"cs": "changes/group.line_dxc16.dxil"})
    page = report(new, "--baseline", old)

    assert page.column("interface", 2) == ["2", "1", "1"]
    assert page.page.locator("#interface tbody tr:first-child div").all_text_contents() == [
        "layout of Material.albedo: float4 at 0 → float4 at 16",
        "layout of Material.emissive: float4 at 16 → float4 at 0",
    ]
    assert "Interface changed4" in page.text("#tiles")
    told = {"a": "layout changed", "b": "layout changed", "moved": "bindings changed", "cs": "threads changed"}
    assert page.notes("shaders") == told
    assert [row["name"] for row in page.saved_rows() if row["layout_changed"] == "1"] == ["a", "b"]
    for search, names in {"bindings_changed": ["moved"], "interface_changed=0": ["same"], "": sorted(before)}.items():
        page.search(search)
        assert sorted(page.column("shaders")) == names
    page.click("#interface tbody tr")
    page.page.reload()
    page.settle()
    assert page.column("shaders") == ["a", "b"]
    page.click("#shaders tbody tr")
    assert "Material.emissive" in page.text("#details dl")

    cli("scan", old, "--columns", "interface", "-o", tmp_path / "fingerprints.csv")
    page = report(new, "--baseline", tmp_path / "fingerprints.csv")
    assert (page.column("interface")[0], page.notes("shaders")) == ("layout changed", told)

    cli("scan", old, "-o", tmp_path / "plain.csv")
    page = report(new, "--baseline", tmp_path / "plain.csv")
    page.search("layout_changed")
    assert "--columns interface" in page.text("#interface")
    assert "compares no interfaces" in page.text("#search-problem")


def test_a_layout_that_cannot_be_compared_is_not_called_unchanged(report, tmp_path):
    old, new = both(tmp_path, {"a": REFLECTED}, {"a": STRIPPED})

    assert report(new, "--baseline", old).text("#interface-note").startswith("1 shader not fully compared")
