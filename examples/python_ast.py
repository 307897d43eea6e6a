"""Python's own `ast` classes as a foreign IR. `python python_ast.py FILE` prints a module in generic form."""

import ast
import sys
from pathlib import Path

import docsifier as ds

py = ds.Dialect("py")

_DEPRECATED = {"Num", "Str", "Bytes", "NameConstant", "Ellipsis", "Index", "ExtSlice"}

for name, cls in vars(ast).items():
    if isinstance(cls, type) and issubclass(cls, ast.AST) and name == cls.__name__ and name not in _DEPRECATED:
        py.register(cls, cls._fields, statement=issubclass(cls, ast.stmt))

if __name__ == "__main__":
    ds.show(ast.parse(Path(sys.argv[1]).read_bytes()), width=100)
