"""The limits, the page that lists them, and an input past each family of them."""

import re

import pytest
from hostile import INPUTS
from support import ROOT

from dxilkit import limits

DEFINED = {name: value for name, value in vars(limits).items() if name.startswith("MAX_")}
UNITS = {"": 1, "KiB": 1 << 10, "MiB": 1 << 20, "GiB": 1 << 30}


def other_sources():
    paths = (path for path in (ROOT / "dxilkit").rglob("*") if path.suffix in (".py", ".pyx", ".pxd"))
    return "\n".join(path.read_text("utf-8") for path in paths if path != ROOT / "dxilkit" / "limits.py")


def test_the_page_lists_every_limit_once_with_its_value():
    rows = re.findall(r"^\| `(MAX_\w+)` \| ([\d,]+) ?(\w*) \|", (ROOT / "docs" / "limits.md").read_text("utf-8"), re.M)
    listed = [(name, int(number.replace(",", "")) * UNITS[unit]) for name, number, unit in rows]

    assert sorted(listed) == sorted(DEFINED.items())


@pytest.mark.skipif(not (ROOT / "dxilkit").is_dir(), reason="a wheel is being tested, without its sources")
def test_every_limit_is_used_and_none_is_defined_elsewhere():
    sources = other_sources()

    native = {f"MAX_{name.upper()}" for name in re.findall(r"limits\.([a-z_]+)", sources)}

    assert set(re.findall(r"limits\.(MAX_\w+)", sources)) | native >= set(DEFINED)
    assert re.findall(r"^MAX_\w+(?= =)", sources, re.M) == []


@pytest.mark.parametrize("name", [name for name, hostile in INPUTS.items() if hostile.refusal])
def test_a_hostile_input_is_refused(cli, tmp_path, name):
    (path := tmp_path / name).write_bytes(INPUTS[name].build())
    outcomes = (cli(command, path) for command in ("inspect", "disasm"))

    assert any(INPUTS[name].refusal in outcome.out + outcome.err for outcome in outcomes)
