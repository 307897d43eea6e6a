"""A node class's constructor is our own. A frozen dataclass with the same fields is the judge of it."""

import copy
import dataclasses
import inspect
import pickle
from dataclasses import field

import pytest

import docsifier as ds
from toy import Add, Num

dialect = ds.Dialect("built")


def declared(decorate):
    @decorate
    class Sample:
        self: int
        plain: int = 2
        made: list[int] = field(default_factory=list)
        named: int = field(kw_only=True)
        fixed: int = field(default=5, init=False)
        fixed_and_made: list[int] = field(default_factory=list, init=False)

    return Sample


OURS, THEIRS = declared(dialect.node), declared(dataclasses.dataclass(frozen=True))


def outcome(cls, args, keywords):
    try:
        node = cls(*args, **keywords)
    except TypeError as error:
        return str(error)
    return [getattr(node, each.name) for each in dataclasses.fields(THEIRS)]


@pytest.mark.parametrize("args", [(), (1,), (1, 3), (1, 3, [4]), (1, 3, None)])
@pytest.mark.parametrize("keywords", [{}, {"named": 6}, {"named": 6, "self": 7}, {"named": 6, "fixed": 8}])
def test_it_takes_and_refuses_what_a_dataclass_does(args, keywords):
    assert outcome(OURS, args, keywords) == outcome(THEIRS, args, keywords)


def test_each_node_gets_its_own_default_from_a_factory():
    assert OURS(1, named=0).made is not OURS(1, named=0).made


def test_the_signature_is_a_dataclass_s_with_a_span():
    ours, theirs = (list(map(str, inspect.signature(cls).parameters.values())) for cls in (OURS, THEIRS))
    assert ours[:-1] == theirs
    assert ours[-1].startswith("span: ")


def test_a_field_without_a_default_cannot_follow_one_with():
    with pytest.raises(TypeError, match="'second' needs a default"):

        @dialect.node
        class Misordered:
            first: int = 0
            second: int


def test_a_plain_subclass_that_is_called_first_uses_its_base_s_constructor():
    @dialect.node
    class Base:
        value: int

    class Derived(Base):
        pass

    assert (type(Derived(3)), Derived(3).value, Base(4).value) == (Derived, 3, 4)


def test_nodes_are_frozen_and_can_be_copied_and_pickled():
    node = Add(Num(1), Num(2.5))
    with pytest.raises(dataclasses.FrozenInstanceError):
        node.a = Num(0)
    assert pickle.loads(pickle.dumps(node)) == copy.deepcopy(node) == dataclasses.replace(node) == node


def test_an_init_only_parameter_is_taken_as_a_dataclass_takes_it():
    @dialect.node
    class Scaled:
        value: int
        unused: dataclasses.InitVar[int] = 0
        last: int = 1

    assert Scaled(1, 2, 3).last == Scaled(1, unused=2, last=3).last == 3


def test_a_mixin_may_shadow_an_inherited_field():
    @dialect.node
    class Named:
        name: str = "base"

    class Defaults:
        name = "mixin"

    @dialect.node
    class Mixed(Defaults, Named):
        pass

    assert Mixed("given").name == "given"
