"""Fills the templates in maint/fortran."""

import re
from pathlib import Path

from ..kinds import HANDLES
from ..tables import Constant, Function
from . import interfaces
from .constants import declarations
from .interfaces import Dialect

REPEATED = {
    "Handle": HANDLES,
    "Owner": ["Comm", "File", "Session", "Win"],
    "Holder": ["Comm Comm", "Type Datatype", "Win Win"],
    "Width": ["function MPI_INTEGER_KIND", "function_c MPI_COUNT_KIND"],
    "Number": ["integer 1", "integer 2", "integer 4", "integer 8", "real 4", "real 8",
               "complex 4", "complex 8", "logical 4", "character 1"],
}


def _repeat(part: re.Match[str]) -> str:
    """Between "@each LIST" and "@end", {0} and {1} are the words of each item."""
    return "".join(part[2].format(*item.split()) for item in REPEATED[part[1]])


def _fill(template: Path, **parts: list[str]) -> str:
    text = re.sub(r"^@each (\w+)\n(.*?)^@end\n", _repeat, template.read_text(), flags=re.M | re.S)
    return re.sub(r"@(\w+)", lambda mark: "\n".join(parts[mark[1]]), text)


def sources(templates: Path, constants: list[Constant],
            functions: list[Function]) -> dict[str, str]:
    plain, typed = declarations(constants, False), declarations(constants, True)
    variables = (templates / "variables.in").read_text().splitlines()

    def f08(dialect: Dialect) -> str:
        subarrays = [f".{dialect == Dialect.F08_SUBARRAYS}.".lower()]
        return _fill(templates / "mpi_f08.f90.in", constants=typed, subarrays=subarrays,
                     interfaces=interfaces.of_f08(functions, dialect))

    return {
        "mpif.h": _fill(templates / "mpif.h.in", constants=plain, variables=variables),
        "mpi_types.f90": _fill(templates / "mpi_types.f90.in"),
        "mpi.f90": _fill(templates / "mpi.f90.in", constants=plain, variables=variables,
                         interfaces=interfaces.of_mpi(functions)),
        "mpi_f08.f90": f08(Dialect.F08),
        "mpi_f08_subarrays.f90": f08(Dialect.F08_SUBARRAYS),
    }
