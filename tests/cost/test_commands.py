"""Costs in `cost`, `inspect`, `scan`, `check` and `diff`."""

import json
import re
from collections import Counter

import pytest
from compare.builds import as_json, both
from container.tokens import op, shader
from support import FIXTURES, dumpbin, expected, fixture_bytes, join_parts, split_parts

import dxilkit
from dxilkit.container.build_info import SourceFile
from dxilkit.reflection.source_lines import SourceText

COSTS = FIXTURES / "costs"
LIT, EDITED = COSTS / "lit.debug.dxil", COSTS / "lit_edited.debug.dxil"
FEW, MANY, OUTSIDE = "costs/taps.few.dxil", "costs/taps.many.dxil", "costs/calls.outside.dxil"
LEGACY = shader(op(62))


def lines_in(text):
    """The instructions at each file and line of DXC's disassembly."""
    nodes = dict(re.findall(r"^(!\d+) = (.*)", text, re.MULTILINE))

    def field(node, name):
        return re.search(rf'\b{name}: ("[^"]*"|[!\d]+)', nodes[node])[1]

    places = re.findall(r"^  (?!call void @llvm\.dbg).*!dbg (!\d+)", text, re.MULTILINE)
    files = (
        field(field(field(place, "scope"), "file"), "filename").strip('"').replace("\\5C", "\\") for place in places
    )
    return Counter(zip(files, (int(field(place, "line")) for place in places), strict=True))


@pytest.mark.parametrize("name", [name for name in expected() if ".debug" in name and name.endswith(".dxil")])
def test_instructions_by_line_are_those_in_dxcs_text(name):
    lines = dxilkit.load(FIXTURES / name).cost.lines

    assert {(line.file, line.line): line.insts for line in lines or ()} == lines_in(dumpbin(name))


def test_a_function_includes_what_was_inlined_into_it(cli):
    found = json.loads(cli("cost", "--json", LIT).out)

    main, shine = found["functions"]
    assert (main["name"], shine["name"]) == ("main", "shine")
    assert shine["est_cycles"] == found["files"][0]["est_cycles"] < main["est_cycles"] <= found["est_cycles"]
    assert found["lines"][0]["text"] == "float3 halfway = normalize(light + eye);"


@pytest.mark.parametrize("width", [80, 120])
def test_the_view_fits_the_terminal_and_calls_its_figures_estimates(cli, monkeypatch, terminal, width):
    terminal(width)
    monkeypatch.chdir(COSTS)

    out = cli("cost", LIT.name).out

    assert max(map(len, out.splitlines())) <= width and len(out.splitlines()) < 40
    assert "Estimates, fitted to AMD RDNA 2" in out and "shine.hlsli:3  float3 halfway" in out


def test_a_pdb_gives_a_stripped_shader_its_lines(cli):
    stripped = FIXTURES / "odd/shipped.dxil"

    assert "--pdb" in cli("cost", stripped).out
    assert "picking[uint2(position.xy)]" in cli("cost", stripped, "--pdb", FIXTURES / "odd").out


def test_damaged_debug_information_costs_only_the_lines(cli, tmp_path):
    parts = [
        (name, data[:-400] + bytes(400) if name == b"ILDB" else data) for name, data in split_parts(LIT.read_bytes())
    ]
    (path := tmp_path / "damaged.dxil").write_bytes(join_parts(parts))

    code, out, err = cli("cost", "--json", path)

    assert code == 0 and "warning" in err and json.loads(out)["lines"] is None
    assert json.loads(out)["est_cycles"] == dxilkit.load(LIT).estimates.est_cycles


def test_source_text_stays_text(cli, tmp_path, monkeypatch):
    monkeypatch.setattr(SourceText, "line", lambda *_: "\x1b[2J\u202e")

    assert "\\x1b[2J\\u202e" in cli("cost", LIT).out


def test_lines_are_found_where_they_stand_or_where_a_directive_puts_them():
    text = SourceText([SourceFile(".\\Shaders\\All.usf", 'first\r\n#line 40 "/Engine/Tone.ush"\r\n  tone\x0c();\n')])

    assert text.line("shaders/all.usf", 3) == text.line("/Engine/Tone.ush", 40) == "tone\x0c();"
    assert text.line("shaders/all.usf", 0) is text.line("other.usf", 1) is None


def test_inputs_without_estimates_say_why(cli, tmp_path):
    (legacy := tmp_path / "legacy.dxbc").write_bytes(LEGACY)

    assert "No estimate: it calls a function that it does not hold (elsewhere)" in cli("cost", FIXTURES / OUTSIDE).out
    assert "shader models 4 and 5" in cli("cost", legacy).out
    assert dxilkit.scan(legacy, columns=["cost"]).values("est_cycles") == [None]
    code, _, err = cli("cost", FIXTURES / "odd/shipped.rts")
    assert code == 2 and "holds no shader code" in err
    assert cli("cost", LIT, "--top", -1).code == 2


