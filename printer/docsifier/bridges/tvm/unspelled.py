"""The fields of a statement that its text does not imply, or that the bridge does not know: as notes, and back."""

from __future__ import annotations

import functools
import re
from collections.abc import Callable, Iterator
from typing import Any

from ...dialects.tvmscript import Const, Dict, Expr, List, Unspelled
from ...ir.markers import Record
from ...ir.stack import STRIDE, deeper
from .builder import Builder, BuildError, Notes, copied, is_variable
from .converter import Converter, Departures, handle_of, is_statement
from .installed import BUFFER_OBJECTS, Live, class_fields, classes, ffi, fields_of, key_of, schema_of, set_field
from .primitives import ARITHMETIC, COMPARISONS
from .trials import same
from .values import attribute, fitted

KNOWN_FIELDS = {
    **dict.fromkeys([*ARITHMETIC, *COMPARISONS, "And", "Or"], "a b"),
    **dict.fromkeys(["Not", "BitwiseNot"], "a"),
    **dict.fromkeys(["IntImm", "FloatImm", "StringImm", "DataTypeImm", "GenericConst"], "value"),
    **dict.fromkeys(["Evaluate", "Return"], "value"),
    **dict.fromkeys(["Var", "SizeVar"], "type_annotation"),
    **dict.fromkeys(["Bind", "VarBinding", "MatchCast"], "var value"),
    **dict.fromkeys(["DataflowVar", "AnyType", "StringType", "DummyGlobalInfo", "Break", "Continue"], ""),
    **dict.fromkeys(["BindingBlock", "DataflowBlock"], "bindings"),
    **dict.fromkeys(["Tuple", "TupleType"], "fields"),
    "AllocBuffer": "buffer annotations",
    "AssertStmt": "condition error_kind message_parts",
    "AttrStmt": "node attr_key value body",
    "Broadcast": "value lanes",
    "Buffer": "data shape strides axis_separators elem_offset data_alignment offset_factor buffer_type",
    "BufferLoad": "buffer indices predicate",
    "BufferRegion": "buffer region",
    "BufferStore": "buffer value indices predicate",
    "BufferType": "dtype storage_scope shape strides elem_offset data_alignment offset_factor layout allocated_addr",
    "Call": "op args attrs ty_args annotations",
    "Cast": "value annotations",
    "CommReducer": "lhs rhs result identity_element",
    "ComposeLayout": "per_element swizzle_len atom_len swizzle_inner inner_mask outer_mask tile_layout",
    "Constant": "data",
    "DTensorType": "device_mesh placement tensor_ty",
    "DeclBuffer": "buffer data",
    "DeviceMesh": "shape device_ids device_range",
    "ExecScope": "kind",
    "ExternFunc": "attrs global_symbol",
    "For": "loop_var min extent kind body thread_binding annotations step",
    "FuncType": "params ret derive_func purity",
    "Function": "attrs params body ret_ty is_pure",
    "IRModule": "functions global_var_map_ source_map attrs global_infos",
    "If": "cond true_branch false_branch",
    "IfThenElse": "condition then_case else_case",
    "IndexMap": "initial_indices final_indices",
    "Iter": "extent stride axis",
    "IterVar": "dom var iter_type thread_tag",
    "LambdaExpr": "vars pred",
    "Let": "var value body",
    "MatchBufferRegion": "buffer source",
    "Placement": "dim_specs",
    "PlacementSpec": "axis kind",
    "PointerType": "element_type storage_scope",
    "PrimFunc": "attrs params ret_type buffer_map body",
    "PrimType": "dtype",
    "Ramp": "base stride lanes",
    "Range": "min extent",
    "Reduce": "combiner source init axis condition value_index",
    "SBlock": "iter_vars reads writes alloc_buffers match_buffers annotations init body",
    "SBlockRealize": "iter_values predicate block",
    "ScopeIdDef": "def_ids extents scope preferred_extents",
    "ScopeIdDefStmt": "def",
    "Select": "condition true_value false_value",
    "SeqExpr": "blocks body",
    "SeqStmt": "seq",
    "ShapeExpr": "values",
    "ShapeType": "values ndim",
    "Shuffle": "vectors indices",
    "TensorLoad": "source indices",
    "TensorRegion": "source region",
    "TensorType": "shape dtype vdevice ndim",
    "TileLayout": "shard replica offset",
    "TilePrimitiveCall": "op args workspace config dispatch scope",
    "TupleGetItem": "tuple_value index",
    "VDevice": "target vdevice_id memory_scope",
    "While": "condition body",
}
"""By the last part of a type key, the fields apart from `ty` that the rules spell or check."""

