import sys

import pytest

import docsifier as ds
import toy
from docsifier import passes
from docsifier.passes import PassContext, PassManager, block_pass, function_pass


def test_a_group_runs_unit_by_unit_until_nothing_changes(lang, log, step):
    def logged(name, table):
        def work(func, mod, ctx):
            log.append(f"{name}:{func.name}")
            return lang.renumbered(func, table)

        return function_pass(work, name=name)

    status = PassManager([step("start"), logged("a", {1: 2}), logged("b", {11: 1}), step("end")]).run(lang.module)
    assert log == ["start", *["a:first", "b:first"] * 3, "a:second", "b:second", "end"]
    assert status
    assert lang.numbers(status.module) == [2, 12, 21]
    assert status.changed == {"b": ["first"], "a": ["first"]}
    assert status.module.functions[1] is lang.module.functions[1]
    assert str(status) == "b changed first\na changed first"


def test_a_pass_that_only_copies_is_no_change(lang):
    status = PassManager([function_pass(lambda func, mod, ctx: ds.replace(func))]).run(lang.module)
    assert (status.changed, status.unsettled, str(status)) == ({}, [], "nothing changed")


@pytest.mark.parametrize(("tables", "rounds"), [([{11: 1, 1: 11}], 2), ([{11: 1}, {1: 11}], 1)])
def test_oscillation_is_reported(lang, tables, rounds):
    group = [lang.renumber(table, f"p{number}") for number, table in enumerate(tables)]
    (report,) = PassManager(group).run(lang.module).unsettled
    assert (report.function, report.rounds, report.oscillates) == ("first", rounds, True)
    assert report.passes == tuple(each.info.name for each in group)


def test_a_group_stops_at_its_limit_and_warns_when_called(lang, log):
    manager = PassManager([lang.renumber({n: n + 1 for n in range(21, 99)})], max_rounds=4)
    with PassContext(diagnostics=log.append):
        assert lang.numbers(manager(lang.module)) == [11, 12, 25]
    assert log == ["warning: 'second' was still changing under renumber at the limit of 4 rounds [PassManager]"]


def test_the_status_names_what_failed_and_keeps_the_last_good_module(lang, log, step):
    picky = function_pass(lambda func, mod, ctx: {"first": func}[func.name], name="picky")
    manager = PassManager([lang.renumber({11: 1}), picky, step("later")])
    status = manager.run(lang.module)
    assert not status
    assert (status.failed, status.failed_function, type(status.error)) == ("picky", "second", KeyError)
    assert (lang.numbers(status.module), status.changed, log) == ([1, 12, 21], {"renumber": ["first"]}, [])
    with pytest.raises(KeyError):
        manager(lang.module)


def test_what_module_passes_change_is_reported(lang):
    drop = passes.module_pass(lambda mod, ctx: passes.with_functions(mod, {"second": None}), name="drop")
    assert PassManager([drop]).run(lang.module).changed == {"drop": ["second"]}


def test_a_function_may_be_renamed_within_a_group(lang):
    rename = function_pass(lambda func, mod, ctx: ds.replace(func, name=func.name.upper()), name="rename")
    status = PassManager([rename, lang.renumber({11: 1, 21: 2})]).run(lang.module)
    assert list(passes.functions_of(status.module)) == ["FIRST", "SECOND"]
    assert lang.numbers(status.module) == [1, 12, 2]


def test_a_renamed_function_is_printed_and_never_taken_for_its_namesake(lang, log):
    rename = function_pass(lambda func, mod, ctx: ds.replace(func, name="second"), name="rename")
    context = PassContext(instruments=[passes.PrintAfterAll(["rename"], sink=log.append)])
    status = PassManager([rename, lang.renumber({11: 1, 21: 2})]).run(lang.module, context)
    assert lang.numbers(status.module) == [1, 12, 2]
    assert lang.numbers(ds.extract(log[0], lang.dialect)[0].ir) == [11, 12]


@pytest.mark.parametrize("table", [tuple, list, lambda functions: {each.name: each for each in functions}])
def test_a_pass_sees_what_the_group_has_done_so_far(lang, log, table):
    look = function_pass(lambda func, mod, ctx: log.append(lang.numbers(mod)) or func, name="look")
    module = table(lang.module.functions)
    result = PassManager([lang.renumber({11: 1, 21: 2}), look])(module)
    assert log == [[1, 12, 21]] * 2 + [[1, 12, 2]] * 2
    assert (type(result), list(passes.functions_of(result))) == (type(module), ["first", "second"])


def test_a_pass_may_add_a_function_in_place(lang):
    def add_helper(func, mod, ctx):
        if len(mod) == 2:
            mod.insert(0, ds.replace(func, name="helper"))
        return lang.renumbered(func, {11: 1, 21: 2})

    result = passes.functions_of(PassManager([function_pass(add_helper)])(list(lang.module.functions)))
    assert {name: lang.numbers(each) for name, each in result.items()} == {
        "helper": [11, 12],
        "first": [1, 12],
        "second": [2],
    }


