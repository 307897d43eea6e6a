import asyncio
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from docsifier.passes import (
    ConfigError,
    PassContext,
    Sequential,
    instrument_all,
    module_pass,
    pass_instrument,
    register_config,
    register_pass,
)


def test_contexts_nest():
    assert PassContext.current().opt_level == 2
    with PassContext(1) as outer:
        with PassContext(3, disabled_pass=["x"]) as inner:
            assert PassContext.current() is inner
        assert PassContext.current() is outer
    assert repr(inner) == "PassContext(opt_level=3, required_pass=[], disabled_pass=['x'], instruments=[], config={})"


def test_threads_have_their_own_context():
    barrier = threading.Barrier(2, timeout=20)

    def work(level):
        outside = PassContext.current().opt_level
        with PassContext(level):
            barrier.wait()
            inside = PassContext.current().opt_level
            barrier.wait()
        return outside, inside

    with PassContext(9), ThreadPoolExecutor(2) as pool:
        assert list(pool.map(work, [0, 1])) == [(2, 0), (2, 1)]


def test_asyncio_tasks_have_their_own_context():
    async def work(level):
        with PassContext(level):
            await asyncio.sleep(0)
            return PassContext.current().opt_level

    async def both():
        return await asyncio.gather(work(0), work(1))

    assert asyncio.run(both()) == [0, 1]


def test_config_options_are_typed_listed_and_have_defaults():
    register_config("demo.ratio", float, 0.5, "A ratio.")
    register_config("demo.count", int)
    assert PassContext.list_configs()["demo.ratio"] == {"type": "float", "default": 0.5, "description": "A ratio."}
    assert PassContext().get_config("demo.ratio") == 0.5
    assert repr(PassContext(config={"demo.ratio": 2}).config["demo.ratio"]) == "2.0"
    for wrong in ("2", True, None, 1.0):
        with pytest.raises(ConfigError, match="takes int"):
            PassContext(config={"demo.count": wrong})
    with pytest.raises(ConfigError, match=r"did you mean 'demo.ratio'.*candidates are: .*testing.immutable_module"):
        PassContext(config={"demo.ration": 1})
    with pytest.raises(ConfigError, match="already registered"):
        register_config("demo.count", str)


def test_the_hooks_run_in_order(lang, log, recorder, step):
    with PassContext(instruments=[recorder("1"), recorder("2")]):
        step("p")(lang.module)
    assert ", ".join(log) == (
        "1 enter, 2 enter, 1 ask p, 2 ask p, 1 before p, 2 before p, p, 1 after p, 2 after p, 1 exit, 2 exit"
    )


def test_a_veto_skips_the_pass_but_everyone_is_asked(lang, log, recorder, step):
    assert step("p")(lang.module, PassContext(instruments=[recorder("1", vetoes=["p"]), recorder("2")])) is lang.module
    assert log[2:-2] == ["1 ask p", "2 ask p"]


def test_required_passes_cannot_be_vetoed(lang, log, recorder, step):
    register_pass(step("needed"))
    with PassContext(required_pass=["p"], instruments=[recorder(vetoes=["p", "needed"])]):
        Sequential([step("p", required=["needed"])])(lang.module)
    assert [each for each in log if " " not in each or "ask" in each] == [
        "enter",
        "ask sequential",
        "needed",
        "p",
        "exit",
    ]


def test_a_failure_is_reported_for_each_pass_it_goes_through(lang, log, recorder, crash):
    with pytest.raises(KeyError) as caught, PassContext(instruments=[recorder("1", ["failure"]), recorder("2")]):
        Sequential([crash])(lang.module)
    assert log[-6:-2] == ["1 failure crash", "2 failure crash", "1 failure sequential", "2 failure sequential"]
    assert "OSError: 1 failure" in caught.value.__notes__[0]


def test_every_before_is_answered_when_an_instrument_fails(lang, log, recorder, step):
    with pytest.raises(OSError), PassContext(instruments=[recorder("1"), recorder("2", ["before"])]):
        step("p")(lang.module)
    assert log[4:-2] == ["1 before p", "2 before p", "1 failure p"]
    with pytest.raises(OSError), PassContext(instruments=[recorder("1", ["after"]), recorder("2")]):
        step("p")(lang.module)
    assert log[-4:-2] == ["1 after p", "2 after p"]


def test_a_failed_enter_exits_the_others_in_reverse_and_clears_them(log, recorder):
    context = PassContext(instruments=[recorder("1"), recorder("2", ["exit"]), recorder("3", ["enter"]), recorder("4")])
    with pytest.raises(OSError, match="3 enter"), context:
        log.append("body")
    assert log == ["1 enter", "2 enter", "3 enter", "2 exit", "1 exit"]
    assert context.instruments == ()
    assert PassContext.current() is not context


@pytest.mark.parametrize("body_fails", [False, True])
def test_a_failed_exit_does_not_skip_the_others_and_clears_them(log, recorder, body_fails):
    context = PassContext(instruments=[recorder("1", ["exit"]), recorder("2")])
    with pytest.raises(KeyError if body_fails else OSError), context:
        if body_fails:
            raise KeyError
    assert log[2:] == ["1 exit", "2 exit"]
    assert context.instruments == ()
    assert PassContext.current() is not context


def test_overriding_exits_only_instruments_that_were_entered(log, recorder):
    context = PassContext(instruments=[recorder("1")])
    context.override_instruments([recorder("2")])
    assert log == []
    with context:
        context.override_instruments([recorder("3")])
    assert log == ["2 enter", "2 exit", "3 enter", "3 exit"]


def test_the_default_context_is_always_in_effect(lang, log, recorder, step):
    PassContext.current().override_instruments([recorder()])
    try:
        step("p")(lang.module)
    finally:
        PassContext.current().override_instruments([])
    assert log == ["enter", "ask p", "before p", "p", "after p", "exit"]


def test_a_plain_class_becomes_an_instrument(lang, step):
    @pass_instrument
    class Count:
        def __init__(self, start):
            self.count = start

        def run_after_pass(self, mod, info):
            self.count += 1

    count = Count(10)
    step("p")(lang.module, PassContext(instruments=[count]))
    assert count.count == 11
    with pytest.raises(TypeError, match="is a class"):
        PassContext(instruments=[Count])


def test_an_instrument_for_the_process_sees_nested_contexts_and_other_threads(lang, log, recorder, step):
    @module_pass
    def outer(mod, ctx):
        with PassContext():
            step("nested")(mod)
        with ThreadPoolExecutor(1) as pool:
            return pool.submit(step("threaded"), mod).result()

    with instrument_all(recorder()):
        outer(lang.module)
    step("late")(lang.module)
    assert [each for each in log if each.startswith(("e", "after"))] == [
        "enter", "after nested", "after threaded", "after outer", "exit",
    ]  # fmt: skip
