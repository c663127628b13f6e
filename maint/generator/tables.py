"""Reads the tables of constants and functions. maint/README.md gives their syntax."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from .kinds import Kind, find_kind

ABIS = ("mpich", "standard", "openmpi")
FLAGS = {"anytime", "tool", "direct", "cast", "forms", "collective", "hot", "large",
         *ABIS, "variadic", "parallel", "unlocked", "checked", "subgroup", "any_thread"}
PARAMETER = re.compile(
    r"(?P<direction>[>=]?)(?P<name>\w+):(?P<kind>\w+)(?:\((?P<count>\w+),(?P<datatype>\w+)\))?"
    r"(?:\[(?P<length>\w*)\])?(?P<optional>\??)(?:!(?P<in_place>\w*))?(?P<when>(?:@\w+)*)"
)


class TableError(Exception):
    pass


@dataclass(frozen=True)
class Constant:
    name: str
    kind: str
    values: dict[str, str]  # by ABI, for those that have it

    def object_in(self, abi: str) -> str:
        """The name of the library's object whose address it is, or ""."""
        name, colon, _ = self.values.get(abi, "").partition(":")
        return f"ompi_{name}" if colon else ""

    def number_in(self, abi: str) -> int:
        """Its value as an integer, which for an address is its value in Fortran."""
        return int(self.values[abi].split(":")[-1], 0)


@dataclass(frozen=True)
class Parameter:
    name: str
    kind_name: str
    kind: Kind
    reads: bool
    writes: bool
    holds: tuple[str, str] | None  # a buffer's count and datatype
    length: str | None  # of an array; empty if the bindings cannot know it
    optional: bool
    in_place: str | None  # where MPI_IN_PLACE is allowed; empty for every rank
    when: tuple[str, ...]  # the conditions under which it is significant


@dataclass(frozen=True)
class Function:
    name: str
    parameters: tuple[Parameter, ...]
    implementation: str
    result: str
    flags: frozenset[str]
    is_large: bool = False  # the _c form
    form: str = ""  # of a collective
    call: str = ""  # if it is collective: the name that the other ranks' calls must have

    @property
    def symbol(self) -> str:
        return f"MPI{self.name}" if self.is_extension else f"MPI_{self.name}"

    @property
    def is_extension(self) -> bool:
        return self.name.startswith("X_")

    @property
    def abis(self) -> tuple[str, ...]:
        return tuple(abi for abi in ABIS if abi in self.flags) or ABIS


def _rows(path: Path) -> Iterator[tuple[str, list[str]]]:
    for number, line in enumerate(path.read_text().splitlines(), 1):
        if words := line.split("#")[0].split():
            yield f"{path}:{number}", words


def read_constants(path: Path) -> list[Constant]:
    constants = []
    for place, words in _rows(path):
        if len(words) != 2 + len(ABIS):
            raise TableError(f"{place}: expected a name, a kind and a value for each ABI")
        values = {abi: value for abi, value in zip(ABIS, words[2:]) if value != "-"}
        prefix = "MPI" if words[0].startswith("X_") else "MPI_"
        constants.append(Constant(prefix + words[0], words[1], values))
    return constants


def _parameter(word: str, place: str) -> Parameter:
    match = PARAMETER.fullmatch(word)
    kind = find_kind(match["kind"]) if match else None
    if match is None or kind is None:
        raise TableError(f"{place}: cannot read the parameter '{word}'")
    return Parameter(
        name=match["name"],
        kind_name=match["kind"],
        kind=kind,
        reads=match["direction"] != ">",
        writes=match["direction"] != "",
        holds=(match["count"], match["datatype"]) if match["count"] else None,
        length=match["length"],
        optional=match["optional"] == "?",
        in_place=match["in_place"],
        when=tuple(match["when"].split("@")[1:]),
    )


def _function(words: list[str], place: str) -> Function:
    def marked(mark: str) -> list[str]:
        return [word[len(mark):] for word in words if word.startswith(mark)]

    flags = frozenset(marked("+"))
    if unknown := flags - FLAGS:
        raise TableError(f"{place}: unknown flag '+{min(unknown)}'")
    result = find_kind((marked("returns=") or ["int"])[0])
    if result is None:
        raise TableError(f"{place}: unknown kind of result")
    others = ("+", "->", "returns=", "matches=")
    parameters = tuple(_parameter(w, place) for w in words[1:] if not w.startswith(others))
    implementation = (marked("->") or [words[0].removeprefix("X_")])[0]
    call = (marked("matches=") or [words[0] if "collective" in flags else ""])[0]
    return Function(words[0], parameters, f"MPIR_{implementation}", result.c_type, flags, call=call)


def _forms(function: Function) -> list[Function]:
    if "forms" not in function.flags:
        return [function]
    name = function.name
    names = {"BLOCKING": name, "NONBLOCKING": f"I{name[0].lower()}{name[1:]}",
             "PERSISTENT": f"{name}_init"}
    return [replace(function, form=form, name=each, call=each) for form, each in names.items()]


def _form_parameters(function: Function) -> tuple[Parameter, ...]:
    """What a collective's form adds to the parameters on its line."""
    words = {"NONBLOCKING": ">request:Request", "PERSISTENT": "info:Info? >request:Request"}
    return tuple(_parameter(word, "") for word in words.get(function.form, "").split())


def all_parameters(function: Function) -> tuple[Parameter, ...]:
    return function.parameters + _form_parameters(function)


def read_functions(path: Path) -> list[Function]:
    functions = []
    for place, words in _rows(path):
        for function in _forms(_function(words, place)):
            functions.append(function)
            if any(parameter.kind.large_type for parameter in function.parameters):
                functions.append(replace(function, name=f"{function.name}_c", is_large=True))
    return functions
