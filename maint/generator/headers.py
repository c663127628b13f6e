"""Fills mpi.h.in for one ABI: as the public mpi.h, and as the library's own mpir_abi.h."""

import re

from . import signatures
from .kinds import HANDLES, find_kind
from .tables import ABIS, Constant, Function

ENUMERATIONS = ("T_cb_safety", "T_source_order")
POINTERS = {"ints": "int *", "statuses": "MPI_Status *"}
PREDEFINED_BITS = 10


def _c_type(constant: Constant) -> str:
    kind = find_kind(constant.kind)
    return kind.c_type if kind else POINTERS.get(constant.kind, "int")


def _definition(constant: Constant, abi: str) -> str:
    c_type, value = _c_type(constant), constant.values[abi]
    if name := constant.object_in(abi):
        return (f"extern struct ompi_predefined_{constant.kind} {name};\n"
                f"#define {constant.name} (({c_type})(void *)&{name})")
    if value.startswith("OMPI_C_"):
        return f"{c_type.rstrip('*')}{value};\n#define {constant.name} {value}"
    if value == "extern":
        return f"extern {signatures.declare(c_type, 'const')} {constant.name};"
    if c_type != "int":
        value = f"(({c_type}){value})"
    elif value.startswith("-"):
        value = f"({value})"
    return f"#define {constant.name} {value}"


def _constants(abi: str, constants: list[Constant]) -> str:
    present = [constant for constant in constants if abi in constant.values]
    lines = [_definition(c, abi) for c in present if c.kind not in ENUMERATIONS]
    for kind in ENUMERATIONS:
        members = ",\n".join(f"    {c.name} = {c.values[abi]}" for c in present if c.kind == kind)
        lines.append(f"typedef enum MPI_{kind} {{\n{members}\n}} MPI_{kind};")
    return "\n".join(lines)


def _fill(template: str, abi: str, constants: list[Constant], functions: str) -> str:
    def keep_own(part: re.Match[str]) -> str:
        return part[2] if abi in part[1].split() else ""

    text = re.sub(r"^@if ([\w ]+)\n(.*?)^@end\n", keep_own, template, flags=re.M | re.S)
    return text.replace("@constants", _constants(abi, constants)).replace("@functions", functions)


def public(template: str, abi: str, constants: list[Constant], functions: list[Function]) -> str:
    present = [f for f in functions if abi in f.abis]
    standard = [function for function in present if not function.is_extension]
    lines = [f"{signatures.public(f, prefix)};" for prefix in ("", "P") for f in standard]
    return _fill(template, abi, constants, "\n".join(lines))


def _perfect_multiplier(handles: set[int]) -> int:
    """A multiplier under which the top bits of no two handles are the same."""
    multiplier = 1
    while len({h * multiplier % 2**32 >> (32 - PREDEFINED_BITS) for h in handles}) < len(handles):
        multiplier = (multiplier + 0x9E3779B8) % 2**32
    return multiplier


def _listed(name: str, meaning: str, rows: list[str]) -> list[str]:
    return [f"/* {meaning} */", " \\\n    ".join([f"#define {name}(X)", *dict.fromkeys(rows)])]


def _predefined(abi: str, constants: list[Constant]) -> list[str]:
    handles = [c for c in constants if c.kind in HANDLES and abi in c.values]
    if abi != "openmpi":
        multiplier = _perfect_multiplier({c.number_in(abi) for c in handles})
        return [f"#define MPIR_PREDEFINED_MULTIPLIER {multiplier:#x}U"]
    rows = [f"X({c.kind}, {c.kind.upper()}, {c.object_in(abi)}, {c.number_in(abi)})"
            for c in handles]
    return _listed("MPIR_EXPORTED_OBJECTS", "The kind, name and Fortran handle of each.", rows)


def internal(template: str, abi: str, constants: list[Constant]) -> str:
    """Has no function of MPI, so that the library cannot call one of them by mistake."""
    classes = [f"X({c.name}, {c.values['mpich']})" for c in constants if c.kind == "error"]
    lines = [
        *(f"#define MPIR_ABI_IS_{each.upper()} {int(abi == each)}" for each in ABIS),
        f"#define MPIR_PREDEFINED_BITS {PREDEFINED_BITS}",
        *_predefined(abi, constants),
        *_listed("MPIR_ERROR_CLASSES", "Each error class, and the device's value for it.", classes),
    ]
    return _fill(template, abi, constants, "\n".join(lines))
