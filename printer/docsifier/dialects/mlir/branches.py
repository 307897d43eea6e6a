"""The reducer's patterns for control flow: fewer blocks, fewer ways out of one, and fewer arguments."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import accumulate
from typing import Any

from ...authoring import replace
from .nodes import Block, CustomOp, Label, Op, Region, Target, Text, dialect
from .signatures import operations_of, returning
from .traits import is_return, is_terminator, successors_of

_BRANCH = re.compile(r"(cf|llvm)\.(br|cond_br|switch)")
_SEGMENTS, _CASES = "operandSegmentSizes", "case_operand_segments"
_FEW_BLOCKS = 64  # each of these patterns makes a candidate for every block


def passed_by(op: Any) -> list[range] | None:
    """For each successor of a branch, where its arguments are among the operands or tokens. None if not known."""
    kind = _BRANCH.fullmatch(op.name)
    if kind is None:
        return None
    if isinstance(op, CustomOp):
        return [_bracketed(op.tokens, at + 1) for at, each in enumerate(op.tokens) if type(each) is Target]
    if kind[2] == "br":
        return [range(len(op.operands))]
    segments = _numbers(op, _SEGMENTS)[1:]
    sizes = segments[:1] + _numbers(op, _CASES) if kind[2] == "switch" else segments
    ends = list(accumulate(sizes, initial=1))
    return list(map(range, ends, ends[1:])) if len(sizes) == len(op.successors) else None


def _numbers(op: Op, name: str) -> list[int]:
    array = op.properties.get(name) if isinstance(op.properties, dict) else None
    return list(map(int, re.findall(r"(?<= )\d{1,9}", getattr(array, "text", ""))))


def _array(numbers: list[int]) -> Text:
    return Text(f"array<i32: {', '.join(map(str, numbers))}>" if numbers else "array<i32>")


def _bracketed(tokens: Any, start: int) -> range:
    """Up to the text that closes the brackets, which may go on."""
    if start == len(tokens) or getattr(tokens[start], "text", "").strip() != "(":
        return range(0)
    closers = (at for at in range(start, len(tokens)) if ")" in getattr(tokens[at], "text", ""))
    return range(start, next(closers, start - 1) + 1)


def _passing_nothing(op: Any, label: Label) -> Any:
    """None if that cannot be written."""
    for position in reversed([at for at, each in enumerate(successors_of(op)) if each is label]):
        passed = passed_by(op)
        if passed is None:
            return None
        held = passed[position]
        if isinstance(op, CustomOp) and held:
            rest = op.tokens[held[-1]].text.rpartition(")")[2]  # type: ignore[union-attr]
            op = replace(op, tokens=(*op.tokens[: held.start], *[Text(rest)] * bool(rest), *op.tokens[held.stop :]))
        elif held:
            op = replace(op, operands=op.operands[: held.start] + op.operands[held.stop :], operand_types=None)
            first, *others = (0 if at == position else len(each) for at, each in enumerate(passed))
            sizes = {_SEGMENTS: _array([1, first, sum(others)]), _CASES: _array(others)}
            op = replace(
                op, properties=op.properties and {key: sizes.get(key, each) for key, each in op.properties.items()}
            )
    return op


def _with_terminators(region: Region, change: Any) -> Region | None:
    """None if `change` gives that for any."""

    def changed(body: Any) -> tuple[Any, ...]:
        return tuple(change(each) if is_terminator(each) else each for each in body)

    body = changed(replace(each, body=changed(each.body)) if type(each) is Block else each for each in region.body)
    made = replace(region, body=body)
    return None if any(each is None for each in operations_of(made)) else made


@dialect.reduces(Region)
def simpler_regions(region: Region) -> Iterator[Region]:
    """The values that lose their definitions become parameters, or others of their type."""
    blocks = [each for each in region.body if type(each) is Block]
    entry = [each for each in region.body if type(each) is not Block]
    leave = next((returning(op, ()) for op in operations_of(region) if is_return(op)), None)
    if blocks and leave is not None:
        bodies = [entry, *(each.body for each in blocks[:_FEW_BLOCKS]), operations_of(region)]
        yield from (replace(region, body=(*(op for op in body if not is_terminator(op)), leave)) for body in bodies)
        yield from filter(None, [_with_terminators(region, lambda op: leave if is_return(op) else op)])
    for position, block in enumerate(blocks[:_FEW_BLOCKS], len(entry)):
        if entry and is_terminator(entry[-1]) and all(each is block.label for each in successors_of(entry[-1])):
            yield replace(region, body=(*entry[:-1], *block.body, *(each for each in blocks if each is not block)))
        if block.args:
            bare = replace(
                region, body=(*region.body[:position], replace(block, args=()), *region.body[position + 1 :])
            )
            yield from filter(
                None, [_with_terminators(bare, lambda op, label=block.label: _passing_nothing(op, label))]
            )
        if leave is not None and block.body and successors_of(block.body[-1]):
            ended = replace(block, body=(*block.body[:-1], leave))
            yield replace(region, body=(*region.body[:position], ended, *region.body[position + 1 :]))


@dialect.reduces(Op, CustomOp)
def one_way(op: Op | CustomOp) -> Iterator[Op | CustomOp]:
    """A branch that always goes to the same successor."""
    kind, passed = _BRANCH.fullmatch(op.name), passed_by(op)
    for label, held in zip(successors_of(op), passed or (), strict=False) if kind and kind[2] != "br" else ():
        name = f"{op.name.partition('.')[0]}.br"
        if isinstance(op, Op):
            yield Op(name, operands=op.operands[held.start : held.stop], successors=(label,))
        elif not held:
            yield CustomOp(name, tokens=(Target(label),))
        else:
            closer = Text(op.tokens[held[-1]].text.rpartition(")")[0] + ")")  # type: ignore[union-attr]
            yield CustomOp(name, tokens=(Target(label), *op.tokens[held.start : held[-1]], closer))
