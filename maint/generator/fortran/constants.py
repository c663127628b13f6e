"""Declares MPI's constants in Fortran, with the values that they have in MPICH's mpif.h."""

from ..kinds import HANDLES
from ..tables import Constant

KEYVALS = """TAG_UB HOST IO WTIME_IS_GLOBAL UNIVERSE_SIZE LASTUSEDCODE APPNUM
             WIN_BASE WIN_SIZE WIN_DISP_UNIT WIN_CREATE_FLAVOR WIN_MODEL""".split()
ONLY_IN_C = ("MPI_T_", "MPI_F_")
ONLY_IN_FORTRAN = {
    "MPI_INTEGER_KIND": 4, "MPI_ADDRESS_KIND": 8, "MPI_COUNT_KIND": 8, "MPI_OFFSET_KIND": 8,
    "MPI_STATUS_SIZE": 5, "MPI_SOURCE": 3, "MPI_TAG": 4, "MPI_ERROR": 5,
}


def _value(constant: Constant) -> int:
    value = constant.number_in("mpich")
    if constant.name.startswith("MPI_MAX_"):
        return value - 1  # there is no final zero
    if constant.name.removeprefix("MPI_") in KEYVALS:
        return value + 1
    return value - 2**32 if value >= 2**31 else value


def _parameter(fortran_type: str, name: str, value: object) -> list[str]:
    """Valid in fixed and in free form."""
    return [f"      {fortran_type} {name}", f"      PARAMETER ({name}={value})"]


def declarations(constants: list[Constant], has_handle_types: bool) -> list[str]:
    lines = [line for item in ONLY_IN_FORTRAN.items() for line in _parameter("INTEGER", *item)]
    for c in constants:
        if "mpich" not in c.values or c.name.startswith(ONLY_IN_C):
            continue
        if c.kind in HANDLES and has_handle_types:
            lines += _parameter(f"TYPE(MPI_{c.kind})", c.name, f"MPI_{c.kind}({_value(c)})")
        elif c.kind in ("int", "error", *HANDLES):
            lines += _parameter("INTEGER", c.name, _value(c))
        elif c.kind == "Offset":
            lines += _parameter("INTEGER(KIND=MPI_OFFSET_KIND)", c.name, _value(c))
    return lines


def _symbols(constant: Constant, abi: str) -> list[str]:
    name = constant.name.lower()
    if abi == "mpich":
        return [f"__mpi_f08_compile_constants_MOD_{name}"]
    return [f"__mpi_f08_types_MOD_{name}", f"ompi_f08_{name.removesuffix('_t')}"]


def of_foreign_f08(constants: list[Constant], abi: str) -> list[str]:
    """In C: the handles that programs import from the module mpi_f08 of MPICH or Open MPI."""
    return [f"const MPI_Fint {symbol} = (MPI_Fint){c.number_in(abi):#x};"
            for c in constants if c.kind in HANDLES and abi in c.values
            for symbol in _symbols(c, abi)]
