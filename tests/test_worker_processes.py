"""`check` and `inspect --json` of many shaders, which worker processes share."""

import json
import os
import signal
import subprocess
import sys
from contextlib import contextmanager, suppress

import pytest
from support import FIXTURES, fixture_bytes

from dxilkit.bulk.workers import in_order

SMALL = fixture_bytes("features/vs_fullscreen.vs.dxil")
STRIPPED = fixture_bytes("odd/shipped.dxil")
# Each shader is a task, so that a few are enough to start the workers.
PROGRAM = """
import multiprocessing, sys
from dxilkit.cli import main, shaders
multiprocessing.set_start_method(sys.argv.pop(1))
shaders._TASK_ITEMS = 1
main.console_main()
"""
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="needs signals and /proc")


def command(start_method, *arguments):
    return [sys.executable, "-u", "-c", PROGRAM, start_method, *map(str, arguments)]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("shaders")
    for number in range(30):
        (folder / f"{number:02}.dxil").write_bytes([SMALL, STRIPPED, SMALL[:99]][number % 3])
    return folder


@pytest.mark.parametrize(
    "arguments",
    [["inspect"], ["check", "--fail-if", "insts > 1", "--root-signature", FIXTURES / "odd/shipped.rts"]],
    ids=["inspect", "check"],
)
def test_spawned_workers_say_what_one_process_says(cli, folder, arguments):
    arguments = [*arguments, folder, "--json", "--pdb", FIXTURES / "odd"]

    run = subprocess.run(command("spawn", *arguments, "-j", 2), capture_output=True, encoding="utf-8")

    paths = dict.fromkeys(json.loads(line)["path"] for line in run.stdout.splitlines())
    assert [path for path in paths if path.endswith(".dxil")] == [
        str(folder / f"{number:02}.dxil") for number in range(30) if number % 3 < 2
    ]
    assert (run.returncode, run.stdout, run.stderr) == cli(*arguments, "-j", 1)


def test_a_few_shaders_start_no_process(folder):
    script = "import sys, dxilkit.cli.main as m; m.main(sys.argv[1:]); sys.exit('multiprocessing' in sys.modules)"

    assert subprocess.run([sys.executable, "-c", script, "check", folder], capture_output=True).returncode == 0


def test_only_a_window_of_tasks_runs_ahead():
    started = []

    results = in_order((started.append(number) or number.__neg__ for number in range(9)), 3)

    assert (next(results), started) == (0, [0, 1, 2, 3])
    assert list(results) == [-number for number in range(1, 9)]


@contextmanager
def waiting_check():
    """A check whose workers have done some tasks, and which waits for the rest of its input. Gives their ids too."""
    arguments = command("fork", "check", "-", "-j", 2, "--fail-if", "insts > 1")
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(arguments, **pipes, start_new_session=True) as process:
        try:
            process.stdin.write(SMALL * (300_000 // len(SMALL)))
            process.stdin.flush()
            process.stdout.readline()
            with open(f"/proc/{process.pid}/task/{process.pid}/children") as children:
                yield process, [int(child) for child in children.read().split()]
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


@linux_only
def test_a_worker_that_dies_is_one_line_and_no_pass():
    with waiting_check() as (process, workers):
        os.kill(workers[0], signal.SIGKILL)
        errors = process.communicate(SMALL * 500, timeout=60)[1]

    assert (process.returncode, errors.count(b"\n")) == (2, 1) and b"a worker process died" in errors


@linux_only
@pytest.mark.parametrize(("name", "code"), [("SIGINT", 130), ("SIGTERM", 143)])
def test_a_signal_to_every_process_ends_them_quietly(name, code):
    with waiting_check() as (process, _):
        os.killpg(process.pid, signal.Signals[name])
        errors = process.communicate(timeout=60)[1]

    assert (process.returncode, errors) == (code, b"")


@linux_only
def test_workers_do_not_outlive_a_killed_parent():
    with waiting_check() as (process, workers):
        process.kill()
        errors = process.communicate(timeout=60)[1]  # the pipes end only when no worker holds them

    assert (len(workers), errors) == (2, b"")
