"""TensorIR: buffers, loops, blocks, scopes and `T.prim_func`."""
