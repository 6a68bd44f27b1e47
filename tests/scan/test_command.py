import csv
import io
import json
import os
import re
import signal
import subprocess
import sys

import pytest
from compare.builds import archive
from scan.rows import COMPUTE, FORMATS, PIXEL, SPIRV, counters, facts, fill, holds, mixed, resigned
from support import FIXTURES, ROOT, fixture_bytes, split_parts

import dxilkit
from dxilkit.bulk import scheduler
from dxilkit.cli.scan_summary import Summary
from dxilkit.tables import columns
from dxilkit.tables.table import Table

COMMAND = [sys.executable, "-m", "dxilkit", "scan"]


def squeezed(text):
    return re.sub(" +", " ", text)


@pytest.mark.parametrize("suffix", FORMATS)
def test_rows_are_saved_and_damage_exits_1(cli, tmp_path, suffix):
    folder, out = mixed(tmp_path / "in"), tmp_path / f"out.{suffix}"
    code, printed, said = cli("scan", folder, "-o", out)

    assert (code, printed) == (1, "")
    assert "4 shaders in 8 files, 2 damaged, 1 container with no code, 2 skipped, 6 rows written" in said
    assert f"dxilkit: {folder / 'b' / 'garbled.dxil'}: DXIL part, offset" in said
    assert list(dxilkit.scan(out)) == list(dxilkit.scan(folder))


def test_rows_stream_to_standard_output(cli):
    assert holds(json.loads(cli("scan", FIXTURES / PIXEL, "--format", "jsonl").out), facts(PIXEL))
    (row,) = csv.DictReader(io.StringIO(cli("scan", FIXTURES / PIXEL, "-o", "-").out))
    assert row["insts"] == str(counters(PIXEL)["insts"])


def test_standard_input_and_wildcards():
    done = subprocess.run([*COMMAND, "-", "fixtures/cases/uav_access.cs.dx*", "--format", "jsonl"], cwd=ROOT,
                          input=fixture_bytes(PIXEL), capture_output=True, check=True)  # fmt: skip
    first, second = map(json.loads, done.stdout.splitlines())
    assert holds(first, facts(PIXEL)) and holds(second, facts(COMPUTE))


def test_the_summary(cli, tmp_path):
    code, out, _ = cli("scan", fill(tmp_path, {"a": PIXEL, "b": PIXEL, "c": resigned(PIXEL, 1), "d": COMPUTE}))
    insts, size = counters(PIXEL)["insts"], len(fixture_bytes(PIXEL))
    stat = [12 + len(dict(split_parts(fixture_bytes(name)))[b"STAT"]) for name in (PIXEL, COMPUTE)]

    assert code == 0
    for line in (
        "4 shaders in 4 files",
        f"pixel 3 {3 * insts} {insts} {insts} {insts} {insts}",
        "dxil 6.0 4",
        f"duplicates, byte for byte 1 shader {size / 1000:.1f} KB",
        f"same code in another container 1 shader {size / 1000:.1f} KB",
        f"reflection parts left in 4 shaders {(3 * stat[0] + stat[1]) / 1000:.1f} KB",
        f"3 {size / 1000:.1f} KB a, b",
    ):
        assert line in squeezed(out)


def test_percentiles_and_the_heaviest_span_batches():
    summary, row = Summary(), dxilkit.scan(FIXTURES / PIXEL)
    for insts in (range(101, 201), range(1, 101)):
        summary.add(Table(row.take([0] * 100).columns | {"insts": columns.from_values("insts", insts)}))

    spread, _, heaviest, *_ = (squeezed(section).splitlines()[3:] for section in summary.sections())
    assert spread == [" pixel 200 20,100 100 180 198 200"]
    assert [int(line.split()[3]) for line in heaviest] == list(range(200, 190, -1))


def test_a_saved_scan_has_the_same_summary(cli, tmp_path):
    direct = cli("scan", FIXTURES / "features", "-o", tmp_path / "s.csv", "--columns", "waste", "--summary").out
    again = cli("scan", tmp_path / "s.csv").out
    assert "Heaviest" in again and again.partition("\n\n")[2] == direct.partition("\n\n")[2]


def test_a_question_lists_its_answers(cli):
    code, out, err = cli("scan", FIXTURES / "cases", "--where", "fp64 and name like 'number%'")
    assert code == 0 and "1 row kept" in err
    assert re.fullmatch(r"stage model size insts fp64 shader\ncompute .* 1 number_widths.double.dxil\n", squeezed(out))


def test_the_command_says_what_a_query_could_not_test(cli, tmp_path):
    said = cli("scan", mixed(tmp_path), "--where", "insts > 1", "--top", 1).err
    assert said.count("--where 'insts > 1' could not test 2 shaders") == 1


