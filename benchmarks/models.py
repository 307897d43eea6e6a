"""The large modules that speed.py measures: from a folder, or else built with TVM."""

import gzip

import tvm
from tvm import relax

LAYERS_PER_MEGABYTE = 210


def load(folder, name):
    """The live module and its text. `name` is llama_1mb, llama_10mb or lowered_1mb."""
    if folder is None:
        module = decoder(LAYERS_PER_MEGABYTE * (10 if "10mb" in name else 1)) if "llama" in name else lowered()
        return module, module.script(show_meta=True)
    plain, saved = folder / f"{name}.tvmscript", folder / f"{name}.json.gz"
    data = plain.read_bytes() if plain.exists() else gzip.decompress((folder / f"{name}.tvmscript.gz").read_bytes())
    return tvm.ir.load_json(gzip.decompress(saved.read_bytes()).decode()) if saved.exists() else None, data.decode()


def decoder(layers):
    """Gated feed-forward layers of different widths, legalised to TensorIR."""
    tokens = tvm.tirx.Var("seq_len", "int64")

    def parameter(name, *shape):
        return relax.Var(name, relax.TensorType(shape, "float32"))

    x = parameter("x", 1, tokens, 512)
    widths = [1024 + 32 * layer for layer in range(layers)]
    weights = [(parameter(f"up{width}", width, 512), parameter(f"down{width}", 512, width)) for width in widths]
    builder = relax.BlockBuilder()
    with builder.function("forward", [x, *(weight for pair in weights for weight in pair)]):
        with builder.dataflow():
            for up, down in weights:
                hidden = builder.emit(relax.op.nn.silu(relax.op.linear(x, up)))
                x = builder.emit(x + relax.op.linear(hidden, down))
            result = builder.emit_output(x)
        builder.emit_func_output(result)
    return relax.transform.LegalizeOps()(builder.get())


def lowered():
    kernels = {
        name.name_hint: function.with_attr("global_symbol", name.name_hint)
        for name, function in decoder(LAYERS_PER_MEGABYTE // 18).functions.items()
        if isinstance(function, tvm.tirx.PrimFunc)
    }
    stages = tvm.s_tir.transform, tvm.tirx.transform
    module = tvm.tirx.transform.BindTarget(tvm.target.Target("llvm", host="llvm"))(tvm.IRModule(kernels))
    for name in ("LowerInitBlock", "ConvertBlocksToOpaque", "LowerOpaqueBlock", "FlattenBuffer", "MakePackedAPI"):
        module = next(getattr(each, name) for each in stages if hasattr(each, name))()(module)
    return module
