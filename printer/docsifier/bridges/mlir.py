"""Objects of MLIR's Python bindings, JAX's lowered modules and xDSL's operations, by way of their own printers."""

from __future__ import annotations

from io import StringIO
from typing import Any

from ..dialects import mlir
from ..ir.adapters import Adapter


def adapter_for(value: Any) -> Adapter:
    """A `Lowered` cannot be made again, so it is restored as the module that it holds."""
    if any(cls.__module__.startswith("xdsl.") for cls in type(value).__mro__):
        return Adapter(_from_xdsl, _to_xdsl)
    held = value.compiler_ir() if hasattr(value, "compiler_ir") else value
    return Adapter(lambda _value: _from_bindings(held.operation), lambda ir: _to_bindings(ir, held))


def _from_bindings(operation: Any) -> mlir.Module:
    """In generic form, which holds everything whether or not the operation is valid. Locations do not count."""
    return mlir.read(operation.get_asm(print_generic_op_form=True, use_local_scope=operation.parent is not None))


def _to_bindings(ir: object, like: Any) -> Any:
    parser = type(like) if type(like).__name__ == "Module" else type(like.operation)
    return parser.parse(mlir.write(ir), context=like.context)


def _from_xdsl(operation: Any) -> mlir.Module:
    from xdsl.printer import Printer

    Printer(stream := StringIO(), print_generic_format=True).print_op(operation)
    return mlir.read(stream.getvalue())


def _to_xdsl(ir: object) -> Any:
    from xdsl.context import Context
    from xdsl.dialects import get_all_dialects
    from xdsl.parser import Parser

    context = Context(allow_unregistered=True)
    for name, load in get_all_dialects().items():
        context.register_dialect(name, load)
    module = Parser(context, mlir.write(ir)).parse_module()
    is_lone = isinstance(ir, mlir.Module) and ir.syntax == "implicit" and len(ir.body) == 1
    return module.body.block.detach_op(module.body.block.first_op) if is_lone else module
