"""The bodies of Relax functions: bindings, dataflow blocks and branches."""

from __future__ import annotations

from typing import Any

from ...dialects import tvmscript as ts
from ...dialects.tvmscript.base import Body, setting
from ...syntax.identifiers import is_legal_name
from .builder import Builder, BuildError, builds, make
from .converter import Converter, converts, handle_of
from .inference import Inference, is_flat, is_leaf
from .installed import RELEASE, Live, array_item, array_size, ffi, items, key_of, set_field, tvm
from .plain_values import unpacked
from .relax_calls import value
from .signatures import function_notes, symbol_attrs, visibility
from .trials import attempt, same
from .values import entries_of, table

_FLAT = frozenset({ts.Const, ts.Var})
_TYPE_IS_GIVEN = ("R.call_tir", "R.call_dps_packed")


def _annotation(ty: Live, c: Converter) -> Any:
    return c(ty) if key_of(ty) != "ir.Type" else None


def _is_void(ty: Live) -> bool:
    return key_of(ty) == "ir.TupleType" and not items(ty.fields)


def _bound_value(obj: Live, ty: Live, c: Converter) -> Any:
    """An integer needs no dtype of its own if the annotation gives it that one."""
    number, dtype = c.integer(obj) or (0, "")
    if dtype not in ("int32", "int64", "bool") or dtype != c.dtype_named(ty) or (dtype == "bool" and number >> 1):
        return value(obj, c, bare=False)
    return c.placed(ts.Const(bool(number) if dtype == "bool" else number), obj)


def _is_restated(ty: Live, bound: Live, node: object, c: Converter) -> bool:
    """Whether the call says what type it has, so that an annotation would only repeat it."""
    if type(node) is not ts.Call or node.op not in _TYPE_IS_GIVEN:
        return False
    given = node.keywords["out_ty"]
    if type(given) is ts.TensorType and type(given.shape) is tuple and _FLAT.issuperset(map(type, given.shape)):
        return bool(ffi.structural_equal(ty, array_item(bound.ty_args, 0)))  # quicker than converting it
    annotation = _annotation(ty, c)
    return bool(getattr(given, "items", given) == getattr(annotation, "fields", annotation))


def _arm(seq: Live, var: Live, c: Converter) -> Body:
    body, result = _sequence(seq, c)
    return (*body, ts.Binding(result, ts.Var(str(var.name), _annotation(var.ty, c))))


def _note_bound(c: Converter, handle: int) -> None:
    c.bound.add(handle)


@converts("relax.expr.VarBinding")
def convert_binding(obj: Live, c: Converter) -> Body:
    var, bound = obj.var, obj.value
    key = key_of(bound)
    c.consult(_note_bound, handle_of(bound))
    if key == "relax.expr.Function":
        return (ts.LocalFunction(c.define(var), c.placed(relax_function(bound, "", c), bound)),)
    if key == "relax.expr.If":
        arms = value(bound.cond, c, bare=False), _arm(bound.true_branch, var, c), _arm(bound.false_branch, var, c)
        return (c.placed(ts.Branch(*arms, c.define(var)), bound),)
    ty = var.ty
    node = c(bound) if key == "ir.Call" else _bound_value(bound, ty, c)
    if _is_restated(ty, bound, node, c) and not _is_void(ty):
        return (ts.Binding(node, c.define(var)),)
    known = c.knows(var)
    defined = c.define(var, _annotation(ty, c))
    if not known and type(node) is ts.Call and node.op != "T.Call" and _is_void(ty) and _is_void(bound.ty):
        c.unread[handle_of(var)] = c.nodes.pop(handle_of(var))
    return (ts.Binding(node, defined),)


def _add(bindings: list[Live], b: Builder) -> None:
    b.stmts += bindings
    b.inference.bindings += bindings


def _defined(var: ts.Var, ty: Live, b: Builder) -> Live:
    is_local = (b.outputs is not None and id(var) not in b.outputs) or "var.type_key" in b.notes
    return b.values.setdefault(id(var), (tvm.relax.DataflowVar if is_local else tvm.relax.Var)(var.name, ty))


def _inferred(value: Live, b: Builder) -> Live:
    nested, value = b.inference.flattened(value, in_dataflow=b.outputs is not None)
    _add(nested, b)
    return value


