"""Writes the explicit interfaces of the modules mpi and mpi_f08."""

import textwrap
from enum import Enum, auto

from .. import signatures
from ..tables import Function, Parameter, all_parameters
from . import routines

NUMBERS = {
    "int": "integer", "int *": "integer", "MPI_Fint": "integer", "double": "real(kind=8)",
    "MPI_Aint": "integer(MPI_ADDRESS_KIND)", "MPI_Count": "integer(MPI_COUNT_KIND)",
    "MPI_Offset": "integer(MPI_OFFSET_KIND)",
}
SHAPES = {"range": "(3, *)", "argv": "(*)", "argvs": "(count, *)", "weights": "(*)"}
# Each compiler heeds its own way of saying that a buffer may have any type and rank.
UNCHECKED = ("!GCC$ ATTRIBUTES NO_ARG_CHECK ::", "!DEC$ ATTRIBUTES NO_ARG_CHECK ::",
             "!DIR$ IGNORE_TKR")
# Their callbacks differ, and a generic interface cannot tell procedures apart.
NEVER_GENERIC = ("Op_create_c", "Register_datarep_c")


class Dialect(Enum):
    MPI = auto()
    MPI_CPTR = auto()  # the same, but `baseptr` is a TYPE(C_PTR)
    F08 = auto()
    F08_SUBARRAYS = auto()  # the same, but buffers are passed by descriptor

    @property
    def is_f08(self) -> bool:
        return self in (Dialect.F08, Dialect.F08_SUBARRAYS)


def _type(p: Parameter, function: Function, dialect: Dialect) -> str:
    if p.name in routines.RETURNED_POINTERS:
        return NUMBERS["MPI_Aint"] if dialect == Dialect.MPI else "type(c_ptr)"
    if routines.is_text(p):
        return "character(len=*)"
    if p.kind_name == "logical":
        return "logical"
    if p.kind_name == "F08_status":
        return "type(MPI_Status)"
    if p.kind.handle or p.kind_name == "Status":
        return f"type(MPI_{p.kind.handle or 'Status'})" if dialect.is_f08 else "integer"
    return NUMBERS[signatures.public_type(p, function)]


def _shape(p: Parameter, dialect: Dialect) -> str:
    if p.kind_name == "Status" and not dialect.is_f08:
        return "(MPI_STATUS_SIZE)" if p.length is None else "(MPI_STATUS_SIZE, *)"
    return SHAPES.get(p.kind_name, "" if p.length is None else "(*)")


def _declaration(p: Parameter, function: Function, dialect: Dialect) -> list[str]:
    name = routines.STANDARD_NAMES.get(p.name, p.name)
    if routines.is_choice(p) or (p.name == "buffer_addr" and not dialect.is_f08):
        # Without `target`, gfortran assumes that the library forgets the address on returning.
        if dialect == Dialect.F08_SUBARRAYS:
            return [f"type(*), target, asynchronous :: {name}(..)"]
        return [f"type(*), target :: {name}(*)", *(f"{words} {name}" for words in UNCHECKED)]
    if "_function" in p.kind_name:
        return [f"procedure(MPI_{p.kind_name}) :: {name}" if dialect.is_f08 else f"external {name}"]
    # An output has no intent: many calls leave one as it was, and programs count on that.
    attribute = "" if p.writes else ", intent(in)"
    if p.writes and name == "extra_state":
        attribute = ", target"
    return [f"{_type(p, function, dialect)}{attribute} :: {name}{_shape(p, dialect)}"]


def _body(function: Function, name: str, dialect: Dialect) -> list[str]:
    parameters = all_parameters(function)
    names = [routines.STANDARD_NAMES.get(p.name, p.name) for p in parameters]
    lines = [line for p in parameters for line in _declaration(p, function, dialect)]
    if routines.has_ierror(function):
        names.append("ierror")
        lines.append(f"integer{', optional' if dialect.is_f08 else ''} :: ierror")
    sort = "subroutine" if function.result == "int" else "function"
    if sort == "function":
        lines.append(f"{NUMBERS[function.result]} :: {name}")
    heading = " &\n        ".join(textwrap.wrap(f"{sort} {name}({', '.join(names)})", 90))
    return [heading, *(f"    {line}" for line in ["import", *lines]), f"end {sort}"]


def _interface(generic: str, bodies: dict[str, list[str]]) -> list[str]:
    """With its PMPI twin. `generic` may be empty."""
    lines = [f"interface {generic}".strip()]
    lines += [f"    {line}" for body in bodies.values() for line in body] + ["end interface"]
    lines += [f"procedure({name}) :: P{name}" for name in bodies]
    if generic:
        twins = ", ".join(f"P{name}" for name in bodies)
        lines += [f"interface P{generic}", f"    procedure {twins}", "end interface"]
    return lines


def of_mpi(functions: list[Function]) -> list[str]:
    lines = []
    for function in filter(routines.is_in_mpi, functions):
        forms = {function.symbol: Dialect.MPI}
        if routines.has_cptr_form(function):
            forms[f"{function.symbol}_cptr"] = Dialect.MPI_CPTR
        bodies = {name: _body(function, name, dialect) for name, dialect in forms.items()}
        lines += _interface(function.symbol if len(forms) > 1 else "", bodies)
    return lines


def _differs_in_kind(function: Function) -> bool:
    """MPI_ADDRESS_KIND is MPI_COUNT_KIND, so some large forms are the same as the plain one."""
    widened = [p.kind.c_type for p in function.parameters if p.kind.large_type]
    return not function.is_large or "int" in widened


def of_f08(functions: list[Function], dialect: Dialect) -> list[str]:
    generics: dict[str, dict[str, list[str]]] = {}
    for f in filter(_differs_in_kind, filter(routines.is_in_f08, functions)):
        has_sections = dialect == Dialect.F08_SUBARRAYS and routines.has_choice(f)
        name = f"{f.symbol}_f08ts" if has_sections else f"{f.symbol}_f08"
        generic = f.symbol if f.name in NEVER_GENERIC else f.symbol.removesuffix("_c")
        generics.setdefault(generic, {})[name] = _body(f, name, dialect)
    return [line for item in generics.items() for line in _interface(*item)]
