"""Which functions Fortran has, and what their parameters are to it."""

import re
from dataclasses import replace

from ..tables import Function, Parameter

ONLY_IN_C = re.compile(r"X_.*|T_.*|.*_(toint|fromint|c2f|f2c|c2f08|f082c)|P(send|recv)_init_c")
DEPRECATED = ("Attr_", "Keyval_")
# Where C had to avoid the name that the standard gives, and that keyword arguments use.
STANDARD_NAMES = {"indx": "index", "assertion": "assert"}
# Pointers that the library gives to the program.
RETURNED_POINTERS = ("baseptr", "buffer_addr")


def select(functions: list[Function], exceptions: list[Function]) -> list[Function]:
    regular = [replace(f, implementation=f"MPIR_{f.name}") for f in functions]
    by_name = {f.name: f for f in regular + exceptions if not ONLY_IN_C.fullmatch(f.name)}
    return list(by_name.values())


def callee(function: Function) -> str:
    """The C function that does the work. It is the MPI_ one, so that profilers see the call."""
    name = function.implementation.removeprefix("MPIR_")
    return function.symbol if name == function.name else name


def is_in_mpi(function: Function) -> bool:
    """Whether mpif.h and the module mpi have it."""
    return not function.name.endswith("_c")


def is_in_f08(function: Function) -> bool:
    is_removed = "standard" not in function.abis
    return not is_removed and not function.name.startswith(DEPRECATED)


def has_ierror(function: Function) -> bool:
    return function.result == "int" and function.name not in ("Pcontrol", "F_sync_reg")


def is_choice(parameter: Parameter) -> bool:
    """A buffer of any type and rank."""
    is_memory = parameter.kind_name in ("buffer", "pointer", "address")
    return is_memory and parameter.name not in RETURNED_POINTERS


def has_choice(function: Function) -> bool:
    return any(map(is_choice, function.parameters))


def is_text(parameter: Parameter) -> bool:
    return parameter.kind_name in ("string", "argv", "argvs")


def has_cptr_form(function: Function) -> bool:
    """In the module mpi, `baseptr` may be an integer or a TYPE(C_PTR)."""
    return is_in_mpi(function) and any(p.name == "baseptr" for p in function.parameters)