def _operand(given: Any, ty: Live, b: Builder) -> Live:
    """A bare number is a scalar where the annotation says so, and otherwise a constant tensor."""
    if not isinstance(given, int | float):
        return b.expr(given)
    return tvm.tirx.const(given, str(ty.dtype)) if key_of(ty) == "ir.PrimType" else tvm.relax.const(given)


def _agrees(stated: Live, ty: Live) -> bool:
    """Whether an annotation may describe a value of this type, which its variable then has."""
    return key_of(ty) != "ir.Type" and (
        same(stated, ty) or bool(attempt(tvm.relax.analysis.type_base_check, stated, ty))
    )


def _bind(var: ts.Var, given: Any, stated: Live, b: Builder) -> None:
    """`stated` is the type that the text gives the variable, if any."""
    value = _operand(given, stated, b)
    if stated is not None and key_of(value.ty) == "ir.Type" and key_of(value) == "ir.Call":
        set_field(value, "ty", stated)
    is_exact = b.is_noted("value") or "var.ty" in b.notes
    if not is_exact and (not is_flat(value) or (stated is None and key_of(value.ty) == "ir.Type")):
        value = _inferred(value, b)
    if not is_exact and stated is not None and _agrees(stated, value.ty):
        stated = value.ty
    _add([make(tvm.relax.VarBinding, var=_defined(var, value.ty if stated is None else stated, b), value=value)], b)


@builds(ts.Binding, in_relax=True)
def build_binding(node: ts.Binding, b: Builder) -> None:
    target, given = node.target, node.value
    if given is None:
        raise BuildError("a binding in Relax needs a value")
    if type(given) is ts.Call and given.op in ("I.meta_var", "T.meta_var"):
        b.values |= {id(var): part for var, part in unpacked(target, b(*given.args))}
    elif not isinstance(target, ts.Var):
        whole = b(given)
        parts = whole if isinstance(whole, tuple | list) else _items_of(whole, len(target), b)
        for var, part in unpacked(target, parts):
            _bind(var, part, None, b)
    elif type(given) is ts.MatchCast:
        _match_cast(target, given, b)
    else:
        value = b(given)
        stated = None if target.type is None else b.as_type(b(target.type))
        if stated is None and type(given) is ts.Call and given.op in _TYPE_IS_GIVEN and "var.ty" not in b.notes:
            stated = value.ty_args[0]
        _bind(target, value, stated, b)


def _items_of(whole: Live, count: int, b: Builder) -> list[Live]:
    nested, leaf = b.inference.as_leaf(whole) if b.outputs is None else ([], whole)
    _add(nested, b)
    if not is_leaf(leaf):
        _bind(holder := ts.Var("lv"), leaf, None, b)
        leaf = b.values.pop(id(holder))
    return [tvm.relax.TupleGetItem(leaf, index) for index in range(count)]


@builds(ts.Evaluate, in_relax=True)
def build_unbound_call(node: ts.Evaluate, b: Builder) -> None:
    """A call that gives nothing is bound all the same."""
    if (value := b(node.value)) is not None:
        _bind(holder := ts.Var("_"), value, tvm.ir.TupleType([]), b)
        del b.values[id(holder)]


@converts("relax.expr.MatchCast")
def convert_match_cast(obj: Live, c: Converter) -> Body:
    cast = ts.MatchCast(value(obj.value, c, bare=False), c(obj.ty))
    return (ts.Binding(cast, c.define(obj.var, _annotation(obj.var.ty, c))),)


def _match_cast(var: ts.Var, cast: ts.MatchCast, b: Builder) -> None:
    value, ty = b.expr(b(cast.value)), b.as_type(b(cast.type))
    if not is_leaf(value) and not b.is_noted("value"):
        value = _inferred(value, b)
    defined = _defined(var, ty if var.type is None else b.as_type(b(var.type)), b)
    _add([make(tvm.relax.MatchCast, var=defined, value=value, ty=ty)], b)


@converts("relax.expr.BindingBlock")
def convert_block(obj: Live, c: Converter) -> Body:
    return tuple([stmt for binding in items(obj.bindings) for stmt in c.body(binding)])


@converts("relax.expr.DataflowBlock")
def convert_dataflow(obj: Live, c: Converter) -> Body:
    bindings = items(obj.bindings)
    c.in_dataflow.update(handle_of(binding.var) for binding in bindings)
    body = convert_block(obj, c)
    outputs = tuple([c(var) for var in (binding.var for binding in bindings) if key_of(var) == "ir.Var"])
    return (ts.Dataflow(body, outputs),)


