"""Our libmpi.so.40 against Open MPI's own headers and libraries: every constant, the size of every
object, the layout of a status, Fortran's handles, and the names of the functions."""
# test: abis=openmpi args=debian timeout=600 slow
# test: abis=openmpi args=conda timeout=600 slow
import os
import re
import sys
from pathlib import Path

from libraries import folder_from, output_of

OURS = Path(os.environ["PREFIX"]) / "lib/sluice/openmpi"
OUR_HEADERS = Path(os.environ["SOURCE"]) / "src/generated/openmpi"
CONDA = folder_from("need_program micromamba; conda_open_mpi")
# These mean nothing to Sluice.
LEFT_OUT = re.compile(r"MPI_(ATTR_PREDEFINED_KEY_MAX|INFO_KEY_SESSION_PSET_SIZE|FT)")
LEVELS = "HWTHREAD CORE L1CACHE L2CACHE L3CACHE SOCKET NUMA BOARD HOST".split()
TYPES = """Comm Datatype Errhandler File Group Info Message Op Request Win Aint Count Offset Fint
           Status T_enum""".split()


def constants_of(headers):
    text = output_of("cc", f"-I{headers}", "-DOMPI_OMIT_MPI1_COMPAT_DECLS=0", "-E", "-dD", "-P",
                     "-xc", "-", text="#include <mpi.h>")
    names = set(re.findall(r"(?:^#define |^ +)(MPI_[A-Z0-9_]+)\b(?![(a-z])", text, re.M))
    return {name for name in names if not LEFT_OUT.fullmatch(name)}


def printed_by(headers, expressions):
    """An address is shown as the name of what is there."""
    lines = "".join(f"show((long)({expression}));" for expression in expressions)
    program = f"""#define _GNU_SOURCE
        #include <dlfcn.h>
        #include <mpi.h>
        #include <stddef.h>
        #include <stdio.h>
        void show(long x) {{
            Dl_info at;
            dladdr((void *)x, &at) ? puts(at.dli_sname) : printf("%ld\\n", x);
        }}
        int main(void) {{ {lines} }}"""
    output_of("cc", "-w", "-fPIC", f"-I{headers}", "-DOMPI_OMIT_MPI1_COMPAT_DECLS=0", "-xc", "-",
              f"-L{OURS}", f"-Wl,-rpath,{OURS}", "-lmpi", text=program)
    return dict(zip(expressions, output_of("./a.out").split(), strict=True))


def compare_constants(headers):
    names = constants_of(headers)
    assert len(names) > 300, names
    names |= {f"OMPI_COMM_TYPE_{level}" for level in LEVELS}
    expressions = [*names, *(f"sizeof(MPI_{name})" for name in TYPES)]
    fields = "MPI_SOURCE MPI_TAG MPI_ERROR _cancelled _ucount".split()
    expressions += [f"offsetof(MPI_Status, {field})" for field in fields]
    expressions += [f"sizeof(((MPI_Status *)0)->{field})" for field in fields]
    wanted, got = printed_by(headers, expressions), printed_by(OUR_HEADERS, expressions)
    assert got == wanted, [(e, got[e], wanted[e]) for e in expressions if got[e] != wanted[e]]
    return {value for value in wanted.values() if value.startswith("ompi_")}


def compare_fortran_handles(headers):
    text = (headers / "mpif-handles.h").read_text() + (headers / "mpif-io-handles.h").read_text()
    kinds = dict(re.findall(r"#define (\w+) \(\(MPI_(\w+)\)", (OUR_HEADERS / "mpi.h").read_text()))
    wanted = {}
    for name, number in re.findall(r"parameter *\((MPI_\w+)=(\d+)\)", text):
        kind = kinds[name].replace("Datatype", "Type")
        wanted |= {f"MPI_{kind}_c2f({name})": number, f"MPI_{kind}_f2c({number}) == {name}": "1"}
    assert len(wanted) > 200 and printed_by(OUR_HEADERS, list(wanted)) == wanted


def sizes_in(*libraries):
    symbols = output_of("nm", "-DS", "--defined-only", *libraries)
    return {name: size for size, name in re.findall(r"^\w+ (\w+) \w (\w+)$", symbols, re.M)}


def compare_libraries(folder, objects):
    names = ["libmpi.so.40", "libmpi_mpifh.so.40", "libmpi_usempif08.so.40"]
    theirs, ours = (sizes_in(*(place / name for name in names)) for place in (folder, OURS))
    assert len(objects) > 90 and all(ours[name] == theirs[name] for name in objects), objects
    # Fortran's routines in gfortran's spelling, and not the names that only Open MPI itself uses.
    public = re.compile(r"P?MPI_[A-Z]_?[a-z]\w*(?<!_f)(?<!_f08)|OMPI_C_\w+"
                        r"|p?mpi_\w*[a-z0-9](?<!f90)_|ompi_f08_\w+|__mpi_\w+_MOD_o?mpi_\w+")
    lacking = {name for name in theirs.keys() - ours.keys() if public.fullmatch(name)}
    in_no_standard = re.compile("session_set_info|ineighbor_alltoallv_init", re.I)
    assert all(map(in_no_standard.search, lacking)), lacking


def main(source):
    headers, libraries = CONDA / "include", CONDA / "lib"
    if source == "debian":
        libraries = folder_from("need_program apt-get; debian_open_mpi") / "usr/lib"
        libraries /= output_of("cc", "-print-multiarch").strip()
        headers = libraries / "openmpi/include"
    compare_fortran_handles(headers)
    compare_libraries(libraries, compare_constants(headers))


main(sys.argv[1])
