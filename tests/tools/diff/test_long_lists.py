"""Bodies and lists that are too long, or too much changed, to be searched item by item."""

import pytest

import docsifier as ds
from docsifier.tools.diff import align, diff


def function(*lines):
    return ds.parse('@T.prim_func\ndef main(A: T.Buffer((16,), "int32")):\n' + "".join(f"    {x}\n" for x in lines))


def using(items, form="T.use([{}])"):
    return function(form.format(", ".join(map(str, items))))


@pytest.mark.parametrize("form", ["T.use([{}])", "T.use({})"])
@pytest.mark.parametrize("position", [0, 700, 1499])
def test_one_changed_item_among_many_equal_ones_is_found_and_underlined(form, position):
    items = [1] * 1500
    report = diff(using(items, form), using([*items[:position], 2, *items[position + 1 :]], form))
    (change,) = report.changes
    assert change.after_path.steps[-1] == ("item", position)
    column = len("    ") + form.index("{") + len("1, ") * position
    assert [line.underline for line in report.lines("main") if line.sign != " "] == [" " * column + "^"] * 2


def test_a_variable_amid_constants_is_not_skipped():
    before, after = ([*[1] * 900, name, *[1] * 900] for name in "xy")
    sides = [function("x = A[0]", "y = A[1]", f"T.use([{', '.join(map(str, each))}])") for each in (before, after)]
    assert [change.after_path.steps[-1] for change in diff(*sides).changes] == [("item", 900)]


def test_a_list_that_is_changed_throughout_is_replaced_whole():
    report = diff(using([1] * 10_100), using([2] * 10_100))
    assert [(change.kind, len(change.before), len(change.after)) for change in report.changes] == [
        ("replaced", 10_100, 10_100)
    ]


def test_pairing_by_position_reports_every_edit_and_gets_back_in_step(monkeypatch):
    monkeypatch.setattr(align, "_MOST_SEARCHES", 0)
    before = [f"A[0] = {i}" for i in range(60)]
    after = [*before[:10], "T.use(1)", "T.use(2)", *before[10:30], "A[1] = 30", *before[31:50], *before[51:]]
    changes = diff(function(*before), function(*after)).changes
    assert [(each.kind, each.after_path.steps[1][1]) for each in changes[:2]] == [("inserted", 10), ("inserted", 11)]
    assert [(each.kind, each.before_path.steps[1][1]) for each in changes[2:]] == [("replaced", 30), ("removed", 50)]


def test_running_out_of_memory_is_not_taken_for_a_difference(monkeypatch):
    def exhausted(_value):
        raise MemoryError

    monkeypatch.setattr("docsifier.ir.copies._reader", lambda _cls: exhausted)
    with pytest.raises(MemoryError):
        diff(function("A[0] = 1"), function("A[0] = 2"))