@builds(ts.Dataflow, in_relax=True)
def build_dataflow(node: ts.Dataflow, b: Builder) -> None:
    with setting(b, outputs=set(map(id, node.outputs or ()))):
        b.stmts.append(make(tvm.relax.DataflowBlock, bindings=b.statements(node.body)))


def _without_unread(body: Body, unread: set[int]) -> Body:
    """Calls that give nothing, and whose variables nothing uses, stand on their own."""
    kept: list[ts.Stmt] = []
    for stmt in body:
        if type(stmt) is ts.Binding and stmt.value is not None and id(stmt.target) in unread:
            kept.append(ts.Evaluate(stmt.value, span=stmt.span))
        elif type(stmt) is ts.Dataflow:
            kept.append(ts.Dataflow(_without_unread(stmt.body, unread), stmt.outputs, span=stmt.span))
        else:
            kept.append(stmt)
    return tuple(kept)


def _sequence(seq: Live, c: Converter) -> tuple[Body, ts.Expr]:
    """The statements of a SeqExpr, and its value."""
    stmts: list[ts.Stmt] = []
    previous = ""
    for block in items(seq.blocks):
        if key_of(block) == previous or not array_size(block.bindings):  # TVM's parser would merge it, or drop it
            stmts.append(ts.Unspelled(f"begin {key_of(block).rpartition('.')[2]}"))
        stmts += c.body(block)
        previous = key_of(block)
    body, result = tuple(stmts), value(seq.body, c)
    c.pin()  # a later statement may use one of its variables
    if c.unread and not c.watched:
        body = _without_unread(body, set(map(id, c.unread.values())))
    return body, result


def _blocks(parts: list[Live]) -> list[Live]:
    """Bindings and dataflow blocks as blocks. Neighbours of one kind are merged, unless a note begins the second."""
    runs: list[tuple[type, list[Live]]] = []
    for part in parts:
        if isinstance(part, str):
            runs.append((tvm.relax.DataflowBlock if part == "begin DataflowBlock" else tvm.relax.BindingBlock, []))
            continue
        is_block = isinstance(part, tvm.relax.BindingBlock)
        kind, bindings = (type(part), items(part.bindings)) if is_block else (tvm.relax.BindingBlock, [part])
        if runs and runs[-1][0] is kind:
            runs[-1][1].extend(bindings)
        elif bindings:
            runs.append((kind, bindings))
    return [make(kind, bindings=bindings) for kind, bindings in runs]


def _built_sequence(body: Body, result: ts.Expr | None, is_exact: bool, b: Builder) -> Live:
    """The inverse of `_sequence`. With no `result`, it is the variable that is bound last."""
    parts = b.statements(body)
    value = parts[-1].var if result is None else b.expr(b(result))
    if not is_exact and not is_leaf(value):
        nested, value = b.inference.as_leaf(value)
        parts += nested
    return make(tvm.relax.SeqExpr, ty=value.ty, blocks=_blocks(parts), body=value)


def _built_arm(body: Body, b: Builder) -> tuple[Live, Live]:
    """The arm, and the type that it states for the value of the `if`, if it ends as `_arm` writes it."""
    last, is_exact = body[-1], b.is_noted("value") or "var.ty" in b.notes
    with setting(b, inference=b.inference.nested(), outputs=None):
        if type(last) is not ts.Binding or type(last.target) is not ts.Var or last.value is None:
            return _built_sequence(body, None, is_exact, b), None
        if not is_exact and type(last.value) not in (ts.Var, ts.Tuple) and not _is_constant(last.value):
            return _built_sequence(body, None, is_exact, b), None
        arm = _built_sequence(body[:-1], last.value, is_exact, b)
        return arm, None if last.target.type is None else b.as_type(b(last.target.type))


def _is_constant(node: ts.Expr) -> bool:
    return type(node) in (ts.Tensor, ts.Graph) or getattr(node, "op", None) in (
        "R.const",
        "R.shape",
        "R.str",
        "R.tuple",
    )


