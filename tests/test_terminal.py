"""Views fit a terminal without losing what tells their rows apart, and what they print can be typed back."""

import json
import re
import shutil
import zipfile

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from support import FIXTURES, fixture_bytes

from dxilkit.cli.terminal import table, wrapped

VERTEX, PIXEL = "cases/link_stages.vs.dxil", "cases/link_stages.same.dxil"
PARTS = st.sampled_from(["shaders/", "Lit", "_", "PS", "0", "1", ".dxil", "0" * 30, "abcdefghijklmnopqrstuvwxyz", "é"])
with_fixtures = settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=300)


def test_a_pipe_gets_whole_names(monkeypatch):
    monkeypatch.setenv("COLUMNS", "40")

    assert table([("long/" * 40, 1000)], indent=0) == "long/" * 40 + "  1,000"


def test_cells_wrap_at_spaces_inside_their_column(terminal):
    terminal(41)

    assert table([("uses", "derivatives, wave_ops, ray_query, discard")]).splitlines() == [
        "  uses  derivatives, wave_ops,",
        "        ray_query, discard",
    ]


def test_shortened_names_keep_the_part_that_differs(terminal):
    terminal(41)
    names = [f"game/materials/{kind}/forward/lit/with_shadows/and_fog/main.dxil" for kind in ("rock", "wood")]

    assert table([[name] for name in names], indent=0).split() == [
        "…rock/…with_shadows/and_fog/main.dxil",
        "…wood/…with_shadows/and_fog/main.dxil",
    ]


def test_a_wide_character_takes_two_columns(terminal):
    terminal(41)

    assert table([("水面", 1), ("rock", 2)], indent=0).splitlines() == ["水面  1", "rock  2"]
    assert wrapped(" ".join(["水面" * 4] * 3)).splitlines() == [f"{'水面' * 4} {'水面' * 4}", f"    {'水面' * 4}"]
    assert table([("水" * 30 + ".dxil",)], indent=0) == f"…{'水' * 17}.dxil"


def test_spare_columns_go_before_a_name_is_shortened(terminal):
    terminal(41)

    text = table([("sampler_linear_with_mipmaps", "T0", "t0,space1")], ("Name", "ID", "Bind"), "", 0, ["ID"])

    assert text.split() == ["Name", "Bind", "sampler_linear_with_mipmaps", "t0,space1"]


def test_columns_that_cannot_fit_continue_below_with_their_names(terminal):
    terminal(41)
    header = ["shader", *(f"column_{number}" for number in range(5))]

    first, second = table([("blur", *range(5))], header, "<>>>>>").split("\n\n")

    assert first.split() == [*header[:4], "blur", "0", "1", "2"]
    assert second.split() == ["shader", *header[4:], "blur", "3", "4"]


@with_fixtures
@given(st.lists(st.lists(PARTS, min_size=1, max_size=25).map("".join), min_size=1, unique=True), st.integers(40, 120))
def test_any_names_fit_and_stay_distinct(terminal, names, columns):
    terminal(columns)

    text = table([("#", name) for name in names])

    assert max(map(len, text.splitlines())) < columns
    assert len({"".join(row.split()) for row in text.split("#")[1:]}) == len(names)


def test_a_message_wraps_at_spaces_keeps_a_path_whole_and_gives_colour_no_room(terminal):
    terminal(41)
    path, red = "folder/" * 8, "\x1b[31merror\x1b[0m"

    assert wrapped(red * 8) == red * 8
    assert wrapped(f"{path}: {' '.join([red] * 7)}").splitlines() == [
        f"{path}:",
        f"    {' '.join([red] * 6)}",
        f"    {red}",
    ]


@pytest.mark.parametrize("columns", [80, 120])
@pytest.mark.parametrize(
    "command",
    [
        "inspect features",
        "inspect --all features/lib_*.dxil features/*root*.dxil",
        "cost costs",
        "scan features --rank est_cycles",
        "scan features --columns usage,cost,hashes",
        "check cases",
        "diff cases features",
        "fold cases/fold_constant_mip.ps_dxc16.dxil --suggest",
    ],
)
def test_views_fit(cli, terminal, monkeypatch, command, columns):
    monkeypatch.chdir(FIXTURES)
    terminal(columns)

    lines = cli(*command.split()).out.splitlines()

    assert 0 < max(len(line) for line in lines if len(line.split()) > 1) < columns  # a long path stays whole


