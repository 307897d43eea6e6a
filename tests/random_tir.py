"""Random well-formed TensorIR, from anything with the methods of `random.Random`."""

from docsifier.dialects import tvmscript as ts

HINTS = [
    "i",
    "i",
    "v",
    "A",
    "n",
    "T",
    "range",
    "metadata",
    "lambda",
    "2nd",
    "a.b",
    "",
    "变量",
    "ﬁ",
    "fi",
    "ts",
    "ds",
    "i_1",
]
OPERATORS = ["+", "-", "*", "//", "%", "/", "<", "<=", "==", "!=", "and", "or", "&", "|", "^", "<<", ">>", "**"]
FLOATS = [0.0, -0.0, 0.1, 1e300, 5e-324, float("inf"), -float("inf"), float("nan")]


class Generator:
    def __init__(self, rng):
        self.rng = rng
        self.scalars, self.buffers, self.loops = [], [], []

    def var(self, annotation=None):
        return ts.Var(self.rng.choice(HINTS), annotation)

    def const(self):
        if self.rng.random() < 0.2:
            return ts.Const(self.rng.choice(FLOATS), self.rng.choice(["float32", "float16", None]))
        return ts.Const(self.rng.randint(-3, 9), self.rng.choice([None, None, "int64"]))

    def expr(self, depth=2):
        kind = self.rng.randrange(8 if depth else 2)
        if kind == 0 or (kind == 1 and not self.scalars):
            return self.const()
        if kind == 1:
            return self.rng.choice(self.scalars)
        a, b = self.expr(depth - 1), self.expr(depth - 1)
        if kind == 2:
            return ts.UnaryOp(self.rng.choice(["-", "not", "~"]), a)
        if kind == 3:
            return ts.Cast("int32", a)
        if kind == 4:
            return ts.Load(self.rng.choice(self.buffers), (a, b)[: self.rng.randint(0, 2)])
        if kind == 5:
            return ts.call(self.rng.choice(["T.max", "T.Add", "T.ptx.cp_async.bulk"]), a, b)
        return ts.BinaryOp(self.rng.choice(OPERATORS), a, b)

    def buffer_type(self):
        dims = [self.rng.choice([ts.Const(4), *self.scalars[:2]]) for _ in range(self.rng.randint(0, 2))]
        return ts.BufferType(tuple(dims), self.rng.choice([None, ts.Const("int8")]))

    def body(self, depth, scalars=(), loops=()):
        saved = self.scalars, self.buffers, self.loops
        self.scalars, self.buffers, self.loops = [*saved[0], *scalars], list(saved[1]), [*saved[2], *loops]
        made = tuple(self.stmt(depth) for _ in range(self.rng.choice([0, 1, 1, 1, 2, 3])))
        self.scalars, self.buffers, self.loops = saved
        return made

    def stmt(self, depth):
        return self.rng.choice(
            [
                self.store,
                self.let,
                self.simple,
                self.allocate,
                *[self.loop, self.loop, self.block, self.compound] * bool(depth),
            ]
        )(depth - 1)

    def store(self, _depth):
        index = self.rng.choice([self.expr(1), ts.Slice(self.expr(0), self.expr(1))])
        return ts.Store(self.rng.choice(self.buffers), (index,), self.expr())

    def let(self, _depth):
        value, var = self.expr(), self.var(ts.Symbol("T.int32"))
        self.scalars.append(var)
        return self.rng.choice([ts.Let, ts.Binding])(value, var)

    def simple(self, _depth):
        return self.rng.choice([ts.Evaluate, ts.Assert, ts.Return])(self.expr())

    def allocate(self, _depth):
        var = self.var(self.buffer_type())
        self.buffers.append(var)
        return ts.Allocate(self.rng.choice(["T.alloc_local", "T.sblock_alloc_buffer"]), {}, var)

    def loop(self, depth):
        var, stop = self.var(), self.expr(self.rng.choice([0, 0, 1]))
        start = self.rng.choice([ts.Const(0), ts.Const(0), ts.Const(0), self.expr(0)])
        keywords = self.rng.choice(
            [{}, {}, {}, {"step": ts.Const(2)}, {"annotations": ts.Dict(((ts.Const("k"), stop),))}]
        )
        kind = self.rng.choice(["serial", "serial", "serial", "parallel"])
        return ts.For(kind, start, stop, keywords, var, self.body(depth, [var], [(var, stop)]))

    def block(self, depth):
        axes = [
            ts.Axis(
                self.rng.choice(["spatial", "reduce", "scan"]),
                self.rng.choice([stop, stop, self.const()]),
                var,
                {},
                self.var(),
            )
            for var, stop in self.loops
        ]
        reads = [ts.Access("reads", (ts.Load(self.buffers[0], ()),))][: self.rng.randint(0, 1)]
        return ts.Block(self.rng.choice(["root", "b"]), (*axes, *reads, *self.body(depth, [axis.var for axis in axes])))

    def compound(self, depth):
        kind, value, var = self.rng.randrange(4), self.expr(1), self.var()
        if kind == 0:
            return ts.If(value, self.body(depth), self.body(depth))
        if kind == 1:
            return ts.While(value, self.body(depth))
        if kind == 2:
            return ts.Scope(ts.call("T.attr", ts.Const(0), ts.Const("key"), value), None, self.body(depth))
        return ts.Scope(ts.call("T.launch_thread", ts.Const("threadIdx.x"), value), var, self.body(depth, [var]))


def random_function(rng):
    make = Generator(rng)
    symbols = [make.var(ts.Symbol(rng.choice(["T.int64", "T.int32"]))) for _ in range(2)]
    make.scalars += symbols
    make.buffers += [make.var(ts.BufferType(tuple(symbols))), make.var(make.buffer_type())]
    scalar = make.var(ts.Symbol("T.float32"))
    params = (*make.buffers, scalar)
    body = make.body(4, [scalar]) + make.body(3, [scalar])
    flags = rng.choice([{}, {"s_tir": ts.Const(True)}])
    spelling = rng.choice(["0.26", "0.27", "0.27+pep695", "classic"])
    return ts.PrimFunc(rng.choice(["main", "enc.step-1", "lambda"]), params, None, body, flags, (), spelling)
