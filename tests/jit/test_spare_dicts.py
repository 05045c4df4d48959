"""A dict is handed out again only when no caller could tell."""

from hypothesis import given
from hypothesis import strategies as st

from minority_env._jit.spare_dicts import SpareDicts

USES = "drop", "keep the list", "keep a dict", "write", "write and keep", "spoil the list"


@given(st.lists(st.sampled_from(USES), max_size=12))
def test_every_dict_is_empty_and_held_by_nobody_else(uses):
    spare, kept = SpareDicts(3), []
    for use in [*uses, "drop", "drop", "drop"]:
        dicts = spare.take()
        assert dicts == [{}] * 3
        held = [id(each) for part in [dicts, *kept] for each in part]
        assert len(set(held)) == len(held)
        if "write" in use:
            dicts[1]["key"] = 1
        if "keep" in use:
            kept.append(dicts if use == "keep the list" else dicts[1:2])
        if use == "spoil the list":
            dicts[:] = None, 3


def test_dicts_that_were_let_go_are_used_again():
    spare = SpareDicts(3)
    first, second = (list(map(id, spare.take())) for _ in range(2))
    assert list(map(id, spare.take())) == first != second
