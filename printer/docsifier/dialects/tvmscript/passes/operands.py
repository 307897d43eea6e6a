"""Where a constant may take the place of an expression with the same value.

TVM folds constant operands as it reads them, and not as the machine would compute. It refuses a constant that does
not fit the dtype it is converted to, a zero divisor and a shift past the width, even in code that never runs. It takes
`0 * x` for 0 though `x` may be NaN, and does not round a float constant to its dtype.

So these are left as they are:

- `u & T.Sub(0, 1)` for an unsigned `u`, or a store of that difference to `u`: TVM refuses a negative unsigned literal.
- `i << ((j & 0) + 99)` and `i // (j ^ j)`: it refuses the shift or the division.
- `~T.uint8(0) >= u` and `u ^ 0 < 8`: it fails to compile, as it works out the bounds of `u`.
- `x * (i & 0)` for a float `x`: it gives 0 where `x` is NaN.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from ..arithmetic import BOOL, COMPARISONS, FLOATS, INT32, INT64, INTEGERS, operand_dtype, undefined
from ..assignments import Assign, Binding
from ..atoms import Const, dtype_named, dtype_of
from ..base import Expr, Var
from ..calls import Call
from ..inference import Inference
from ..scalars import FLOAT_FUNCTIONS, SELECT, Operation, Scalars, element_dtype, is_constructor, operation
from ..tir.buffers import Store
from ..tir.loops import For

_NEVER_FOLDED = frozenset({*COMPARISONS, "and", "or", "not"})
_DECIDED_BY_ONE_OPERAND = frozenset({"*", "/", "//", "%", "truncdiv", "truncmod"})
_FOLDING_CALLS = FLOAT_FUNCTIONS | {"T.abs", "T.cast", "T.ceildiv", "T.div", "T.isnan", "T.pow", "T.q_multiply_shift"}
_EXACT_IN_FLOATS = range(-256, 257)
_SMALL = range(1, 8)
"""Any dtype holds these, and they do as a divisor or a shift."""


def _folded_operands(node: object) -> Sequence[Expr]:
    """The operands that TVM looks into. It builds the likes of `T.Add(a, b)` just as they are written."""
    found = operation(node)
    if found is None:
        folds = type(node) is Call and (node.op in _FOLDING_CALLS or dtype_of(node.op or ""))
        return node.args if type(node) is Call and folds else ()
    return () if is_constructor(node) or found.op in _NEVER_FOLDED else found.operands


class _Varies(Inference[bool]):
    """Whether an expression is sure to be no constant once TVM has read it."""

    def needs(self, node: Any) -> Sequence[object]:
        return _folded_operands(node)

    def conclude(self, node: Any, facts: list[bool]) -> bool:
        found = operation(node)
        if not facts:
            return type(node) is not Const
        if found is not None and found.op == SELECT:
            return facts[0] or all(facts[1:])
        if found is not None and found.op in _DECIDED_BY_ONE_OPERAND:
            fixed = [each for each, varies in zip(found.operands, facts, strict=True) if not varies]
            return any(facts) and all(type(each) is Const and each.value not in (0, 1) for each in fixed)
        return any(facts)


class Operands:
    def __init__(self, scalars: Scalars) -> None:
        self._scalars, self._varies = scalars, _Varies(assumed=False)

    def change_meaning(self, old: Any, new: Any) -> bool:
        """Whether TVM might refuse `new`, which is `old` with simpler operands, or compute something else from it."""
        match new:
            case Store(buffer, _, value):
                return self._is_new(old.value, value) and not self._converts(value, element_dtype(buffer))
            case Assign(target, value) | Binding(Expr() as value, Var(_, Expr()) as target):
                return self._is_new(old.value, value) and not self._converts(value, self._scalars.dtype(target))
            case For():
                return self._bounds_change_meaning(old, new)
        operands, found = _folded_operands(new), operation(new)
        if found and found.op in COMPARISONS:
            # Once it can see a bound on an unsigned variable, TVM may negate the bound, and refuses the result.
            return any((self._scalars.dtype(each) or "").startswith("u") for each in found.operands)
        fresh = [i for i, each in enumerate(_folded_operands(old)) if self._is_new(each, operands[i])]
        if found is None:
            return not all(self._is_small(operands[i]) for i in fresh)
        return not all(self._may_be_operand(found, i) for i in fresh)

    def _is_new(self, old: Expr, new: Expr) -> bool:
        """Whether it may have become a constant. Python gives TVM a bare number either way."""
        if new is old or self._varies(new):
            return False
        known = self._scalars(old)
        return known is None or not known.bare or known.value is None

    def _is_small(self, node: Expr) -> bool:
        return (self._scalars.value(node) or 0) in _SMALL

    def _converts(self, node: Expr, dtype: str | None) -> bool:
        if dtype is not None and self._scalars.dtype(node) == dtype:
            return True
        value = self._scalars.value(node)
        return value is not None and value in INTEGERS.get(dtype or "", _EXACT_IN_FLOATS if dtype in FLOATS else (0, 1))

    def _may_be_operand(self, found: Operation, position: int) -> bool:
        node, pair = found.operands[position], found.operands[-2:]
        a, b = self._scalars(pair[0]), self._scalars(pair[-1])
        dtype = operand_dtype(found.op, a, b) if a and b else None
        if found.op == SELECT:
            return position == 0 or self._converts(node, dtype)
        if dtype == BOOL:
            return True
        if type(node) is not Const or not any(map(self._varies, pair)):
            return False
        if dtype is None:
            return self._is_small(node)
        if dtype in FLOATS:
            return node.value != 0 and self._converts(node, dtype)
        value = self._scalars.value(node)
        if value is None or not self._converts(node, dtype):
            return False
        return position == 0 or not undefined(found.op, dtype, None, value)

    def _bounds_change_meaning(self, old: For, new: For) -> bool:
        """TVM converts the bounds to one dtype, and subtracts them."""
        dtypes = {self._scalars.dtype(new.start), self._scalars.dtype(new.stop)}
        if "dtype" in new.keywords:
            dtypes.add(dtype_named(new.keywords["dtype"]))
        elif dtypes <= {INT32, INT64}:
            return False
        fresh = [each for before, each in ((old.start, new.start), (old.stop, new.stop)) if self._is_new(before, each)]
        fitting = all(self._converts(each, dtype) for each in fresh for dtype in dtypes)
        return not fitting or bool(fresh and self._scalars.value(new.stop) == 0)
