"""The compiles that waiting.py measures. `python benchmarks/compiles.py NAME` runs one."""

import sys
from pathlib import Path


def transformer(widths=(256,)):
    """Returns the way to compile a decoder for the CPU, with one block for each width of its feed-forward layer."""
    import tvm
    from tvm.relax.frontend import nn
    from tvm.relax.frontend.nn import op

    class Block(nn.Module):
        def __init__(self, width, heads):
            self.heads = heads
            self.before, self.between = nn.LayerNorm(128), nn.LayerNorm(128)
            self.qkv, self.out = nn.Linear(128, 3 * 128), nn.Linear(128, 128)
            self.up, self.down = nn.Linear(128, width), nn.Linear(width, 128)

        def forward(self, x):
            q, k, v = (
                op.permute_dims(op.reshape(each, (1, 16, self.heads, -1)), (0, 2, 1, 3))
                for each in op.split(self.qkv(self.before(x)), 3, axis=-1)
            )
            weights = op.softmax(op.matmul(q, op.permute_dims(k, (0, 1, 3, 2))) * (self.heads / 128) ** 0.5)
            x = x + self.out(op.reshape(op.permute_dims(op.matmul(weights, v), (0, 2, 1, 3)), (1, 16, 128)))
            return x + self.down(op.gelu(self.up(self.between(x))))

    class Decoder(nn.Module):
        def __init__(self):
            self.blocks = nn.ModuleList([Block(width, 4) for width in widths])

        def forward(self, x):
            for block in self.blocks:
                x = block(x)
            return x

    module, _ = Decoder().export_tvm({"forward": {"x": nn.spec.Tensor((1, 16, 128), "float32")}})
    return lambda: tvm.compile(tvm.relax.get_pipeline("zero")(module), target="llvm")


def attention():
    """Returns the way to lower TileLang's flash attention to CUDA source."""
    sys.path.insert(0, str(Path(__file__).parents[1] / "tests" / "tilelang"))
    import kernels

    import tilelang

    target, kernel = tilelang.tvm.target.Target({"kind": "cuda", "arch": "sm_80"}), kernels.flash_attention()

    def lower():
        with target:
            tilelang.lower(kernel, target=target)

    return lower


def decoder():
    return transformer(range(256, 256 + 32 * 40, 32))


COMPILES = {"transformer": transformer, "attention": attention, "decoder": decoder}

if __name__ == "__main__":
    COMPILES[sys.argv[1]]()()