def test_inspect_leaves_the_root_signature_to_all(cli):
    short, long = (
        cli("inspect", *flag, FIXTURES / "features/ps_root_signature.v11.dxil").out for flag in ([], ["--all"])
    )
    alone = cli("inspect", FIXTURES / "odd/shipped.rts").out

    assert "Root signature 1.1" in short and "DescriptorTable(" not in short
    assert "DescriptorTable(" in long and "DescriptorTable(" in alone


def test_inspect_counts_the_resources_that_it_leaves_out(cli):
    path = FIXTURES / "shipping/roots.endless_dxc16.dxil"
    resources = json.loads(cli("inspect", "--json", path).out)["resources"]
    short, long = (cli("inspect", *flag, path).out.partition("Resources")[2] for flag in ([], ["--all"]))

    assert f"and {len(resources) - 12} more (--all lists them)" in short
    assert all(f" {word} " in short for word in ("texture", "UAV"))
    assert all(resource["name"] in long for resource in resources) and "--all" not in long


@pytest.fixture
def packs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    both = bytes(16) + fixture_bytes(VERTEX) + fixture_bytes(PIXEL)
    (tmp_path / "both.bin").write_bytes(both)
    with zipfile.ZipFile("a[1].zip", "w", zipfile.ZIP_DEFLATED) as pack:
        pack.writestr("v[0].dxil", fixture_bytes(VERTEX))
        pack.writestr("p@0x0.dxil", fixture_bytes(PIXEL))
        pack.writestr("both.bin", both)


def test_each_place_that_inspect_prints_can_be_typed_back(cli, packs):
    titles = re.findall(r"^(\S+): (\w+) shader", cli("inspect", "a[1].zip", "both.bin").out, re.MULTILINE)

    assert len(titles) == 6
    for place, stage in titles:
        assert re.findall(r"^(\S+): (\w+) shader", cli("inspect", place).out, re.MULTILINE) == [(place, stage)]
        assert json.loads(cli("scan", place, "--format", "jsonl", "--cache", "cache").out)["stage"] == stage


def test_members_can_be_stages_sides_and_inputs_of_rewrites(cli, packs, tmp_path):
    vertex, pixel = "a[1].zip[v[0].dxil]", "a[1].zip[p@0x0.dxil]"

    assert "linked as vertex > pixel" in cli("check", vertex, pixel).out
    assert "1 shader compared" in cli("diff", vertex, "both.bin@0x10").out
    assert re.search(r"stage +vertex +pixel", cli("diff", vertex, pixel).out)
    assert cli("fold", pixel, "--suggest").code == 0
    assert cli("sign", "both.bin@0x10", "-o", "out.dxil").code == 0
    assert (tmp_path / "out.dxil").read_bytes()[20:] == fixture_bytes(VERTEX)[20:]


def test_a_diff_names_its_sides_as_they_were_typed(cli, packs):
    sides = "a[1].zip[v[0].dxil]", "both.bin@0x10"

    assert cli("diff", *sides).out.splitlines()[0] == " -> ".join(sides)


def test_a_pack_is_not_replaced_by_its_member(cli, packs):
    for command in ("strip", "disasm", "emit input-layout"):
        assert "input" in cli(*command.split(), "both.bin@0x10", "-o", "both.bin").err


def test_a_file_wins_over_a_member_and_a_missing_member_is_an_error(cli, packs):
    shutil.copy(FIXTURES / PIXEL, "both.bin@0x10")
    cli("scan", "both.bin", "-o", "saved.csv")

    assert "pixel shader" in cli("inspect", "both.bin@0x10").out
    for command in (["inspect"], ["scan"], ["strip", "-o", "out/"]):
        assert "no member 'x'" in cli(*command, "both.bin@0x10[x]").err
    assert "saved scan" in cli("scan", "saved.csv[x]").err