@builds(ts.Branch, in_relax=True)
def build_branch(node: ts.Branch, b: Builder) -> None:
    condition = b.expr(b(node.condition))
    (then, stated), (otherwise, stated_too) = _built_arm(node.then, b), _built_arm(node.otherwise, b)
    ty = stated if same(stated, stated_too) else None
    value = make(tvm.relax.If, ty=b.as_type(ty), cond=condition, true_branch=then, false_branch=otherwise)
    _bind(node.var, value if is_leaf(condition) or b.is_noted("value") else _inferred(value, b), ty, b)


@builds(ts.If, ts.Return, in_relax=True)
def build_other_control_flow(_node: ts.If | ts.Return, _b: Builder) -> None:
    raise BuildError("Relax returns only at a function's end, and both arms of an 'if' must end by binding one name")


def _function_body(seq: Live, c: Converter) -> Body:
    body, result = _sequence(seq, c)
    return (*body, ts.Return(result))


def relax_function(obj: Live, name: str, c: Converter) -> ts.Function:
    """A function with no name is a local one."""
    params = tuple([c.define(param, _annotation(param.ty, c)) for param in items(obj.params)])
    result = None if obj.ret_ty.is_missing() else c(obj.ret_ty)
    flags: dict[str, ts.Expr] = {} if obj.is_pure else {"pure": ts.Const(False)}
    attrs = entries_of(obj.attrs)
    if name:
        # In a module, TVM refuses a symbol that is not the name after `def`. The comment above that keeps both.
        flags |= visibility(attrs, name, implied=is_legal_name(name) or c.module is not None)
    header = (ts.Evaluate(ts.call("R.func_attr", table(attrs, c))),) if attrs else ()
    body = _function_body(obj.body, c)
    return ts.Function(name, params, result, (*header, *c.unspelled(obj, c), *body), flags, (), RELEASE)


def _flag(node: ts.Function, name: str, default: bool, b: Builder) -> bool:
    return bool(b(node.flags[name])) if name in node.flags else default


def declared_type(node: ts.Function, b: Builder) -> Live:
    """What its signature says, for the calls that are built before it is."""
    params = [b.as_type(None if param.type is None else b(param.type)) for param in node.params]
    result = tvm.relax.AnyType() if node.ret is None else b.as_type(b(node.ret))
    return tvm.relax.FuncType(params, result, _flag(node, "pure", True, b))


def built_relax_function(node: ts.Function, b: Builder) -> Live:
    notes, body = function_notes(node.body, tvm.relax.Function)
    if not body or type(body[-1]) is not ts.Return or body[-1].value is None:
        raise BuildError(f"the Relax function {node.name} must end by returning a value")
    params = [b.define(param) for param in node.params]
    result, is_pure = None if node.ret is None else b.as_type(b(node.ret)), _flag(node, "pure", True, b)
    with setting(b, attrs={}, notes=notes, inference=Inference(params), outputs=None):
        seq = _built_sequence(body[:-1], body[-1].value, b.is_noted("body"), b)
        attrs = symbol_attrs(node, b)
    if notes:
        ty = tvm.relax.FuncType([param.ty for param in params], b.as_type(result), is_pure)
        fields = {"params": params, "body": seq, "ret_ty": b.as_type(result), "is_pure": is_pure, "attrs": attrs}
        return b.with_notes(make(tvm.relax.Function, ty=ty, **fields), notes, b)
    return tvm.relax.Function(params, seq, result, is_pure, attrs)


@builds(ts.LocalFunction, in_relax=True)
def build_local_function(node: ts.LocalFunction, b: Builder) -> None:
    if type(node.function) is not ts.Function:
        raise BuildError("only an R.function can be defined inside one")
    var = _defined(node.var, declared_type(node.function, b), b)
    function = built_relax_function(node.function, b)
    set_field(var, "ty", function.ty)
    _add([make(tvm.relax.VarBinding, var=var, value=function)], b)


def fragment(obj: Live, c: Converter) -> Body | None:
    """The statements for a SeqExpr or an If on its own. Inside an expression, which is ill-formed, it is a record."""
    if key_of(obj) == "relax.expr.SeqExpr":
        return _function_body(obj, c)
    if key_of(obj) != "relax.expr.If":
        return None
    condition, result = value(obj.cond, c, bare=False), ts.Var("result")
    then, otherwise = _sequence(obj.true_branch, c), _sequence(obj.false_branch, c)
    arms = [(*body, ts.Binding(last, ts.Var(result.name))) for body, last in (then, otherwise)]
    return (ts.Branch(condition, arms[0], arms[1], result),)