def test_inspect_starts_with_the_estimates(cli):
    heading, *figures = cli("inspect", FIXTURES / MANY).out.split("\n\n")[1].splitlines()

    assert heading.startswith("Cost (estimates for AMD RDNA 2")
    assert len(figures) == 2 and re.search(r"est_insts .* loop_count +1$", figures[0])


def test_the_summary_can_be_ranked_by_an_estimate(cli, tmp_path):
    paths = [FIXTURES / name for name in (FEW, MANY, OUTSIDE)]
    cli("scan", *paths, "-o", plain := tmp_path / "plain.csv")

    by_length, by_cycles = (
        cli("scan", *paths, *more).out.partition("Heaviest") for more in ([], ["--rank", "est_cycles"])
    )

    assert by_length[2].index("taps.few") < by_length[2].index("taps.many")
    assert by_cycles[2].index("taps.many") < by_cycles[2].index("taps.few")
    assert "1 more with no estimate" in by_cycles[0] and "estimates for AMD RDNA 2" in by_cycles[0]
    assert "--columns cost" in cli("scan", plain, "--rank", "est_cycles").err


@pytest.mark.parametrize(("name", "rule"), [(FEW, None), (MANY, "[budget]"), (OUTSIDE, "that it does not hold")])
def test_a_budget_on_an_estimate(cli, name, rule):
    code, out, _ = cli("check", FIXTURES / name, "--fail-if", "est_cycles > 1000")

    assert code == bool(rule) and (rule or "") in out


def test_a_diff_of_builds_points_out_a_new_loop_though_the_code_is_shorter(cli, tmp_path):
    builds = both(tmp_path, {"blur": FEW, "same": MANY}, {"blur": MANY, "same": MANY})

    found = as_json(cli, *builds)

    assert found["new_loops"] == [{"shader": "blur", "old": 0, "new": 1}]
    assert (found["totals"]["insts"]["helped"], found["estimates"]["est_cycles"]["hurt"]) == (1, 1)
    assert re.search(r"New loops\n.*\n  blur ", cli("diff", *builds).out)
    assert "#### New loops" in cli("diff", *builds, "--markdown").out
    assert not dxilkit.diff(*builds).gate("new.loop_count > old.loop_count")


@pytest.mark.parametrize("flag", ["--fail-if", "--fail-if-total"])
def test_a_gate_fails_for_a_shader_with_no_estimate_and_totals_leave_it_out(cli, tmp_path, flag):
    builds = both(tmp_path, *({"taps": taps, "library": OUTSIDE} for taps in (MANY, FEW)))

    code, out, _ = cli("diff", *builds, flag, "new.est_cycles > old.est_cycles")

    assert code == 1 and "1 could not be tested" in out
    assert dxilkit.diff(*builds).estimates["est_cycles"].new == dxilkit.load(FIXTURES / FEW).estimates.est_cycles
    assert cli("diff", *builds, flag, "new.loop_count > old.loop_count").code == 0


@pytest.mark.parametrize("suffix", ["csv", "jsonl", "sqlite", "parquet"])
def test_a_baseline_needs_the_columns_for_a_gate_on_them(cli, tmp_path, suffix):
    old, new = both(tmp_path, {"blur": FEW, "old": LEGACY}, {"blur": MANY, "old": LEGACY})
    gate = ["--fail-if", "format = 'dxil' and new.est_cycles > 20 * old.est_cycles"]
    cli("scan", old, "-o", plain := tmp_path / f"plain.{suffix}")
    cli("scan", old, "-o", full := tmp_path / f"full.{suffix}", "--columns", "cost")

    code, _, err = cli("diff", plain, new, *gate)

    assert code == 2 and "--columns cost" in err and "--columns cost" in cli("diff", plain, new).out
    assert [one["shader"] for one in as_json(cli, full, new, *gate)["gates"][0]["offenders"]] == ["blur"]


def test_a_diff_names_the_line_that_was_added_and_not_those_that_moved(cli):
    (change,) = dxilkit.diff(LIT, EDITED).lines

    assert change[:6] == ("lit_edited.hlsl", None, 14, "colour = sqrt(colour / (colour + 1));", 0, 3)
    assert re.search(r"lit_edited.hlsl:14 +new +colour = sqrt", cli("diff", LIT, EDITED).out)
    assert dxilkit.diff(LIT, LIT).lines == [] and dxilkit.diff(LIT, FIXTURES / FEW).lines is None


def test_a_shader_whose_code_is_damaged_is_an_error_and_not_a_figure(cli, tmp_path):
    (path := tmp_path / "cut.dxil").write_bytes(fixture_bytes(MANY)[:-60] + bytes(60))

    assert cli("cost", path).code == 2
    assert dxilkit.scan(path.parent, columns=["cost"]).values("est_insts") == [None]