_STEP = re.compile(r"\w+|\[\d+\]")
_LONGEST_PATH = 200
_NOT_COMPARED = {("tirx.PrimFunc", "ty"), ("ir.GlobalVar", "ty"), ("ir.Op", "ty"), ("ir.IRModule", "functions")}
_NAMESPACES = ("ir.", "prim.", "te.", "tirx.", "s_tir.", "relax.expr.", "relax.distributed.", "relax.")
_NO_RULE = ("ir.FuncType",)


def _compared(obj: Live) -> list[Any]:
    key = key_of(obj)
    return [
        field
        for field in fields_of(obj)
        if field.c_structural_eq != "ignore" and field.name != "span" and (key, field.name) not in _NOT_COMPARED
    ]


@functools.cache
def unknown_fields() -> dict[str, set[str]]:
    """By type key, what the installed TVM compares and the rules for that type have never heard of."""
    found: dict[str, set[str]] = {}
    for key, cls in classes().items():
        namespace, _, name = key.rpartition(".")
        has_rule = name in KNOWN_FIELDS and f"{namespace}." in _NAMESPACES and key not in _NO_RULE
        if has_rule and not (BUFFER_OBJECTS and "relax" in key):
            known = {"ty", "dtype", "span", *KNOWN_FIELDS[name].split()}
            names = {field.name for field in class_fields(cls) if field.c_structural_eq != "ignore"} - known
            found |= {key: names} if names else {}
    return found


def _is_unset(field: Any, value: Live) -> bool:
    if schema_of(field) in ("Optional", "Any"):
        return value is None
    return value is None or (isinstance(value, int | str | tuple | ffi.Array | ffi.Map) and not value)


def _parts(obj: Live, departures: Departures) -> Iterator[tuple[str, Live]]:
    """What an object holds, by access path. A field that is unknown and set is added to `departures`."""
    if isinstance(obj, ffi.Array):
        yield from ((f"[{index}]", item) for index, item in enumerate(obj))
    elif isinstance(obj, ffi.Map):
        yield from ((f".values[{index}]", obj[key]) for index, key in enumerate(_map_keys(obj)))
    else:
        unknown = unknown_fields().get(key_of(obj), ())
        for field in _compared(obj):
            value = field.getter(obj)
            if field.name in unknown and not _is_unset(field, value):
                departures[field.name] = value
            yield f".{field.name}", value


def _node(value: Live, c: Converter) -> Any:
    if type(value) is list:
        return List(tuple([_node(item, c) for item in value]))
    c.temporaries.append(value)
    node = Const(None) if key_of(value) == "ir.Type" else attribute(value, c)
    return Record(key_of(value), {"statements": list(node)}) if type(node) is tuple else node


def _found_in(obj: Live, c: Converter, depth: int, departures: Departures) -> list[tuple[str, Expr]]:
    parts = [(step, part) for step, part in _parts(obj, departures) if isinstance(part, ffi.core.CObject)]
    found = [(f".{path}", _node(value, c)) for path, value in departures.items()]
    for step, part in parts:
        if not is_statement(part) or step == ".block":
            inner = _below(part, c, depth + 1) if depth % STRIDE else deeper(_below, part, c, depth + 1)
            found += [(step + inner[0], inner[1])] if inner else []
    return found


