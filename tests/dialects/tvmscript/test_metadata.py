import json
import struct
from pathlib import Path

import pytest

import docsifier as ds
from docsifier.dialects import tvmscript as ts

DATA = Path(__file__).parents[2] / "data/corpus"


def constants(ir):
    return [node for node in ds.walk(ir) if isinstance(node, ts.Tensor | ts.Text | ts.Graph | ts.TableEntry)]


def load(name):
    return ds.parse((DATA / f"{name}.tvmscript").read_text("utf-8"))


def table_for(saved):
    return f"metadata = tvm.ir.load_json({saved!r})\n"


def test_tensors_are_values_whichever_release_wrote_them():
    assert ds.equal(load("tvm-0.26/relax/constants"), load("tvm-0.27/relax/constants"))
    indices = constants(load("tvm-0.27/relax/constants"))[1]
    assert (indices.dtype, indices.shape, struct.unpack("<2q", indices.data)) == ("int64", (2,), (2, 0))


def test_strings_are_values():
    assert constants(load("tvm-0.27/schedule/annotations")) == [ts.Text('say "hi"\n\tand \\ bye', plain=True)]


def test_equal_tensors_share_an_entry_and_unused_ones_are_dropped():
    first, _, last = constants(load("tvm-0.27/relax/constants"))
    text = ds.script(ts.Tuple((last, first, ds.replace(last))))
    assert text.endswith(", ".join(f'metadata["ir.GenericConst"][{index}]' for index in (0, 1, 0)) + ")")
    assert text.count("ffi.Tensor") == 2


def test_omitted_constants_are_unknown():
    text = ds.script(load("tvm-0.27/relax/constants"), show_meta=False)
    unknown = [node for node in ds.walk(ds.parse(text)) if isinstance(node, ds.Unknown)]
    assert unknown == [ds.Unknown("ir.GenericConst", index) for index in range(3)]
    assert ds.script(ds.parse(text)) == text


def test_a_table_with_a_type_that_is_unknown_here_is_kept_whole():
    nodes = [{"type": "ffi.String", "data": "new.Thing"}, {"type": "new.Thing", "data": {"size": 0}}]
    nodes += [{"type": "ffi.Array", "data": [1]}, {"type": "ffi.Map", "data": [0, 2]}]
    saved = json.dumps({"root_index": 3, "nodes": nodes, "metadata": {"tvm_version": "0.27.0"}})
    ir = ds.parse(table_for(saved) + 'T.use(metadata["new.Thing"][0])')
    assert saved in ds.script(ir)
    ds.assert_roundtrip(ts.Tuple((ir, ts.Text("a\nb"))))


def test_tvm_loads_entries_that_were_taken_apart_and_reordered():
    tvm, np = pytest.importorskip("tvm"), pytest.importorskip("numpy")
    import tvm_ffi

    x = tvm.tirx.Var("x", "int32")
    loop = tvm.tirx.For(x, 0, 4, 2, tvm.tirx.Evaluate(x + 3))
    tensors = [tvm.relax.const(np.arange(6).astype(dtype).reshape(3, 2)) for dtype in ("bool", "float16", "uint8")]
    saved = tvm.ir.save_json({"tirx.For": [loop], "ir.GenericConst": tensors})
    ir = ds.parse(
        table_for(saved) + '(metadata["ir.GenericConst"][2], metadata["tirx.For"][0], metadata["ir.GenericConst"][0])'
    )
    assert [type(node) for node in ir.items] == [ts.Tensor, ts.Graph, ts.Tensor]

    table = tvm.ir.load_json(ds.script(ir).split('"""')[1])
    assert tvm_ffi.structural_equal(table["tirx.For"][0], loop)
    assert tvm_ffi.structural_equal(table["ir.GenericConst"], [tensors[2], tensors[0]])
