"""Runs the C text of a point-wise kernel, and records what it does with its arguments.

Integers that do not depend on data are worked out, which unrolls loops and gives indices. A branch
on data runs both ways, and a select then joins each cell that they leave different. That is sound
since the text can have no other effect than to assign, and no arithmetic traps.
"""

import itertools
import re
from collections import ChainMap
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass

from pycparser import c_ast, c_parser

from kiln.pyfr import _c_arithmetic as arithmetic
from kiln.pyfr._c_arithmetic import Term, to_integer, to_real
from kiln.pyfr._program import Program, UntraceableError, Value, load

Index = tuple[int, ...]

_TYPEDEFS = "typedef int fpdtype_t, ixdtype_t, uint32_t, int64_t, uint64_t, bool;"
_COMMENTS_AND_HINTS = re.compile(r"//[^\n]*|/\*.*?\*/|#\s*pragma\s+unroll[^\n]*", re.DOTALL)
_CONVERSIONS: dict[str, Callable[[Term], Term]] = {
    "fpdtype_t": to_real,
    "ixdtype_t": to_integer,
    "int": to_integer,
}
MOST_ITERATIONS = 1 << 14


@dataclass(frozen=True, eq=False)
class Variable:
    name: str
    shape: Index
    convert: Callable[[Term], Term] = to_real
    is_argument: bool = False


Cell = tuple[Variable, Index]


def trace_c(body: str, arguments: Mapping[str, Index]) -> Program:
    """`arguments` has their shapes. A cell of the program is an argument's name and an index."""
    try:
        text = f"{_TYPEDEFS} void kernel() {{{_COMMENTS_AND_HINTS.sub(' ', body)}\n}}"
        machine = Machine(arguments)
        machine.execute(c_parser.CParser().parse(text).ext[-1].body)
    except c_parser.ParseError as error:
        raise UntraceableError(f"it is not plain C ({str(error).lstrip(': ')})") from None
    except RecursionError:
        raise UntraceableError("its expressions are nested too deeply") from None
    return machine.program()


def _conversion(declaration: c_ast.Node) -> Callable[[Term], Term]:
    names = getattr(getattr(declaration, "type", None), "names", None)
    if not isinstance(declaration, c_ast.TypeDecl) or not names:
        raise UntraceableError("it has a pointer, a structure or a function")
    if (name := " ".join(names)) not in _CONVERSIONS:
        raise UntraceableError(f"it has a value of type {name}")
    return _CONVERSIONS[name]


