"""A real scheduler and real worker processes, on loopback only."""

import subprocess
import sys

import distributed
import pytest
from scan.rows import PIXEL, fill, large_pack, mixed
from support import ROOT

import dxilkit
from dxilkit import native
from dxilkit.bulk.scan import scan_batches
from dxilkit.tables.table import concatenate

LOOPBACK = {"host": "127.0.0.1", "dashboard": False, "dashboard_address": "127.0.0.1:0"}
# Dask learns its own address by aiming a socket at a public one, unless `_get_ip` is replaced.
WORKER = f"""
import asyncio, sys, distributed
distributed.utils._get_ip = lambda *arguments, **options: "127.0.0.1"
async def work():
    async with distributed.Worker(sys.argv[1], nthreads=1, **{LOOPBACK}) as worker:
        await worker.finished()
asyncio.run(work())
"""


@pytest.fixture(scope="module", autouse=True)
def loopback_only(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(distributed.utils, "_get_ip", lambda *arguments, **options: "127.0.0.1")
        patch.setenv("DASK_TEMPORARY_DIRECTORY", str(tmp_path_factory.mktemp("dask")))
        yield


@pytest.fixture(scope="module")
def cluster():
    with distributed.SpecCluster(scheduler={"cls": distributed.Scheduler, "options": {"port": 0, **LOOPBACK}}) as local:
        command = [sys.executable, "-c", WORKER, local.scheduler_address]
        workers = [subprocess.Popen(command, cwd=ROOT, stderr=subprocess.DEVNULL) for _ in range(2)]
        try:
            local.wait_for_workers(2, timeout=90)
            yield local, workers
        finally:
            for worker in workers:
                worker.kill()
                worker.wait()


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return fill(
        mixed(tmp_path_factory.mktemp("in")), {"large[1].bin": large_pack(96), "odd/bare": "odd/bare_bitcode.bc"}
    )


def test_the_same_rows_as_a_local_scan(cluster, folder, monkeypatch):
    monkeypatch.chdir(folder)
    local = dxilkit.scan(".", columns="waste,hashes")
    remote = dxilkit.scan(".", columns="waste,hashes", cluster=cluster[0].scheduler_address)

    assert len(local) == 103 and list(remote) == list(local)
    assert vars(remote.census) == vars(local.census)


def test_a_url_is_read_through_fsspec(cluster, folder):
    remote = dxilkit.scan(f"file://{folder.as_posix()}", cluster=cluster[0].scheduler_address)
    names = [name for name in remote.columns if name != "path"]
    assert list(remote.select(names)) == list(dxilkit.scan(folder).select(names))


def test_a_cluster_shares_the_cache_of_local_scans(cluster, folder, tmp_path):
    remote = dxilkit.scan(folder, cache=tmp_path / "cache", cluster=cluster[0].scheduler_address)
    local = dxilkit.scan(folder, cache=tmp_path / "cache")
    assert list(local) == list(remote) and local.census.cached == 10


def test_workers_with_other_rules_are_refused(cluster, folder, monkeypatch):
    monkeypatch.setattr(native, "RULES_VERSION", -1)
    with pytest.raises(dxilkit.UsageError, match="rules differ"):
        dxilkit.scan(folder, cluster=cluster[0].scheduler_address)


def test_a_bad_address_or_a_missing_extra_is_one_line(folder, monkeypatch):
    with pytest.raises(dxilkit.Error, match="cannot reach a Dask scheduler"):
        dxilkit.scan(folder, cluster="tcp://127.0.0.1:port")
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(dxilkit.UsageError, match=r"pip install .*\[cluster\]"):
        dxilkit.scan(folder, cluster="tcp://127.0.0.1:port")


def test_the_same_rows_when_a_worker_is_killed_midway(cluster, tmp_path):
    local, workers = cluster
    pack = large_pack(64)
    fill(tmp_path, {f"{number:02}.bin": pack for number in range(40)} | {"z": PIXEL})
    batches = []
    for batch in scan_batches([str(tmp_path)], cluster=local.scheduler_address):
        batches.append(batch)
        if sum(map(len, batches)) == 3 * 64:
            workers[0].kill()

    assert workers[0].poll() is not None
    assert list(concatenate(batches)) == list(dxilkit.scan(tmp_path))