def test_no_more_files_are_skipped_than_were_seen(cli, tmp_path):
    archive(tmp_path / "pack.zip", {f"{number}.txt": b"no shader" for number in range(5)} | {"a": PIXEL})
    said = cli("scan", fill(tmp_path, {"notes": b"no shader"})).out
    assert said.startswith("1 shader in 2 files, 1 skipped and 5 members of packs skipped\n")


def test_own_output_and_cache_are_not_inputs(cli, tmp_path):
    fill(tmp_path, {"a": PIXEL, "sub/out.csv": COMPUTE})
    for _ in range(2):
        code, _, said = cli("scan", tmp_path, "-o", tmp_path / "out.csv", "--cache", tmp_path / "cache")
        assert code == 0 and said.startswith("2 shaders in 2 files") and "skipped" not in said


def test_a_wildcard_does_not_read_the_last_output(cli, tmp_path):
    fill(tmp_path, {"a": PIXEL})
    for _ in range(2):
        assert cli("scan", tmp_path / "*", "-o", tmp_path / "out.csv").code == 0
    assert len(dxilkit.scan(tmp_path / "out.csv")) == 1


def test_a_saved_scan_can_replace_itself(cli, tmp_path):
    out = tmp_path / "s.csv"
    cli("scan", FIXTURES / PIXEL, FIXTURES / COMPUTE, "-o", out)
    assert cli("scan", out, "--where", "stage = 'compute'", "-o", out).code == 0
    assert dxilkit.scan(out).values("stage") == ["compute"]


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["missing"], "missing: cannot read"),
        (["a.spv"], "a.spv: this is SPIR-V"),
        (["a", "-o", "out.xlsx"], ".csv, .jsonl, .sqlite, .parquet"),
        (["a", "-o", "no/out.csv"], "cannot write"),
        (["a", "--cache", "no/cache"], "cannot use this cache"),
        (["a", "--cache", "."], "regular file"),
        (["a", "-o", "x.csv", "--cache", "x.csv"], "two files"),
        (["a", "-j", "0"], "at least 1"),
        (["a", "--top", "-1"], "negative"),
        (["a", "--sort", "inst"], "did you mean 'insts'"),
        (["a", "--where", "1); attach 'x' as y; --"], "one expression"),
    ],
)
def test_wrong_usage_is_one_line_and_writes_nothing(cli, tmp_path, monkeypatch, arguments, said):
    monkeypatch.chdir(fill(tmp_path, {"a": PIXEL, "a.spv": SPIRV}))
    code, out, err = cli("scan", *arguments)

    assert (code, out, err.count("\n")) == (2, "", 1) and said in err
    assert sorted(os.listdir()) == ["a", "a.spv"]


def ctrl_c():
    """What Python does on SIGINT. The signal itself is ignored where the tests run as a background job."""
    signal.default_int_handler(signal.SIGINT, None)


@pytest.mark.parametrize("suffix", FORMATS)
def test_ctrl_c_leaves_the_earlier_output_whole(cli, tmp_path, monkeypatch, suffix):
    out = fill(tmp_path, {f"out.{suffix}": b"earlier"}) / f"out.{suffix}"
    rows, calls = scheduler._rows, iter([False, False, True])
    monkeypatch.setattr(scheduler, "_rows", lambda batch: ctrl_c() if next(calls) else rows(batch))

    assert cli("scan", FIXTURES, "-o", out).code == 130
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"earlier"]


@pytest.mark.parametrize("suffix", FORMATS)
def test_a_full_disk_leaves_the_earlier_output_whole(tmp_path, suffix):
    resource = pytest.importorskip("resource")
    out = fill(tmp_path, {f"out.{suffix}": b"earlier"}) / f"out.{suffix}"
    done = subprocess.run(
        [*COMMAND, FIXTURES / "cases", "-o", out], cwd=ROOT, capture_output=True, text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (5000, 5000)),
        env=os.environ | {"PYTHONDONTWRITEBYTECODE": "1"},
    )  # fmt: skip

    assert (done.returncode, done.stderr.count("\n")) == (2, 1) and "cannot write" in done.stderr
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"earlier"]


@pytest.mark.skipif(sys.platform == "win32", reason="Windows allows no such name")
def test_names_cannot_move_a_terminals_cursor(cli, tmp_path):
    fill(tmp_path, {"\x1b[2Ja": PIXEL, "\x1b[2Jb": PIXEL, "\x1b[2Jc": b"DXBC"})
    for options in ([], ["--top", "3"]):
        _, out, err = cli("scan", tmp_path, *options)
        assert "\x1b" not in out + err and "\\x1b[2Ja" in out
