"""Prints the mirror's form of each MPI function that takes a buffer, from maint/api's tables."""

import re
import sys
from pathlib import Path

MAINT = Path(__file__).resolve().parents[3] / "maint"
sys.path.insert(0, str(MAINT))
from generator import signatures, tables  # noqa: E402

CHAPTERS = "pt2pt coll topo rma io op datatype".split()
CONDITIONS = {"root": "is_root(comm, root)", "leaf": "is_leaf(comm, root)",
              "active": "(is_root(comm, root) || is_leaf(comm, root))"}
DISPLACEMENTS = {"sendbuf": ("sdispls", "displs"), "recvbuf": ("rdispls", "displs")}

# What the tables do not say, by "implementation buffer": the count and the datatype, ...
CONTENTS = {
    r"Reduce_scatter sendbuf": ("sum", "datatype"),
    r"Reduce_scatter recvbuf": ("(sendbuf == MPI_IN_PLACE ? sum : own)", "datatype"),
    r"Exscan recvbuf": ("count", "datatype"),
    r"R?[Gg]et_accumulate origin_addr": ("(op == MPI_NO_OP ? 0 : origin_count)", "origin_datatype"),
    r"(Fetch_and_op|Compare_and_swap) .*": ("1", "datatype"),
    r"Pack.* outbuf": ("outsize", "MPI_BYTE"),
    r"Unpack.* inbuf": ("insize", "MPI_BYTE"),
    r"Neighbor_(allgatherv?|alltoall) sendbuf": ("sendcount", "sendtype"),
    r"Neighbor_(allgather|alltoall) recvbuf": ("recvcount", "recvtype"),
    r"Neighbor_alltoallv sendbuf": ("sendcounts", "sendtype"),
    r"Neighbor_.*v recvbuf": ("recvcounts", "recvtype"),
    r"Neighbor_alltoallw sendbuf": ("sendcounts", "sendtypes"),
    r"Neighbor_alltoallw recvbuf": ("recvcounts", "recvtypes"),
}
# ... and how many blocks of that count the buffer has.
BLOCKS = {
    r"(Gather|Allgather|Alltoall) recvbuf|(Scatter|Alltoall) sendbuf": "peers(comm)",
    r"Reduce_scatter_block sendbuf": "members(comm)",
    r"Reduce_scatter_block recvbuf": "(sendbuf == MPI_IN_PLACE ? members(comm) : 1)",
    r"Neighbor_(allgather|alltoall) recvbuf": "indegree(comm)",
    r"Neighbor_alltoall sendbuf": "outdegree(comm)",
    r"P(send|recv)_init buf": "partitions",
}
SUM_OF_COUNTS = """MPI_Count sum = 0, own = recvcounts ? recvcounts[own_rank(comm)] : 0;
    for (int i = 0; recvcounts && i < members(comm); i++)
        sum += recvcounts[i];"""


def looked_up(table, function, buffer, default):
    key = f"{function.implementation.removeprefix('MPIR_')} {buffer.name}"
    return next((value for pattern, value in table.items() if re.fullmatch(pattern, key)), default)


def measure(function, buffer, parameters):
    """The statement that adds all of a buffer's blocks to `span`."""
    count, datatype = looked_up(CONTENTS, function, buffer, buffer.holds)
    if count not in parameters or parameters[count].length is None:
        blocks = looked_up(BLOCKS, function, buffer, "1")
        return f"span_add(&span, (MPI_Count){count} * {blocks}, {datatype}, 0, true);"
    places = next(name for name in DISPLACEMENTS[buffer.name] if name in parameters)
    has_types = parameters[datatype].length is not None
    arrays = " && ".join([count, places] + [datatype] * has_types)
    return (f"for (int i = 0, n = {parameters[count].length}(comm); {arrays} && i < n; i++)\n"
            f"            span_add(&span, {count}[i], {datatype}{'[i]' * has_types}, {places}[i], "
            f"{int(has_types)});")


def mirroring(function, buffer, parameters):
    conditions = [f"{buffer.name} != MPI_IN_PLACE"] + [CONDITIONS[each] for each in buffer.when]
    side = "RECEIVE" if buffer.writes else "SEND"
    return f"""if ({' && '.join(conditions)}) {{
        Span span = {{0}};
        {measure(function, buffer, parameters)}
        {buffer.name} = mirror_add(&mirrors, {buffer.name}, span, {side});
    }}"""


def ending(function, parameters, call):
    request = "request" if "request" in parameters else "NULL"
    if "win" in parameters:
        return [f"return end_access(mirrors, {call}, {request}, win, target_rank);"]
    if "request" in parameters:
        return [f"return end_request(mirrors, {call}, request, {int('_init' in function.name)});"]
    if "_begin" in function.name:
        return [f"return end_split_begin(mirrors, {call}, fh, buf);"]
    if "unlocked" in function.flags:
        return [f"return end_local(mirrors, {call});"]
    return ["begin_blocking();", f"return end_blocking(mirrors, {call});"]


def body(function, buffers):
    parameters = {parameter.name: parameter for parameter in tables.all_parameters(function)}
    call = f"P{function.symbol}({', '.join(parameters)})"
    if function.name.endswith("_end"):
        return ["buf = split_buffer(fh, buf);", f"return end_split_end({call}, fh);"]
    lines = ["Mirror *mirrors = NULL;"]
    if len(buffers) == 2 and "win" not in parameters:  # the library is to see an alias
        first, second = (buffer.name for buffer in buffers)
        lines += [f"if ({first} && {first} == {second})\n        return {call};"]
    if function.implementation == "MPIR_Reduce_scatter":
        lines += [SUM_OF_COUNTS]
    lines += [mirroring(function, buffer, parameters) for buffer in buffers]
    return lines + ending(function, parameters, call)


def main():
    print('#include "gpu/mirror/mirror.h"')
    for chapter in CHAPTERS:
        for function in tables.read_functions(MAINT / "api" / f"{chapter}.txt"):
            if buffers := [each for each in function.parameters if each.kind_name == "buffer"]:
                lines = "".join(f"    {line}\n" for line in body(function, buffers))
                print(f"\n{signatures.public(function)}\n{{\n{lines}}}")


if __name__ == "__main__":
    main()
