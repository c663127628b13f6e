"""The way round that a call takes when a tool is on. src/mpi/watch/watch.h describes it."""

from . import checking, profiling, signatures
from .arguments import block
from .tables import Function, all_parameters


def _names(function: Function) -> list[str]:
    return [parameter.name for parameter in all_parameters(function)]


def diversion(function: Function) -> list[str]:
    """The first lines of an entry point."""
    test = "MPIR_Call_is_unseen()"
    if not function.flags & {"anytime", "tool"}:  # those may run while MPI starts
        test = f"!MPIR_runs_unwatched && {test}"
    arguments = ", ".join([*_names(function), "__builtin_return_address(0)"])
    return [f"if (UNLIKELY({test}))", f"    return watched_{function.symbol}({arguments});"]


def watched(function: Function) -> list[str]:
    if function.flags & {"cast", "direct"}:
        return []
    parameters = ", ".join([*signatures.public_parameters(function), "const void *return_address"])
    head = f"__attribute__((cold, noinline)) static int watched_{function.symbol}({parameters})"
    before, entry = checking.around(function, f"P{function.symbol}({', '.join(_names(function))})")
    return block(head, [
        "MPIR_Call outer;",
        f'MPIR_Call_begin(&outer, "{function.symbol}", return_address);',
        *profiling.before(function),
        *before,
        f"const int error = {entry};",
        *profiling.after(function),
        "return MPIR_Call_end(&outer, error);"])
