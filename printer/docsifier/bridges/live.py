"""Telling the objects of another compiler from our IR, with no import of that compiler."""


def is_live(value: object) -> bool:
    """Whether this is one of TVM's own objects."""
    return any(cls.__module__.partition(".")[0] == "tvm_ffi" for cls in type(value).__mro__)


def bridge_for(cls: type) -> str | None:
    """The name of the bridge for a class itself, whatever its bases are."""
    package, name = cls.__module__.partition(".")[0], cls.__name__
    if package == "tvm_ffi":
        return "tvm"
    if package in ("onnx", "onnx_ml_pb2", "onnx_pb2") and name in ("ModelProto", "GraphProto", "FunctionProto"):
        return "onnx"
    is_binding = "._mlir_libs._mlir" in f".{cls.__module__}" and name in ("Module", "_OperationBase")
    return "mlir" if is_binding or (package, name) in (("jax", "Lowered"), ("xdsl", "Operation")) else None
