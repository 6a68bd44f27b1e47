"""What every command shares: exit codes, pipes, printable text and whole outputs."""

import os
import signal
import subprocess
import sys
import time

import pytest
from support import FIXTURES, fixture_bytes

import dxilkit
from dxilkit.cli.main import COMMANDS
from dxilkit.output import replacing
from dxilkit.text import printable

DXILKIT = [sys.executable, "-m", "dxilkit"]
SHADER = FIXTURES / "odd/shipped.dxil"
posix_only = pytest.mark.skipif(os.name == "nt", reason="needs a shell, signals or modes")


@pytest.mark.parametrize("command", COMMANDS)
def test_each_command_has_help_and_refuses_no_arguments(cli, command):
    assert cli(command, "--help").out.startswith(f"usage: dxilkit {command}")
    assert cli(command).code == 2


def test_a_closed_pipe_ends_quietly():
    command = [*DXILKIT, "inspect", "--json", FIXTURES / "features"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.read(1)
        process.stdout.close()

        assert (process.stderr.read(), process.wait()) == (b"", 0)


@pytest.mark.parametrize(
    ("arguments", "code"),
    [
        (["check", SHADER], 0),
        (["check", SHADER, "--fail-if", "insts > 1"], 1),
        (["check", "--json", FIXTURES / "features", SHADER, "--fail-if", "path like '%shipped%'"], 1),
        (["diff", SHADER, SHADER, "--json", "--fail-if", "new.insts > 1"], 1),
        (["scan", FIXTURES / "features", "missing", "--format", "jsonl"], 1),
        (["disasm", SHADER], 0),
        (["disasm", "missing"], 2),
    ],
)
def test_the_verdict_does_not_depend_on_who_listens(arguments, code):
    reader, writer = os.pipe()
    os.close(reader)

    with open(writer, "wb") as unread:
        assert subprocess.call([*DXILKIT, *arguments], stdout=unread, stderr=unread) == code


@posix_only
@pytest.mark.parametrize("closing", [">&-", "2>&-", "<&- >&- 2>&-"])
def test_a_closed_stream_changes_no_verdict(closing):
    command = ["sh", "-c", f'"$@" {closing}', "sh", *DXILKIT, "check", SHADER, "--fail-if"]

    runs = [subprocess.run([*command, gate], capture_output=True) for gate in ("insts < 1", "insts > 1")]

    assert [(run.returncode, run.stderr) for run in runs] == [(0, b""), (1, b"")]


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs a device that is always full")
def test_output_that_cannot_be_written_is_one_line():
    with open("/dev/full", "wb") as full:
        run = subprocess.run([*DXILKIT, "inspect", SHADER], stdout=full, stderr=subprocess.PIPE)

    assert (run.returncode, run.stderr.splitlines()) == (2, [b"dxilkit: output: No space left on device"])


@posix_only
@pytest.mark.parametrize("name", ["SIGTERM", "SIGINT"])
def test_a_stopped_command_leaves_no_temporary_file(tmp_path, name):
    command = [*DXILKIT, "scan", "-", "-o", tmp_path / "out.csv"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdin.write(fixture_bytes("odd/shipped.dxil") * 500)  # more than a pipe holds, so it is being read
        while not any(tmp_path.iterdir()):
            time.sleep(0.01)
        process.send_signal(signal.Signals[name])
        errors = process.communicate()[1]

    assert (process.returncode, errors) == (128 + signal.Signals[name], b"")
    assert not any(tmp_path.iterdir())


@posix_only
@pytest.mark.parametrize("mode", [0o600, 0o664, 0o444, 0o755], ids=oct)
def test_a_replaced_output_keeps_its_mode(cli, tmp_path, mode):
    (out := tmp_path / "out.sqlite").touch()
    out.chmod(mode)

    assert cli("scan", SHADER, "-o", out).code == 0
    assert out.stat().st_size and out.stat().st_mode & 0o777 == mode


def test_text_from_a_file_cannot_drive_a_terminal():
    assert printable("é\x1b[2J\n\x9b\u202e\udcff") == "é\\x1b[2J\\x0a\\x9b\\u202e\\xff"


@pytest.mark.parametrize(
    ("failure", "seen"), [(KeyboardInterrupt(), KeyboardInterrupt), (OSError(28, "full"), dxilkit.Error)]
)
def test_an_unfinished_output_leaves_the_old_one(tmp_path, failure, seen):
    (tmp_path / "out").write_text("old")

    with pytest.raises(seen), replacing(tmp_path / "out") as draft, open(draft, "w") as file:
        file.write("new")
        raise failure

    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"out": "old"}


@pytest.mark.parametrize(("name", "has_lines"), [("shipped", True), ("slim", False)])
def test_disassembly_takes_names_and_lines_from_a_pdb(cli, name, has_lines):
    plain, named = (cli("disasm", FIXTURES / f"odd/{name}.dxil", *pdb).out for pdb in ([], ["--pdb", FIXTURES / "odd"]))

    assert "float4 sun;" in named and "float4 sun;" not in plain
    assert ("!DILocation" in named) == has_lines
