"""The small bugs that mutation testing puts into a file, and probes that tell when one could matter."""

import ast
import copy
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from types import CodeType
from typing import Any, Literal, NamedTuple

_PAIRS = ((ast.Eq, ast.NotEq), (ast.Is, ast.IsNot), (ast.In, ast.NotIn), (ast.Lt, ast.LtE), (ast.Gt, ast.GtE))
_OPPOSITE: dict[type, type] = {a: b for pair in (*_PAIRS, (ast.Add, ast.Sub)) for a, b in (pair, pair[::-1])}
_CALLS = {"any": "all", "all": "any", "min": "max", "max": "min"}

Position = tuple[object, ...]
When = Literal["run", "true", "false", "tie"]


class Mutation(NamedTuple):
    """A node is replaced by `new`. That can matter only `when` the node `watched` is run, is true, etc.

    For example, `a or b` -> `b` can matter only when `a` is true, and `a < b` -> `a <= b` only on a tie.
    """

    new: ast.AST
    watched: ast.AST
    when: When = "run"


class Mutant(NamedTuple):
    name: str  # without a line number, so that edits elsewhere leave it as it is
    file: Path
    source: str
    function: str
    old: Any
    mutation: Mutation

    def code(self) -> CodeType:
        """Compile the module with this change in it."""
        return _rewritten(self, {_position(self.old): lambda _: self.mutation.new})


def mutants_of(file: Path, label: str) -> Iterator[Mutant]:
    """Yield each mutant of the file's functions and methods. `label` begins their names."""
    seen: Counter[str] = Counter()
    source = file.read_text("utf-8")
    for function in _functions(ast.parse(source)):
        for node in (node for statement in function.body for node in _nodes(statement)):
            for mutation in _mutations(node):
                summary = " -> ".join(ast.unparse(side).partition("\n")[0] for side in (node, mutation.new))
                name = f"{label} {function.name}: {summary}"
                seen[name] += 1
                yield Mutant(f"{name} #{seen[name]}", file, source, function.name, node, mutation)


def probed(mutants: list[Mutant]) -> CodeType:
    """Compile the mutants' module with no change but calls of `_probe` and `_tie`, which name the mutants.

    The runner puts these two among the builtins, to learn which mutants each test could notice.
    """
    watching: dict[Position, dict[When, list[str]]] = defaultdict(lambda: defaultdict(list))
    for mutant in mutants:
        watching[_position(mutant.mutation.watched)][mutant.mutation.when].append(mutant.name)

    def probe(names: dict[When, list[str]]) -> Callable[[Any], ast.AST]:
        def call(function: str, *args: Any) -> ast.Call:
            arguments = [arg if isinstance(arg, ast.expr) else ast.Constant(arg) for arg in args]
            return ast.Call(ast.Name(function, ast.Load()), arguments, [])

        def around(node: Any) -> ast.AST:
            # The mutants that could matter if the value is false, and those if it is true.
            sides = tuple(names["run"] + names["false"]), tuple(names["run"] + names["true"])
            if isinstance(node, ast.stmt):
                return ast.If(call("_probe", True, sides), [node], [])
            if names["tie"]:
                operator = type(node.ops[0]).__name__
                node = call("_tie", node.left, operator, node.comparators[0], tuple(names["tie"]))
            return call("_probe", node, sides)

        return around

    return _rewritten(mutants[0], {position: probe(names) for position, names in watching.items()})


def _rewritten(mutant: Mutant, changes: Mapping[Position, Callable[[Any], ast.AST]]) -> CodeType:
    class Rewriter(ast.NodeTransformer):
        def visit(self, node: ast.AST) -> Any:
            change, node = changes.get(_position(node)), self.generic_visit(node)
            return ast.copy_location(change(node), node) if change else node

    tree = ast.fix_missing_locations(Rewriter().visit(ast.parse(mutant.source)))
    return compile(tree, str(mutant.file), "exec")


def _position(node: ast.AST) -> Position:
    return type(node), *(getattr(node, field, None) for field in ast.expr._attributes)


def _mutations(node: ast.AST) -> Iterator[Mutation]:
    def altered(**fields: object) -> ast.AST:
        clone = copy.copy(node)
        vars(clone).update(fields)
        return clone

    match node:
        case ast.Compare(ops=[first, *rest]) if type(first) in _OPPOSITE:
            ties = isinstance(first, ast.Lt | ast.LtE | ast.Gt | ast.GtE) and not rest
            yield Mutation(altered(ops=[_OPPOSITE[type(first)](), *rest]), node, "tie" if ties else "run")
        case ast.BinOp(op=op) if type(op) in _OPPOSITE:
            yield Mutation(altered(op=_OPPOSITE[type(op)]()), node)
        case ast.BoolOp(op=op, values=values):
            decides: When = "true" if isinstance(op, ast.Or) else "false"
            for index, value in enumerate(values):
                left = values[:index] + values[index + 1 :]
                gives_value = value is values[-1] and not isinstance(value, ast.Compare | ast.UnaryOp)
                yield Mutation(
                    altered(values=left) if left[1:] else left[0], value, "run" if gives_value else decides
                )
        case ast.UnaryOp(op=ast.Not(), operand=operand):
            yield Mutation(operand, node)
        case ast.IfExp(test=test, body=body, orelse=orelse):
            yield from (Mutation(body, test, "false"), Mutation(orelse, test, "true"))
        case ast.If(test=test):
            yield Mutation(altered(test=ast.Constant(False)), test, "true")
        case ast.Constant(value=bool(flag)):
            yield Mutation(ast.Constant(not flag), node)
        case ast.Constant(value=int(number)):
            yield Mutation(ast.Constant(number + 1), node)
        case ast.Name(id=name) if name in _CALLS:
            yield Mutation(altered(id=_CALLS[name]), node)
        case ast.Expr(value=ast.Call()) | ast.AugAssign() | ast.Delete() | ast.Break():
            yield Mutation(ast.Pass(), node)


def _functions(module: ast.Module) -> Iterator[ast.FunctionDef]:
    for statement in module.body:
        members = statement.body if isinstance(statement, ast.ClassDef) else [statement]
        yield from (member for member in members if isinstance(member, ast.FunctionDef))


def _nodes(node: ast.AST) -> Iterator[ast.AST]:
    """Yield a node and all below it, except assertions, annotations and patterns."""
    if not isinstance(node, ast.Assert | ast.pattern):
        yield node
        for child in ast.iter_child_nodes(node):
            if child not in (getattr(node, "annotation", None), getattr(node, "returns", None)):
                yield from _nodes(child)
