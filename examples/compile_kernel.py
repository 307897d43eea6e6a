"""Compiles a kernel for the CPU, which fails. docs/debugging.md shrinks it."""

import tvm
from tvm.script import tirx as T


@T.prim_func(s_tir=True)
def histogram(values: T.Buffer((64,), "int32"), counts: T.Buffer((8,), "int32")):
    for i in range(8):
        counts[i] = 0
    for i in range(64):
        if values[i] >= 0 and T.tvm_warp_activemask() != T.uint32(0):
            counts[values[i] % 8] = counts[values[i] % 8] + 1


tvm.compile(histogram, target="llvm")
