"""Small builds made of fixtures, whose differences follow from DXC's counters."""

import json
import zipfile

from support import expected, fixture_bytes

LEAN, UNOPTIMISED = "features/cs_doubles.cs.dxil", "features/cs_doubles.od.dxil"
ARRAYS, ARRAYS_UNOPTIMISED = "features/ps_static_arrays.ps.dxil", "features/ps_static_arrays.od.dxil"
SKY, REFLECTED, STRIPPED = (
    "features/vs_fullscreen.vs.dxil",
    "cases/cbuffer_fields.ps66.dxil",
    "cases/cbuffer_fields.stripped.dxil",
)
HAIR, MESH, WAVES = "features/tess_hair.hs.dxil", "features/meshlets.ms.dxil", "features/cs_wave_ops.cs.dxil"

OLD = {
    "fx/hurt.dxil": LEAN, "fx/helped.dxil": ARRAYS_UNOPTIMISED, "sky.dxil": SKY, "stripped.dxil": REFLECTED,
    "before.dxil": HAIR, "gone.dxil": MESH,
}  # fmt: skip
NEW = {
    "fx/hurt.dxil": UNOPTIMISED, "fx/helped.dxil": ARRAYS, "sky.dxil": SKY, "stripped.dxil": STRIPPED,
    "moved/after.dxil": HAIR, "fresh.dxil": WAVES,
}  # fmt: skip
PAIRS = [(LEAN, UNOPTIMISED), (ARRAYS_UNOPTIMISED, ARRAYS), (SKY, SKY), (REFLECTED, STRIPPED), (HAIR, HAIR)]
HOSTILE_NAMES = [
    "</script><script>window.owned=1</script>", "<img src=x onerror=window.owned=1>", "<b>bold</b>&amp;",
    '<a href="page.html">link</a>', "a|b`c", "[link](page.html) *em* @team #1", "{{7*7}} %{x}", "__proto__/constructor",
]  # fmt: skip


def dxc(fixture, counter="insts"):
    return expected()[fixture]["counters"][counter]


def contents(item):
    return item if isinstance(item, bytes) else fixture_bytes(item)


def folder(path, files):
    """`files` gives a fixture's name, or bytes, for each name."""
    path.mkdir(parents=True)
    for name, item in files.items():
        (path / name).parent.mkdir(parents=True, exist_ok=True)
        (path / name).write_bytes(contents(item))
    return path


def archive(path, members):
    with zipfile.ZipFile(path, "w") as pack:
        for name, item in members.items():
            pack.writestr(name, contents(item))
    return path


def both(root, old=OLD, new=NEW):
    return folder(root / "old", old), folder(root / "new", new)


def as_json(cli, *arguments):
    outcome = cli("diff", *arguments, "--json")
    assert outcome.code in (0, 1), outcome.err
    return json.loads(outcome.out)