class Machine:
    def __init__(self, arguments: Mapping[str, Index]) -> None:
        self._names = ChainMap(
            {name: Variable(name, shape, is_argument=True) for name, shape in arguments.items()}
        )
        self._cells: ChainMap[Cell, Term] = ChainMap()
        self._iterations = itertools.count()

    def program(self) -> Program:
        cells = [(*cell, term) for cell, term in self._cells.items() if cell[0].is_argument]
        return Program({(argument.name, index): to_real(term) for argument, index, term in cells})

    def execute(self, node: c_ast.Node | None) -> None:
        match node:
            case None | c_ast.EmptyStatement():
                pass
            case c_ast.Compound():
                with self._scope():
                    for statement in node.block_items or []:
                        self.execute(statement)
            case c_ast.DeclList():
                for declaration in node.decls:
                    self._declare(declaration)
            case c_ast.Decl():
                self._declare(node)
            case c_ast.If():
                self._branch(node.cond, node.iftrue, node.iffalse)
            case c_ast.For():
                with self._scope():
                    self._loop(node)
            case c_ast.Cast() if getattr(node.to_type.type.type, "names", None) == ["void"]:
                self.execute(node.expr)
            case _:
                self._evaluate(node)

    @contextmanager
    def _scope(self) -> Iterator[None]:
        self._names = self._names.new_child()
        yield
        self._names = self._names.parents

    def _declare(self, node: c_ast.Decl) -> None:
        if node.storage:
            raise UntraceableError(f"{node.name} is {node.storage[0]}")
        shape, declaration = [], node.type
        while isinstance(declaration, c_ast.ArrayDecl):
            if declaration.dim:
                shape.append(self._known(declaration.dim, "the size of an array"))
            else:
                shape.append(len(getattr(node.init, "exprs", ())))
            declaration = declaration.type
        variable = Variable(node.name, tuple(shape), _conversion(declaration))
        self._names[node.name] = variable
        if node.init:
            for index in itertools.product(*map(range, shape)):
                self._write((variable, index), 0)
            self._initialise(variable, (), node.init)

    def _initialise(self, variable: Variable, index: Index, node: c_ast.Node) -> None:
        rest = variable.shape[len(index) :]
        if not rest:
            self._write((variable, index), self._evaluate(node))
        elif isinstance(node, c_ast.InitList) and len(node.exprs) <= rest[0]:
            for place, item in enumerate(node.exprs):
                self._initialise(variable, (*index, place), item)
        else:
            raise UntraceableError(f"the braces of {variable.name} do not follow its shape")

    def _loop(self, node: c_ast.For) -> None:
        self.execute(node.init)
        while not node.cond or self._known(node.cond, "the length of a loop"):
            if next(self._iterations) >= MOST_ITERATIONS:
                raise UntraceableError(f"its loops have over {MOST_ITERATIONS} iterations")
            self.execute(node.stmt)
            self.execute(node.next)

    def _branch(self, condition: c_ast.Node, yes: c_ast.Node, no: c_ast.Node | None) -> None:
        test = self._evaluate(condition)
        if isinstance(test, int):
            self.execute(yes if test else no)
            return
        outcomes = []
        for statement in (yes, no):
            self._cells = self._cells.new_child()
            self.execute(statement)
            outcomes.append(self._cells.maps[0])
            self._cells = self._cells.parents
        for cell in {**outcomes[0], **outcomes[1]}:
            x, y = (outcome.get(cell, self._content(cell)) for outcome in outcomes)
            if x is not None and y is not None:
                self._cells[cell] = arithmetic.select(test, x, y)
            else:  # No correct kernel reads it after the branch that left it unset.
                self._cells[cell] = outcomes[x is None][cell]

    def _evaluate(self, node: c_ast.Node) -> Term:
        match node:
            case c_ast.Constant():
                return arithmetic.literal(node.value, node.type)
            case c_ast.ID() | c_ast.ArrayRef():
                return self._read(self._locate(node))
            case c_ast.Assignment():
                cell, term = self._locate(node.lvalue), self._evaluate(node.rvalue)
                if node.op != "=":
                    term = arithmetic.binary(node.op[:-1], self._read(cell), term)
                return self._write(cell, term)
            case c_ast.BinaryOp(op="&&" | "||"):
                return self._logical(node)
            case c_ast.BinaryOp():
                left, right = self._evaluate(node.left), self._evaluate(node.right)
                return arithmetic.binary(node.op, left, right)
            case c_ast.UnaryOp():
                return self._unary(node)
            case c_ast.TernaryOp():
                return self._ternary(node)
            case c_ast.Cast():
                return _conversion(node.to_type.type)(self._evaluate(node.expr))
            case c_ast.FuncCall(name=c_ast.ID()):
                terms = [self._evaluate(item) for item in getattr(node.args, "exprs", ())]
                return arithmetic.call(node.name.name, terms)
            case c_ast.ExprList():
                return [self._evaluate(item) for item in node.exprs][-1]
        raise UntraceableError(f"it has a '{type(node).__name__.lower()}'")

    def _unary(self, node: c_ast.UnaryOp) -> Term:
        if node.op in ("++", "--", "p++", "p--"):
            cell = self._locate(node.expr)
            before = self._read(cell)
            after = self._write(cell, arithmetic.binary(node.op[-1], before, 1))
            return before if node.op.startswith("p") else after
        if node.op not in ("+", "-", "!"):
            raise UntraceableError(f"it has the unary operator {node.op}")
        term = self._evaluate(node.expr)
        if node.op == "!":
            return arithmetic.binary("==", term, 0)
        return arithmetic.negative(term) if node.op == "-" else term

    def _logical(self, node: c_ast.BinaryOp) -> Term:
        left, decided = self._evaluate(node.left), int(node.op == "||")
        if isinstance(left, int) and bool(left) == decided:
            return decided
        right = arithmetic.binary("!=", self._evaluate_purely(node.right), 0)
        if isinstance(left, int):
            return right
        return arithmetic.select(left, *((1, right) if decided else (right, 0)))

    def _ternary(self, node: c_ast.TernaryOp) -> Term:
        test = self._evaluate(node.cond)
        x, y = self._evaluate_purely(node.iftrue), self._evaluate_purely(node.iffalse)
        if not isinstance(test, int):
            return arithmetic.select(test, x, y)
        chosen = x if test else y
        return to_real(chosen) if isinstance(x, Value) or isinstance(y, Value) else chosen

    def _evaluate_purely(self, node: c_ast.Node) -> Term:
        """For an operand that C may skip."""
        self._cells = self._cells.new_child()
        term = self._evaluate(node)
        if self._cells.maps[0]:
            raise UntraceableError("it assigns within a conditional expression")
        self._cells = self._cells.parents
        return term

    def _known(self, node: c_ast.Node, what: str) -> int:
        if not isinstance(term := self._evaluate(node), int):
            raise UntraceableError(f"{what} depends on data")
        return term

    def _locate(self, node: c_ast.Node) -> Cell:
        index: Index = ()
        while isinstance(node, c_ast.ArrayRef):
            index, node = (self._known(node.subscript, "an index"), *index), node.name
        if not isinstance(node, c_ast.ID):
            raise UntraceableError("it has a pointer, a structure or a function")
        if (variable := self._names.get(node.name)) is None:
            raise UntraceableError(f"it uses {node.name}, which it does not declare")
        if len(index) != len(variable.shape):
            raise UntraceableError(f"it uses {node.name} as a pointer")
        if not all(0 <= at < size for at, size in zip(index, variable.shape, strict=True)):
            raise UntraceableError(f"an index of {node.name} is out of range")
        return variable, index

    def _content(self, cell: Cell) -> Term | None:
        variable, index = cell
        if cell not in self._cells and variable.is_argument:
            return load((variable.name, index))
        return self._cells.get(cell)

    def _read(self, cell: Cell) -> Term:
        if (term := self._content(cell)) is None:
            raise UntraceableError(f"it reads {cell[0].name} before setting it")
        return term

    def _write(self, cell: Cell, term: Term) -> Term:
        self._cells[cell] = term = cell[0].convert(term)
        return term
