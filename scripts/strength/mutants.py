"""The mutants of a module, made with mutmut's operators.

mutmut's own runner wants pytest and leaves out decorated functions, so only its operators are used.
"""

import ast
import re
from collections.abc import Iterator
from dataclasses import dataclass

import libcst as cst
from libcst.metadata import CodeRange, MetadataWrapper, PositionProvider
from mutmut.mutation.mutators import mutation_operators

# Two words in a row: a message or SQL. The contract leaves wording open, and SQL has no case.
_PROSE = re.compile(r"[A-Za-z_']{2,}[,:;]? +[A-Za-z_{]")


@dataclass(frozen=True)
class Mutant:
    function: str
    line: int
    change: str  # the mutated lines, on one line
    source: str  # the whole mutated module
    statement: range | None  # the lines of which a case must run one to meet it; None if any case may


def mutants_of(source: str) -> list[Mutant]:
    """Every mutant in the module's functions."""
    wrapper = MetadataWrapper(cst.parse_module(source))
    positions, tree = wrapper.resolve(PositionProvider), ast.parse(source)
    mutants, seen = [], {ast.dump(tree)}
    for name, function in _functions(wrapper.module):
        for node in (*_nodes(function.params), *_nodes(function.body)):
            for mutated in _mutations(node):
                span = positions[node]
                changed, lines = _spliced(source, span, wrapper.module.code_for_node(mutated))
                try:
                    compile(changed, "mutant", "exec")
                except SyntaxError:
                    continue
                if (shape := ast.dump(ast.parse(changed))) not in seen:
                    seen.add(shape)
                    mutants.append(Mutant(name, span.start.line, lines, changed, _statement(tree, span)))
    return mutants


def _functions(module: cst.Module) -> Iterator[tuple[str, cst.FunctionDef]]:
    for node in module.body:
        if isinstance(node, cst.FunctionDef):
            yield node.name.value, node
        elif isinstance(node, cst.ClassDef):
            for member in node.body.body:
                if isinstance(member, cst.FunctionDef):
                    yield f"{node.name.value}.{member.name.value}", member


def _is_prose(node: cst.CSTNode) -> bool:
    return isinstance(node, cst.BaseString) and bool(_PROSE.search(cst.Module([]).code_for_node(node)))


def _nodes(node: cst.CSTNode) -> Iterator[cst.CSTNode]:
    # As in mutmut, calls of `len` and `isinstance` stay whole: their mutants only raise.
    is_plain_call = isinstance(node, cst.Call) and getattr(node.func, "value", "") in ("len", "isinstance")
    if not (isinstance(node, cst.Annotation) or is_plain_call or _is_prose(node)):
        yield node
        for child in node.children:
            yield from _nodes(child)


def _mutations(node: cst.CSTNode) -> Iterator[cst.CSTNode]:
    for node_type, _, operator in mutation_operators:
        if isinstance(node, node_type):
            yield from (mutated for mutated in operator(node) if _prose_in(mutated) == _prose_in(node))


def _prose_in(node: cst.CSTNode) -> int:
    """How many of a call's arguments, or of an assignment's values, are prose."""
    if isinstance(node, cst.Call):
        return sum(_is_prose(argument.value) for argument in node.args)
    return isinstance(node, cst.Assign) and _is_prose(node.value)


def _spliced(source: str, span: CodeRange, code: str) -> tuple[str, str]:
    lines = source.split("\n")
    first, last = span.start.line - 1, span.end.line - 1
    middle = lines[first][: span.start.column] + code + lines[last][span.end.column :]
    return "\n".join([*lines[:first], middle, *lines[last + 1 :]]), " ".join(middle.split("  # ")[0].split())


def _statement(tree: ast.Module, span: CodeRange) -> range | None:
    around = [
        node
        for node in ast.walk(tree)
        if isinstance(node, ast.stmt) and node.lineno <= span.start.line <= (node.end_lineno or 0)
    ]
    innermost = around[-1]
    if isinstance(innermost, ast.FunctionDef | ast.AsyncFunctionDef):
        return None  # a default value
    return range(innermost.lineno, (innermost.end_lineno or 0) + 1)
