import os

import pytest

from dxilkit.cli.inputs import expand
from dxilkit.sources.files import walk
from dxilkit.sources.reader import read_path

posix_only = pytest.mark.skipif(os.name == "nt", reason="needs links, pipes or devices")


def make(root, *names):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).touch()


def names(*roots):
    return [file.name for file in walk(roots)]


def test_files_come_in_the_order_of_their_names_and_hidden_ones_too(tmp_path):
    wanted = [".godot/a", "B", "a-b", "a.b", "a/b/c", "a/c", "a0", "z"]
    make(tmp_path, *reversed(wanted))

    assert names(tmp_path) == wanted
    assert [file.path for file in walk([tmp_path])] == [str(tmp_path / name) for name in wanted]


def test_a_root_that_is_no_folder_is_given_as_it_is(tmp_path):
    assert list(walk([tmp_path / "missing", "-"])) == [
        (str(tmp_path / "missing"), "missing", True, None, None),
        ("-", "-", True, None, None),
    ]


def test_a_folder_that_cannot_be_listed_is_reported_and_the_walk_goes_on(tmp_path):
    make(tmp_path, "a", "gone/b", "z")
    files = walk([tmp_path])
    next(files)

    (tmp_path / "gone" / "b").unlink()
    (tmp_path / "gone").rmdir()

    assert [(file.name, bool(file.problem)) for file in files] == [("gone", True), ("z", False)]


@posix_only
def test_links_are_followed_once_and_loops_never(tmp_path):
    make(tmp_path, "root/real/a", "outside/b", "sibling")
    root = tmp_path / "root"
    links = {"alias": "real", "real/up": "..", "above": "..", "self": "self", "dangling": "x", "file": "real/a"}
    for name, target in {**links, "out": "../outside", "out2": "../outside", "../outside/back": "."}.items():
        (root / name).symlink_to(target)

    assert names(root) == ["file", "out/b", "real/a"]
    assert expand([f"{root}/**/a"]) == [f"{root}/real/a"]


@posix_only
def test_pipes_and_devices_never_block(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    (tmp_path / "device").symlink_to(os.devnull)

    assert names(tmp_path) == []
    assert "empty" in next(read_path(str(tmp_path / "pipe"))).reason
    assert "not a regular file" in next(read_path(os.devnull)).error.reason


def test_names_that_are_not_utf8_can_be_opened(tmp_path):
    try:
        make(tmp_path, "\udcff/\udce9")
    except (OSError, UnicodeError):
        pytest.skip("this file system takes only Unicode names")

    assert [os.path.isfile(file.path) for file in walk([tmp_path])] == [True]


@pytest.mark.parametrize(
    ("pattern", "wanted"),
    [
        ("new/**/*.dxil", ["a.dxil", "pc/b.dxil", "pc/x[1]/c.dxil", "xbox/b.dxil"]),
        ("./new//*/b.dxil", ["pc/b.dxil", "xbox/b.dxil"]),
        ("n?w/pc/b.dxil", ["new/pc/b.dxil"]),
        ("new/x*", ["xbox/b.dxil"]),
        ("new/*/", ["pc/b.dxil", "pc/x[1]/c.dxil", "xbox/b.dxil"]),
        ("new/xbox/**", ["b.dxil"]),
        ("new/pc/x[1]/*.dxil", ["c.dxil"]),
        ("new/[px]*/b.dxil", ["pc/b.dxil", "xbox/b.dxil"]),
        ("**/c.dxil", ["new/pc/x[1]/c.dxil"]),
    ],
)
def test_a_match_is_named_from_below_the_fixed_folders(tmp_path, monkeypatch, pattern, wanted):
    make(tmp_path / "new", "a.dxil", "pc/b.dxil", "pc/x[1]/c.dxil", "xbox/b.dxil")
    monkeypatch.chdir(tmp_path)

    assert names(*expand([pattern])) == names(*expand([f"{tmp_path}/{pattern}"])) == wanted


def test_the_system_calls_for_a_folder_do_not_grow_with_its_depth(tmp_path, monkeypatch):
    make(tmp_path, name := "d/" * 50 + "a")
    calls, lstat = [], os.lstat
    monkeypatch.setattr(os, "lstat", lambda *arguments: calls.append(arguments) or lstat(*arguments))

    assert names(tmp_path) == [name]
    assert len(calls) < 50
