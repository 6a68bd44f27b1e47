import html
import re

from compare.builds import HOSTILE_NAMES, LEAN, PAIRS, UNOPTIMISED, archive, as_json, both, dxc
from markdown_it import MarkdownIt

GATE = ("--fail-if", "new.insts > old.insts or name < '`|'")


def hostile_packs(root, names):
    return archive(root / "a.zip", dict.fromkeys(names, LEAN)), archive(
        root / "b.zip", dict.fromkeys(names, UNOPTIMISED)
    )


def test_the_terminal_shows_totals_and_each_kind_of_shader_apart(cli, tmp_path):
    out = cli("diff", *both(tmp_path)).out

    sections = {block.splitlines()[0]: block.splitlines()[2:] for block in out.split("\n\n")[1:]}
    firsts = {title: [line.split()[0] for line in lines] for title, lines in sections.items()}
    old, new = (sum(dxc(pair[side]) for pair in PAIRS) for side in (0, 1))
    assert sections["Totals"][0].split()[:4] == ["insts", f"{old:,}", f"{new:,}", f"{new / old - 1:+.2%}"]
    assert sections["Worst and best"][0].split()[1::2] == ["fx/hurt.dxil", "fx/helped.dxil"]
    assert [firsts[title] for title in ("More instructions", "Fewer instructions", "Added", "Removed", "Renamed")] == [
        ["fx/hurt.dxil"], ["fx/helped.dxil"], ["fresh.dxil"], ["gone.dxil"], ["moved/after.dxil"],
    ]  # fmt: skip


def test_top_shortens_lists_and_says_so_but_json_is_complete(cli, tmp_path):
    sides = hostile_packs(tmp_path, [f"{number}.dxil" for number in range(5)])

    listed = cli("diff", *sides, "--top", 2).out.split("\n\n")

    assert [section.count("and 3 more") for section in listed if section.startswith("More instructions")] == [1]
    assert len(as_json(cli, *sides, "--top", 2)["changed"]) == 5
    assert cli("diff", *sides, "--top", -1).code == 2


def test_names_stay_text_in_markdown(cli, tmp_path):
    out = cli("diff", *hostile_packs(tmp_path, HOSTILE_NAMES), "--markdown", *GATE).out

    page = MarkdownIt("commonmark").enable("table").render(out)

    assert set(re.findall(r"</?(\w+)", page)) <= {"h3", "h4", "p", "code", "table", "thead", "tbody", "tr", "th", "td"}
    shown = set(map(html.unescape, re.findall("<code>(.*?)</code>", page)))
    assert shown >= {GATE[1], *(f"b.zip[{name}]" for name in HOSTILE_NAMES)}


def test_names_cannot_move_the_cursor_or_start_a_line(cli, tmp_path):
    sides = hostile_packs(tmp_path, ["a\x1b[2J\n# b", "c"])

    for form in ((), ("--markdown",)):
        out = cli("diff", *sides, *form, *GATE).out
        assert "a\\x1b[2J\\x0a# b" in out
        assert "\x1b" not in out
        assert "\n# b" not in out


def test_json_names_each_changed_counter(cli, tmp_path):
    found = as_json(cli, *both(tmp_path), "--fail-if", "new.insts > old.insts")

    old, new = dxc(LEAN), dxc(UNOPTIMISED)
    assert (found["schema"], found["passed"], found["contents"]) == (1, False, None)
    assert found["totals"]["insts"]["worst"] == {"shader": "fx/hurt.dxil", "old": old, "new": new}
    assert found["changed"][1]["counters"]["insts"] == {"old": old, "new": new}
    assert found["gates"][0]["offenders"] == [{"shader": "fx/hurt.dxil", "old.insts": old, "new.insts": new}]
