"""Scans that were saved with each schema keep opening. The files are never written again."""

from pathlib import Path

import pytest
from support import expected

import dxilkit


@pytest.mark.parametrize("suffix", ["csv", "jsonl", "sqlite", "parquet"])
def test_schema_1_opens_whole(suffix):
    rows = list(dxilkit.scan(Path(__file__).with_name("schema_1") / f"scan.{suffix}"))

    assert [(row["name"], row["stage"]) for row in rows] == [
        ("uav_access.cs.dxil", "compute"),
        ("gs_streams.gs.dxil", "geometry"),
    ]
    for row in rows:
        assert {name: row[name] for name in dxilkit.COUNTER_NAMES} == expected()[f"cases/{row['name']}"]["counters"]
