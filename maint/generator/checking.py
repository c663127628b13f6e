"""What a call runs under --check in place of its implementation. src/mpi/check/check.h has the
functions that it is made of."""

import re

from . import signatures
from .arguments import block
from .tables import Function, Parameter, all_parameters

CAN_LEAK = ("Comm", "Datatype", "Errhandler", "File", "Group", "Info", "Op", "Win")
HAS_RANKS = ("Comm", "Win", "File")


def _named(function: Function, *names: str) -> Parameter | None:
    """The first of these that the function has."""
    parameters = {p.name: p for p in function.parameters}
    return next((parameters[name] for name in names if name in parameters), None)


def _outputs(function: Function, kinds: tuple[str, ...]) -> list[Parameter]:
    return [p for p in all_parameters(function)
            if p.kind.handle in kinds and not p.reads and p.length is None]


def _made(function: Function) -> list[Parameter]:
    """The objects that the program must free. The datatypes for Fortran's kinds cannot be."""
    return [] if function.name.startswith("Type_create_f90") else _outputs(function, CAN_LEAK)


def _blocks(function: Function, side: str) -> str:
    """A collective's send or receive buffer, as a Blocks."""
    buffer = _named(function, f"{side}buf", "buffer")
    count = _named(function, f"{side}count", f"{side}counts", "count", "recvcount", "recvcounts")
    datatype = _named(function, f"{side}type", f"{side}types", "datatype")
    if not (buffer and count and datatype):
        return "{0}"
    if count.length is None:
        return f"blocks_even({buffer.name}, {count.name}, {datatype.name})"
    places = _named(function, f"{side[0]}displs", "displs")
    maker = "blocks_varied" if datatype.length is None else "blocks_typed"
    return f"{maker}({buffer.name}, {count.name}, {places.name if places else 'NULL'}, " \
           f"{datatype.name})"


def _root(function: Function) -> str:
    return "root" if _named(function, "root") else "MPIR_NO_ROOT"


def _collective(function: Function) -> list[str]:
    pattern = re.sub(r"([vw]|_block)$", "", function.implementation.removeprefix("MPIR_")).upper()
    fields = [f"MPIR_PATTERN_{pattern}", _blocks(function, "send"), _blocks(function, "recv"),
              "op" if _named(function, "op") else "NULL", _root(function)]
    return [f"const MPIR_Collective call = {{{', '.join(fields)}}};",
            "MPIR_Check_collective(operation, call, comm, form);"]


def _together(function: Function) -> list[str]:
    """For a call that is collective over its first communicator, window or file."""
    owners = [p for p in function.parameters if p.reads and p.kind.handle in HAS_RANKS]
    if not function.call or not owners or "subgroup" in function.flags:
        return []
    owner = f"(*{owners[0].name})" if owners[0].writes else owners[0].name
    comm = owner if owners[0].kind.handle == "Comm" else f"{owner}->comm"
    is_nonblocking = str(bool(_outputs(function, ("Request",)))).lower()
    return [f"MPIR_Check_together(operation, {comm}, MPIR_CALL_{function.call.upper()}, "
            f"{_root(function)}, {is_nonblocking});"]


def _buffers(function: Function) -> list[str]:
    if _named(function, "partitions"):  # the program writes to those while the request is active
        return []
    claim = "MPIR_Check_local_buffer" if "unlocked" in function.flags else "MPIR_Check_buffer"
    return [f'{claim}(operation, "{p.name}", {p.name}, {p.holds[0]}, {p.holds[1]}, '
            f"{str(p.writes).lower()});" for p in function.parameters if p.holds]


def _tested(function: Function) -> list[str]:
    requests = _named(function, "request", "array_of_requests")
    if not function.name.startswith("Test") or not requests:
        return []
    return [f"MPIR_Check_tested({requests.length or 1}, {requests.name});"]


def _description(function: Function) -> list[str]:
    if "checked" in function.flags:
        return []
    if function.form:
        return _collective(function)
    return _together(function) + _buffers(function) + _tested(function)


def _has_operation(function: Function) -> bool:
    return bool("checked" in function.flags or _description(function)
                or _outputs(function, ("Request",)))


def is_checked(function: Function) -> bool:
    if function.flags & {"cast", "direct"}:
        return False
    return _has_operation(function) or bool(_made(function))


def _wrapper(function: Function) -> str:
    return f"MPIR_Check_{function.name.removesuffix('_c')}"


def prototypes(function: Function) -> list[str]:
    parameters = ", ".join(["MPIR_Check *operation", *signatures.inner_parameters(function)])
    return [f"int {_wrapper(function)}({parameters});"] if "checked" in function.flags else []


def checked(function: Function) -> list[str]:
    if not is_checked(function):
        return []
    names = [p.name for p in function.parameters]
    names += ["is_large"] * ("large" in function.flags) + ["form"] * bool(function.form)
    call = f"{function.implementation}({', '.join(names)})"
    if "checked" in function.flags:
        call = f"{_wrapper(function)}({', '.join(['operation', *names])})"
    made = [f"MPIR_Check_made(*{p.name});" for p in _made(function)]
    lines = [f"const int error = {call};", *block("if (error == MPI_SUCCESS)", made)]
    if _has_operation(function):
        request = "request" if _outputs(function, ("Request",)) else "NULL"
        request = "form->request" if function.form else request
        lines = ["MPIR_Check *operation = MPIR_Check_begin();", *_description(function), *lines,
                 f"return MPIR_Check_end(operation, error, {request});"]
    else:
        lines += ["return error;"]
    parameters = ", ".join(signatures.inner_parameters(function))
    # Not cold: gcc would move the call out of the entry point, and reports would lose its name.
    return block(f"__attribute__((noinline)) static int checked_{function.symbol}"
                 f"({parameters})", lines)


def around(function: Function, entry: str) -> tuple[list[str], str]:
    """Has the thread level checked: gives the lines before `entry`, and what takes its place."""
    if function.flags & {"anytime", "tool", "any_thread"}:
        return [], entry
    has_data = any(p.kind.handle == "Request" or p.holds for p in function.parameters)
    is_query = str("unlocked" in function.flags and not has_data).lower()
    return ["if (MPIR_tools.check)", f"    MPIR_Check_enter({is_query});"], \
        f"MPIR_Check_leave({entry})"
