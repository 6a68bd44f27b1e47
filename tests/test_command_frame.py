"""What every command shares: exit codes, pipes, printable text and whole outputs."""

import subprocess
import sys

import pytest
from support import FIXTURES

import dxilkit
from dxilkit.cli.main import COMMANDS
from dxilkit.output import replacing
from dxilkit.text import printable


@pytest.mark.parametrize("command", COMMANDS)
def test_each_command_has_help_and_refuses_no_arguments(cli, command):
    assert cli(command, "--help").out.startswith(f"usage: dxilkit {command}")
    assert cli(command).code == 2


def test_a_closed_pipe_ends_quietly():
    command = [sys.executable, "-m", "dxilkit", "inspect", "--json", FIXTURES / "features"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.read(1)
        process.stdout.close()

        assert (process.stderr.read(), process.wait()) == (b"", 0)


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
