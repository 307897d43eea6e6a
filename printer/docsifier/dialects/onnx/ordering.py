"""One order for the nodes of a graph, whichever topological order they came in: depth first from the outputs."""

from __future__ import annotations

import operator
from collections.abc import Iterable
from typing import Any

from ...authoring import defined_by, fingerprint, replace, rewrite, variables
from .nodes import Default, Function, Graph, Initializer, Node, Return, dialect


@dialect.canonicalises(Graph, Function)
def in_order(graph: Graph) -> Graph:
    """A graph that is in no topological order stays as it is."""
    needs = {id(each): _needs(each) for each in graph.body}
    makers = {id(value): each for each in graph.body for value in _gives(each)}
    ranks = {id(each): rank for rank, each in enumerate(graph.body)}
    if any(ranks[id(makers[key])] >= ranks[own] for own, keys in needs.items() for key in keys if key in makers):
        return graph
    ordered: dict[int, Any] = {}

    def visit(roots: Iterable[object]) -> None:
        for root in roots:
            pending = [(root, iter(needs[id(root)]))]
            while pending:
                maker = next((makers[k] for k in pending[-1][1] if k in makers and id(makers[k]) not in ordered), None)
                if maker is None:
                    ordered.setdefault(id(pending[-1][0]), pending.pop()[0])
                else:
                    pending.append((maker, iter(needs[id(maker)])))

    returns = [each for each in graph.body if type(each) is Return]
    visit(returns)
    unused = [each for each in graph.body if id(each) not in ordered]
    if unused:
        keys = _keys(graph, list(ordered.values()), unused, needs)
        needed = {id(makers[key]) for each in unused for key in needs[id(each)] if key in makers}
        visit(sorted((each for each in unused if id(each) not in needed), key=lambda each: keys[id(each)]))
    body = (*(each for each in ordered.values() if type(each) is not Return), *returns)
    is_same = len(body) != len(graph.body) or all(map(operator.is_, body, graph.body))
    return graph if is_same else replace(graph, body=body)


@dialect.prepares("diff")
def all_in_order(ir: object) -> object:
    return rewrite(ir, lambda node: in_order(node) if isinstance(node, Graph) else None)


def _gives(statement: object) -> list[Any]:
    return [statement.input] if type(statement) is Default else defined_by(statement)


def _needs(statement: object) -> list[int]:
    """The `id` of each value that it uses, in its subgraphs too."""
    if type(statement) in (Default, Initializer):
        return []
    if type(statement) is not Node:
        return list(map(id, variables(statement)))
    held = [value for _, value in sorted((statement.attributes or {}).items())]
    graphs = [each for value in held for each in (value if type(value) is tuple else [value]) if type(each) is Graph]
    return list(map(id, [*statement.inputs, *(variables(all_in_order(graphs)) if graphs else ())]))


def _keys(graph: Graph, placed: list[Any], unused: list[Any], needs: dict[int, list[int]]) -> dict[int, str]:
    """For each statement that no output needs, a digest of it and of all that it needs."""
    known = [*graph.inputs, *(value for each in placed for value in defined_by(each))]
    keys = {id(value): str(position) for position, value in enumerate(known)}
    for each in unused:
        used = [id(each.input)] if type(each) is Default else needs[id(each)]
        own = keys[id(each)] = fingerprint((each, [keys.get(key) for key in used]))
        keys |= {id(value): f"{own}.{position}" for position, value in enumerate(defined_by(each))}
    return keys
