"""The small faults that mutation testing puts into a file, and probes that tell when one would matter."""

import ast
import copy
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from types import CodeType
from typing import Any, Literal, NamedTuple

_PAIRS = ((ast.Eq, ast.NotEq), (ast.Is, ast.IsNot), (ast.In, ast.NotIn), (ast.Lt, ast.LtE), (ast.Gt, ast.GtE))
_OTHER: dict[type, type] = {a: b for pair in (*_PAIRS, (ast.Add, ast.Sub)) for a, b in (pair, pair[::-1])}
_CALLS = {"any": "all", "all": "any", "min": "max", "max": "min"}

Place = tuple[object, ...]
When = Literal["run", "true", "false", "tie"]


class Fault(NamedTuple):
    """`new` in place of a node. It can matter only `when` the node `watched` is run, is true, and so on."""

    new: ast.AST
    watched: ast.AST
    when: When = "run"


class Mutant(NamedTuple):
    name: str  # without a line number, so that edits elsewhere leave it as it is
    file: Path
    source: str
    function: str
    old: Any
    fault: Fault

    def code(self) -> CodeType:
        """The module, with the fault in it."""
        return _rewritten(self, {_place(self.old): lambda _: self.fault.new})


def mutants_of(file: Path, label: str) -> Iterator[Mutant]:
    seen: Counter[str] = Counter()
    source = file.read_text("utf-8")
    tops = ast.parse(source).body
    for function in (it for top in tops for it in (top.body if isinstance(top, ast.ClassDef) else [top])):
        if isinstance(function, ast.FunctionDef):
            for node in (node for statement in function.body for node in _nodes(statement)):
                for fault in _faults(node):
                    change = " -> ".join(ast.unparse(it).partition("\n")[0] for it in (node, fault.new))
                    name = f"{label} {function.name}: {change}"
                    seen[name] += 1
                    yield Mutant(f"{name} #{seen[name]}", file, source, function.name, node, fault)


def probed(mutants: list[Mutant]) -> CodeType:
    """Their module as it is, but that it calls the builtins `_probe` and `_tie` with the mutants' names."""
    watching: dict[Place, dict[When, list[str]]] = defaultdict(lambda: defaultdict(list))
    for mutant in mutants:
        watching[_place(mutant.fault.watched)][mutant.fault.when].append(mutant.name)

    def probe(names: dict[When, list[str]]) -> Callable[[Any], ast.AST]:
        def call(function: str, *args: Any) -> ast.Call:
            given = [it if isinstance(it, ast.expr) else ast.Constant(it) for it in args]
            return ast.Call(ast.Name(function, ast.Load()), given, [])

        def around(node: Any) -> ast.AST:
            sides = tuple(names["run"] + names["false"]), tuple(names["run"] + names["true"])
            if isinstance(node, ast.stmt):
                return ast.If(call("_probe", True, sides), [node], [])
            if names["tie"]:
                operator = type(node.ops[0]).__name__
                node = call("_tie", node.left, operator, node.comparators[0], tuple(names["tie"]))
            return call("_probe", node, sides)

        return around

    return _rewritten(mutants[0], {place: probe(names) for place, names in watching.items()})


def _rewritten(mutant: Mutant, changes: Mapping[Place, Callable[[Any], ast.AST]]) -> CodeType:
    class Change(ast.NodeTransformer):
        def visit(self, node: ast.AST) -> Any:
            change, node = changes.get(_place(node)), self.generic_visit(node)
            return ast.copy_location(change(node), node) if change else node

    tree = ast.fix_missing_locations(Change().visit(ast.parse(mutant.source)))
    return compile(tree, str(mutant.file), "exec")


def _place(node: ast.AST) -> Place:
    return type(node), *(getattr(node, it, None) for it in ast.expr._attributes)


def _faults(node: ast.AST) -> Iterator[Fault]:
    def altered(**fields: object) -> ast.AST:
        twin = copy.copy(node)
        vars(twin).update(fields)
        return twin

    match node:
        case ast.Compare(ops=[first, *rest]) if type(first) in _OTHER:
            ties = isinstance(first, ast.Lt | ast.LtE | ast.Gt | ast.GtE) and not rest
            yield Fault(altered(ops=[_OTHER[type(first)](), *rest]), node, "tie" if ties else "run")
        case ast.BinOp(op=op) if type(op) in _OTHER:
            yield Fault(altered(op=_OTHER[type(op)]()), node)
        case ast.BoolOp(op=op, values=values):
            decides: When = "true" if isinstance(op, ast.Or) else "false"
            for index, value in enumerate(values):
                left = values[:index] + values[index + 1 :]
                gives_value = value is values[-1] and not isinstance(value, ast.Compare | ast.UnaryOp)
                yield Fault(
                    altered(values=left) if left[1:] else left[0], value, "run" if gives_value else decides
                )
        case ast.UnaryOp(op=ast.Not(), operand=operand):
            yield Fault(operand, node)
        case ast.IfExp(test=test, body=body, orelse=orelse):
            yield from (Fault(body, test, "false"), Fault(orelse, test, "true"))
        case ast.If(test=test):
            yield Fault(altered(test=ast.Constant(False)), test, "true")
        case ast.Constant(value=bool(flag)):
            yield Fault(ast.Constant(not flag), node)
        case ast.Constant(value=int(number)):
            yield Fault(ast.Constant(number + 1), node)
        case ast.Name(id=name) if name in _CALLS:
            yield Fault(altered(id=_CALLS[name]), node)
        case ast.Expr(value=ast.Call()) | ast.AugAssign() | ast.Delete() | ast.Break():
            yield Fault(ast.Pass(), node)


def _nodes(node: ast.AST) -> Iterator[ast.AST]:
    """All but assertions, annotations and patterns."""
    if not isinstance(node, ast.Assert | ast.pattern):
        yield node
        for child in ast.iter_child_nodes(node):
            if child not in (getattr(node, "annotation", None), getattr(node, "returns", None)):
                yield from _nodes(child)