def _below(obj: Live, c: Converter, depth: int) -> tuple[str, Expr] | None:
    """All that there is to say of a part, as one path and value, so that a shared part is said once."""
    handle = handle_of(obj)
    if handle not in c.searched:
        c.searched[handle] = None
        found = _found_in(obj, c, depth, c.departures(obj))
        if len(found) == 1 and len(found[0][0]) < _LONGEST_PATH:
            c.searched[handle] = found[0]
        elif found:
            c.searched[handle] = "", Dict(tuple([(Const(path.removeprefix(".")), node) for path, node in found]))
    return c.searched[handle]


def unspelled(obj: Live, c: Converter) -> tuple[Unspelled, ...]:
    """The notes for a statement, a function or a module that has been converted, but not for the statements in it."""
    departures = c.departures(obj)
    if c.irregular or unknown_fields():
        found = _found_in(obj, c, 1, departures)
    else:
        found = [(path, _node(value, c)) for path, value in departures.items()]
    return tuple([Unspelled(path.removeprefix("."), node) for path, node in found])


def _map_keys(entries: Live) -> list[Live]:
    return sorted(entries.keys(), key=lambda key: str(key) if isinstance(key, str) else "")


def _is_of_several(value: Expr | None, old: Live) -> bool:
    """Whether a note's dict is of further paths, rather than the value itself."""
    if type(value) is not Dict:
        return False
    paths = [getattr(key, "value", None) for key, _ in value.entries]
    return not isinstance(old, ffi.Map) or (bool(paths) and all(str(path).startswith("values[") for path in paths))


def _noted(obj: Live, steps: list[str], value: Expr | None, b: Builder, fit: Callable[[Any], Any]) -> Live:
    """An object with a new value at the end of a path. Variables change in place, and the rest is copied."""
    if not steps and _is_of_several(value, obj):
        assert type(value) is Dict
        return with_notes(obj, {b(path): each for path, each in value.entries}, b)
    if not steps:
        return fit(b(value))
    step, rest = steps[0], steps[1:]
    if step == "type_key":  # the rule that defines the variable has seen to it
        return obj
    if step == "plain_integers":
        return {key: int(each) if key in b(value) else each for key, each in obj.items()}
    if step.startswith("["):
        found = list(obj)
        index = int(step[1:-1])
        found[index] = _noted(found[index], rest, value, b, lambda new: fit([new])[0])
        return found
    if step == "values" and isinstance(obj, ffi.Map):
        key = _map_keys(obj)[int(rest[0][1:-1])]
        return {**obj, key: _noted(obj[key], rest[1:], value, b, lambda new: new)}
    if step == "ty" and BUFFER_OBJECTS and not rest:
        changes = {"dtype": b.as_type(b(value)).dtype}
        changes |= {"type_annotation": b.as_type(b(value))} if is_variable(obj) else {}
    elif step == "buffer_map" and type(value) is List:
        changes = {step: {**obj.buffer_map, **dict(b(value))}}
    else:
        field = next((each for each in fields_of(obj) if each.name == step), None)
        if field is None:
            raise BuildError(f"a {key_of(obj) or type(obj).__name__} has no field '{step}'")
        changes = {step: _noted(field.getter(obj), rest, value, b, functools.partial(fitted, type(obj), step, b=b))}
        if key_of(obj) == "relax.expr.SeqExpr" and step == "body" and same(obj.ty, obj.body.ty):
            changes["ty"] = changes[step].ty
    if not is_variable(obj) and key_of(obj) != "ir.IRModule":
        return copied(obj, **changes)
    for name, new in changes.items():
        set_field(obj, name, new)
    return obj


def with_notes(obj: Live, notes: Notes, b: Builder) -> Live:
    """The inverse of `unspelled`."""
    for path, value in notes.items():
        try:
            obj = _noted(obj, _STEP.findall(path), value, b, lambda new: new)
        except (BuildError, LookupError, TypeError, ValueError) as error:
            raise BuildError(f"the comment '# unspelled: {path}' does not fit what follows it: {error}") from None
    return obj