def test_a_change_within_a_group_says_that_other_functions_are_left_out(lang, log):
    manager, context = (
        PassManager([lang.renumber({21: 2})]),
        PassContext(0, (), (), [passes.PrintAfterChange(sink=log.append)]),
    )
    manager.run(lang.module, context)
    manager.run(passes.with_functions(lang.module, {"first": None}), context)
    assert [text.splitlines()[:2] for text in log] == [
        ["Print IR after: renumber (changed functions only)", "# changed: second"],
        ["Print IR after: renumber", "# changed: second"],
    ]


def calls_made_by(work):
    count = 0

    def on_event(*_):
        nonlocal count
        count += 1

    earlier = sys.getprofile()
    sys.setprofile(on_event)
    try:
        work()
    finally:
        sys.setprofile(earlier)
    return count


def test_the_calls_of_a_group_and_its_instruments_grow_with_the_module_and_not_its_square(lang, log):
    printers = [kind(sink=log.append) for kind in (passes.PrintAfterAll, passes.PrintAfterChange)]
    context = PassContext(instruments=[*printers, passes.VerifyEach(False), passes.ReportLostSpans()])

    def calls(count):
        functions = tuple(ds.replace(lang.module.functions[1], name=f"f{number}") for number in range(count))
        module = ds.replace(lang.module, functions=functions)
        return calls_made_by(lambda: PassManager([lang.renumber({21: 2})])(module, context))

    calls(1)  # fills the caches
    assert calls(120) < 4.2 * calls(30)


def test_the_context_and_requirements_are_honoured(lang, log, step):
    passes.register_pass(step("prepare"))
    group = [lang.renumber({11: 1}, "a", required=["prepare"]), lang.renumber({1: 2}, "b", required=["a"])]
    status = PassManager([*group, lang.renumber({21: 0}, "off")]).run(lang.module, PassContext(disabled_pass=["off"]))
    assert (lang.numbers(status.module), log) == ([2, 12, 21], ["prepare"])


def test_a_manager_within_a_pipeline_shares_its_requirements(lang, log, step):
    manager = PassManager([step("b", required=["a"])])
    passes.Sequential([step("a"), manager, step("c", required=["b"])])(lang.module)
    assert log == ["a", "b", "c"]
    with pytest.raises(passes.PassError, match="'b' requires 'a', but no pass is called"):
        passes.Sequential([step("too early"), manager])(lang.module)
    assert log == ["a", "b", "c"]


@pytest.mark.parametrize("pipeline", [PassManager, passes.Sequential])
def test_a_lone_name_is_one_pass(pipeline):
    assert [each.info.name for each in pipeline("dce").passes] == ["dce"]


def test_a_member_that_requires_a_later_one_has_it_run_first(lang):
    group = [lang.renumber({11: 0, 1: 2}, "b", required=["a"]), lang.renumber({11: 1}, "a")]
    assert lang.numbers(PassManager(group)(lang.module)) == [2, 12, 21]


def test_instruments_see_each_unit(lang, log, tmp_path):
    dump = passes.DumpIR(tmp_path)
    context = PassContext(instruments=[passes.PrintAfterAll(sink=log.append), passes.VerifyEach(), dump])
    assert PassManager([lang.renumber({21: 2})]).run(lang.module, context)
    printed = [lang.numbers(each.ir) for each in ds.extract("\n".join(log), lang.dialect)]
    assert printed == [[11, 12], [2], [2]]
    assert [each.name for each in dump.files] == ["000_input.py", "001_group_renumber.py"]
    assert PassManager([lang.unbind()]).run(lang.module, context).failed == "unbind"


def test_print_shows_an_indented_tree(lang, step, capsys):
    @block_pass
    class Trim:
        def __init__(self, keep):
            self.keep = keep

        def transform_block(self, block, func, ctx):
            return block[: self.keep]

    manager = PassManager()
    manager.add(lang.renumber({}))
    assert manager.add(Trim, keep=1).keep == 1
    manager.add(passes.Sequential([step("a"), step("b", required=["a"])]))
    manager.print()
    assert capsys.readouterr().out.splitlines() == [
        "PassManager",
        "  for each function, until nothing changes",
        "    renumber (function pass)",
        "    Trim (block pass)",
        "  sequential",
        "    a (module pass)",
        "    b (module pass, requires a)",
    ]
    assert lang.numbers(manager.run(lang.module).module) == [11, 21]


@pytest.mark.parametrize(
    ("old", "new", "changed"),
    [
        (0.0, -0.0, True),
        (1, True, True),
        (float("nan"), float("nan"), False),
        ({"a": 1, "b": 2}, {"b": 2, "a": 1}, False),
        ({"a": 1}, {"a": 2}, True),
        ((1, 2), (1,), True),
        (toy.Var("f"), toy.Var("f"), False),
        (toy.Var("f"), toy.Var("g"), True),
    ],
)
def test_what_counts_as_a_change(old, new, changed):
    before, after = (toy.Func("f", (), (toy.Print(toy.Box(value)),)) for value in (old, new))
    assert bool(PassManager([function_pass(lambda *_: after)]).run(before).changed) == changed
