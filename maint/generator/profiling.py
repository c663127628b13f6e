"""What a watched call tells the profile. src/mpi/profile/arguments.h has the functions."""

from .arguments import block
from .tables import Function, Parameter, all_parameters


def _named(function: Function, *names: str) -> Parameter | None:
    """The first of these that the function has."""
    parameters = {p.name: p for p in all_parameters(function)}
    return next((parameters[name] for name in names if name in parameters), None)


def _is_timed(function: Function) -> bool:
    return not function.flags & {"anytime", "tool"}


def _has_envelope(function: Function, rank: str) -> bool:
    found = _named(function, rank)
    return bool(found and found.kind_name == rank and _named(function, "comm")
                and not _named(function, "partitions"))


def _receives_at_once(function: Function) -> bool:
    return _has_envelope(function, "source") and bool(
        _named(function, "status") and _named(function, "buf", "recvbuf"))


def _size(count: Parameter, datatype: Parameter) -> list[str]:
    if count.length is None:
        return [f"bytes = MPIR_Profile_size({count.name}, {datatype.name});"]
    if not count.length.isalpha() or count.length == "indegree":
        return []
    blocks = f"MPIR_Profile_blocks(comm, MPIR_OF_{count.length.upper()})"
    one_type = datatype.name + ("" if datatype.length is None else "[i]")
    return block(f"for (int i = 0, n = {blocks}; i < n; i++)",
                 [f"bytes += MPIR_Profile_size({count.name}[i], {one_type});"])


def _if_significant(count: Parameter, lines: list[str]) -> list[str]:
    """A program may pass anything for a count that MPI ignores."""
    conditions = {"leaf": "root >= 0", "active": "root != MPI_PROC_NULL",
                  "recvbuf": "recvbuf != MPI_IN_PLACE"}
    tests = [conditions[when] for when in count.when if when in conditions]
    return block(f"if ({' && '.join(tests)})", lines) if tests else lines


def _sizes(function: Function) -> list[str]:
    """Of the send buffer; or of the receive buffer, where the other may be meaningless."""
    sides = [(_named(function, "sendcount", "sendcounts"),
              _named(function, "sendtype", "sendtypes")),
             (_named(function, "target_count", "count", "recvcount", "recvcounts"),
              _named(function, "target_datatype", "datatype", "recvtype", "recvtypes"))]
    if not any(p.kind_name == "buffer" for p in function.parameters):
        return []
    usable = [(count, datatype) for count, datatype in sides
              if count and datatype and "root" not in count.when]
    if not usable:
        return []
    lines = _if_significant(usable[0][0], _size(*usable[0]))
    if "sendbuf" in usable[0][0].when:
        in_place = _size(*usable[1]) if usable[1:] else []
        return block("if (sendbuf != MPI_IN_PLACE)", lines) + block("else", in_place)
    return lines + (["bytes *= (uint64_t)partitions;"] if _named(function, "partitions") else [])


def _sending(function: Function) -> list[str]:
    sizes, tag = _sizes(function), _named(function, "sendtag", "tag")
    sends = tag and _has_envelope(function, "dest")
    target = f"dest, {tag.name}, comm" if tag and sends else "MPI_PROC_NULL, 0, MPI_COMM_NULL"
    if function.name.removesuffix("_c").endswith("_init") and _named(function, "request"):
        note = f"MPIR_Profile_prepared(*request, bytes, {target});"
    elif sizes:
        note = f"MPIR_Profile_moved(bytes, {target});"
    else:
        return []
    return ["uint64_t bytes = 0;", *sizes, note]


def _notes(function: Function) -> list[str]:
    if function.name in ("Start", "Startall"):
        requests = "1, request" if function.name == "Start" else "count, array_of_requests"
        return [f"MPIR_Profile_started({requests});"]
    lines = _sending(function)
    result = _named(function, "request", "message")
    if _receives_at_once(function):
        lines += ["MPIR_Profile_received(comm, status);"]
    elif result and _has_envelope(function, "source"):
        found = "if (*flag) " if _named(function, "flag") else ""
        lines += [f"{found}MPIR_Profile_follow(MPIR_KIND_{result.name.upper()}, "
                  f"(intptr_t)*{result.name});"]
    return lines


def before(function: Function) -> list[str]:
    lines = ["MPIR_Profile_enter(&outer);"] if _is_timed(function) else []
    if _receives_at_once(function):
        lines += ["MPI_Status spare;", "status = MPIR_Profile_status(status, &spare);"]
    return lines


def after(function: Function) -> list[str]:
    if not _is_timed(function):
        return []
    return [*block("if (error == MPI_SUCCESS && MPIR_Profile_is_wanted())", _notes(function)),
            "MPIR_Profile_leave(&outer);"]
