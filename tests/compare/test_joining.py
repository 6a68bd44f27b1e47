from hypothesis import given
from hypothesis import strategies as st

from dxilkit.compare.pairs import ABSENT, join
from dxilkit.tables import columns
from dxilkit.tables.table import Table

NAMES = ("name", "member", "stage", "hash", "offset", "error")
ROWS = st.lists(
    st.tuples(
        st.sampled_from(["a", "b", "c"]),
        st.sampled_from([None, "m"]),
        st.sampled_from(["pixel", "vertex"]),
        st.sampled_from(["0" * 16, "0" * 15 + "1", "1" + "0" * 15, "f" * 16]),
        st.integers(0, 3),
        st.none(),
    ),
    max_size=14,
)


def table(rows):
    return Table({name: columns.from_values(name, [row[at] for row in rows]) for at, name in enumerate(NAMES)})


def join_row_by_row(old, new):
    free_old, free_new = (sorted(range(len(rows)), key=lambda at: rows[at][4]) for rows in (old, new))
    pairs = set()
    for key, renamed in ((slice(4), False), (slice(3), False), (slice(3, 4), True)):
        for left in list(free_old):
            right = next((right for right in free_new if new[right][key] == old[left][key]), None)
            if right is not None:
                pairs.add((left, right, renamed))
                free_old.remove(left)
                free_new.remove(right)
    return pairs | {(left, ABSENT, False) for left in free_old} | {(ABSENT, right, False) for right in free_new}


@given(ROWS, ROWS)
def test_the_join_on_arrays_follows_the_rule_row_by_row(old, new):
    joined = join(table(old), table(new), ("name", "member"))

    assert sorted(zip(*(column.tolist() for column in joined), strict=True)) == sorted(join_row_by_row(old, new))
