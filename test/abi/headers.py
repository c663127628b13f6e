"""Our mpi.h against MPICH's installed headers, in each ABI: constants, types, status, functions."""
# test: abis=mpich args=mpi.h timeout=600
# test: abis=standard args=mpi_abi.h timeout=600
import os
import re
import sys

from libraries import mpich_folder, output_of

HANDLES = "Comm Datatype Errhandler File Group Info Message Op Request Session Win".split()
# Not values, or not the same in any two programs.
NOT_COMPARED = re.compile(r"_H_ABI|INCLUDED|_DEFINED|_FMT_|^MPI_ABI$|^MPI_ABI_[A-Z][a-z]")
ADDRESSES = re.compile(r"DUP_FN|UNWEIGHTED|WEIGHTS_EMPTY|ALL_HANDLES|MPI_F(08)?_STATUS(ES)?_IGNORE")


def constants_of(compiler, header):
    text = output_of(*compiler, "-E", "-dD", "-P", "-xc", "-", text=f"#include <{header}>")
    text = re.sub(r"enum QMPI_\w+\s*{.*?}", "", text, flags=re.S)  # MPICH's own, for its tools
    names = set(re.findall(r"\bMPI_[A-Z0-9_]+\b(?!\()", text))
    fields = {"MPI_SOURCE", "MPI_TAG", "MPI_ERROR"}
    return {name for name in names - fields if not NOT_COMPARED.search(name)}


def values_of(compiler, header, expressions):
    lines = [f'printf("%ld\\n", (long)({expression}));' for expression in expressions]
    program = f"#include <stddef.h>\n#include <stdio.h>\n#include <{header}>\n" \
              f"int main(void) {{ {' '.join(lines)} }}"
    output_of(*compiler, "-w", "-xc", "-", "-o", "values", text=program)
    return dict(zip(expressions, output_of("./values").split()))


def compare_values(ours, theirs, header):
    names = constants_of(theirs, header)
    assert len(names) > 350, names
    assert names == constants_of(ours, "mpi.h"), names ^ constants_of(ours, "mpi.h")
    expressions = [n for n in names if header == "mpi_abi.h" or not ADDRESSES.search(n)]
    types = [*HANDLES, "Aint", "Count", "Offset", "Status", "T_enum", "T_cb_safety"]
    expressions += [f"{what}(MPI_{name})" for name in types for what in ("sizeof", "_Alignof")]
    expressions += [f"offsetof(MPI_Status, MPI_{field})" for field in ("SOURCE", "TAG", "ERROR")]
    wanted, got = values_of(theirs, header, expressions), values_of(ours, "mpi.h", expressions)
    assert got == wanted, [(e, got[e], wanted[e]) for e in expressions if got[e] != wanted[e]]


def compare_functions(ours, theirs, header):
    """The compiler refuses a second declaration that disagrees with the first."""
    text = output_of(*ours, "-E", "-P", "-xc", "-", text="#include <mpi.h>")
    declarations = re.findall(r"^\w+ MPI_\w+\(.*\);$", text, re.M)
    # MPICH declares these two, which MPI-3 removed, without const.
    declarations = [d for d in declarations if not re.search(r"MPI_Type_(hindexed|struct)\(", d)]
    assert len(declarations) > 400
    macros = "".join(f"#undef {name}\n" for name in re.findall(r"\bMPI_\w+_[cf]2[cf]\b", text))
    program = f"#include <{header}>\n{macros}" + "\n".join(declarations)
    output_of(*theirs, "-fsyntax-only", "-w", "-xc", "-", text=program)


def main(header):
    ours, theirs = [os.environ["MPICC"]], ["gcc", f"-I{mpich_folder()}/include"]
    compare_values(ours, theirs, header)
    compare_functions(ours, theirs, header)


main(sys.argv[1])
