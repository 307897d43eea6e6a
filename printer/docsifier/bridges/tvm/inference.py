"""The types that Relax text leaves out, and the bindings that it leaves nested, as TVM's normaliser finds them."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress

from .installed import Live, items, key_of, tvm

_NESTING = ("ir.Call", "relax.expr.If", "relax.expr.Function", "ir.TupleGetItem", "relax.expr.TupleGetItem")
_TUPLES = ("ir.Tuple", "relax.expr.Tuple")


def is_leaf(value: Live) -> bool:
    """Whether Relax's normal form lets it be an operand."""
    if key_of(value) in _TUPLES:
        return all(map(is_leaf, items(value.fields)))
    return key_of(value) not in _NESTING or (key_of(value) == "ir.Call" and key_of(value.ty) == "ir.PrimType")


def is_flat(value: Live) -> bool:
    """Whether all its operands are leaves."""
    key = key_of(value)
    if key == "ir.Call":
        return is_leaf(value.op) and all(map(is_leaf, items(value.args)))
    return is_leaf(value.tuple_value) if key.endswith("TupleGetItem") else key in _NESTING or is_leaf(value)


class Inference:
    """For one function, or one arm of an `if`. Text that states every type never reaches TVM's normaliser."""

    def __init__(self, params: Sequence[Live], earlier: Sequence[Live] = ()) -> None:
        self._params = params
        self.bindings = list(earlier)
        """All so far. An operator may look up what its operand is bound to."""
        self._told = 0
        self._normaliser: Live = None

    def nested(self) -> Inference:
        return Inference(self._params, self.bindings)

    def _normalised(self, blocks: list[Live], result: Live) -> Live:
        if self._normaliser is None:
            self._normaliser = tvm.relax.BlockBuilder()
            self._normaliser.begin_scope(list(self._params))
        untold, self._told = self.bindings[self._told :], len(self.bindings)
        with suppress(Exception):  # what is ill-formed there need not keep this from having a type
            self._normaliser.normalize(tvm.relax.SeqExpr([tvm.relax.DataflowBlock(untold)], tvm.relax.Tuple([])))
        return self._normaliser.normalize(tvm.relax.SeqExpr(blocks, result))

    def flattened(self, value: Live, *, in_dataflow: bool) -> tuple[list[Live], Live]:
        """The bindings of what is nested in a value, and the value with its type."""
        var = tvm.relax.Var("value")
        block = (tvm.relax.DataflowBlock if in_dataflow else tvm.relax.BindingBlock)([tvm.relax.VarBinding(var, value)])
        *nested, last = _bindings_of(self._normalised([block], var))
        return nested, last.value

    def as_leaf(self, value: Live) -> tuple[list[Live], Live]:
        """The same for a place that takes only a leaf, so that the value itself may need a binding."""
        normal = self._normalised([], value)
        return _bindings_of(normal), normal.body


def _bindings_of(seq: Live) -> list[Live]:
    return [binding for block in items(seq.blocks) for binding in items(block.bindings)]
