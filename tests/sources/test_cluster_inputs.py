"""Chained URLs, and a scheduler that dies: a real cluster in a process of its own, on loopback only."""

import json
import os
import subprocess
import sys
import zipfile
from contextlib import contextmanager

import pytest
from sources.building import COMPUTE, PIXEL, VERTEX
from support import FIXTURES

PAIR = [FIXTURES / "odd/shipped.pdb", FIXTURES / "odd/shipped.dxil"]
# Dask learns its own address by aiming a socket at a public one, unless `_get_ip` is replaced.
LOOPBACK_ONLY = """
import asyncio, sys, distributed
distributed.utils._get_ip = lambda *arguments, **options: "127.0.0.1"
"""
CLUSTER = """
options = {"host": "127.0.0.1", "dashboard": False, "dashboard_address": "127.0.0.1:0"}
async def serve():
    async with distributed.Scheduler(port=0, **options) as scheduler:
        async with distributed.Worker(scheduler.address, nthreads=1, **options):
            print(scheduler.address, flush=True)
            while not scheduler.tasks:
                await asyncio.sleep(0.01)
            print("busy", flush=True)
            await scheduler.finished()
asyncio.run(serve())
"""
COMMAND = """
from dxilkit.cli.main import console_main
console_main()
"""


@contextmanager
def running(program, *arguments, folder, **streams):
    command = [sys.executable, "-c", LOOPBACK_ONLY + program, *arguments]
    environment = os.environ | {"DASK_TEMPORARY_DIRECTORY": str(folder)}
    with subprocess.Popen(
        command, cwd=folder, env=environment, text=True, stdout=subprocess.PIPE, **streams
    ) as process:
        try:
            yield process
        finally:
            process.kill()


def scan(address, *arguments, folder):
    return running(COMMAND, "scan", *arguments, "--cluster", address, folder=folder, stderr=subprocess.PIPE)


def test_a_chained_url_is_read_member_by_member(tmp_path):
    (tmp_path / "here").mkdir()
    members = {"sub/a[1]": PIXEL, "sub/deep/b": VERTEX, "sub/torn": b"torn", "top": COMPUTE}
    with zipfile.ZipFile(tmp_path / "here/a.zip", "w") as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    (tmp_path / "here/a.zip").write_bytes((tmp_path / "here/a.zip").read_bytes().replace(b"torntorn", b"tornTORN"))
    urls = ["zip://sub::a.zip", "zip://top::a.zip", f"zip://::file://{tmp_path.as_posix()}/here/a.zip"]

    with (
        running(CLUSTER, folder=tmp_path, stderr=subprocess.DEVNULL) as cluster,
        scan(cluster.stdout.readline().strip(), *urls, "--format", "jsonl", folder=tmp_path / "here") as process,
    ):
        rows = [json.loads(line) for line in process.communicate(timeout=120)[0].splitlines()]

    assert [row["name"] for row in rows] == ["a[1]", "deep/b", "torn", "top", *members]
    assert [row["stage"] for row in rows] == 2 * ["pixel", "vertex", None, "compute"]
    assert rows[1]["path"] == "zip://sub/deep/b::a.zip" and "CRC" in rows[2]["error"]


@pytest.mark.parametrize("moment", ["at the first task", "after the first rows"])
def test_a_scheduler_that_dies_is_one_line(tmp_path, moment):
    (tmp_path / "pack").write_bytes(PIXEL * 200)
    with (
        running(CLUSTER, folder=tmp_path, stderr=subprocess.DEVNULL) as cluster,
        scan(cluster.stdout.readline().strip(), *["pack"] * 3000, "--format", "jsonl", folder=tmp_path) as process,
    ):
        (cluster if moment == "at the first task" else process).stdout.readline()
        cluster.kill()
        errors = process.communicate(timeout=120)[1]

    assert (process.returncode, errors.count("\n")) == (2, 1) and "the cluster failed" in errors, errors


def test_a_pdb_is_no_second_shader(tmp_path):
    with (
        running(CLUSTER, folder=tmp_path, stderr=subprocess.DEVNULL) as cluster,
        scan(cluster.stdout.readline().strip(), *PAIR, "--format", "jsonl", folder=tmp_path) as process,
    ):
        assert json.loads(process.communicate(timeout=120)[0])["name"] == "shipped.dxil"
