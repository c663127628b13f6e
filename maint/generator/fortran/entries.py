"""Writes the C functions that Fortran calls. src/fortran/fortran.h has what they are made of."""

from dataclasses import dataclass, field

from .. import signatures
from ..arguments import NAMED_LENGTHS, block
from ..tables import Constant, Function, Parameter, all_parameters
from . import routines
from .constants import of_foreign_f08

# Leading blanks are part of these strings, and of no others.
VERBATIM = ("comm_name", "type_name", "win_name", "string")
# These count the characters of the string that follows them, and in C its final zero too.
STRING_LENGTHS = ("buflen", "pset_len")
# These touch no data in their buffer.
ONLY_LOCATE = ("Get_address", "F_sync_reg", "Free_mem", "Win_detach")


@dataclass
class Argument:
    passed: str  # the expression that the C function gets
    before: list[str] = field(default_factory=list)
    after: list[str] = field(default_factory=list)
    on_success: list[str] = field(default_factory=list)


def _output_string(name: str, function: Function) -> Argument:
    names = [p.name for p in function.parameters]
    copy = f"fortran_from_c_string({name}, {name}_length, {name}_);"
    conditions = ["*flag"] if "flag" in names else []
    conditions += [f"{length}_had_room" for length in STRING_LENGTHS if length in names]
    on_success = block(f"if ({' && '.join(conditions)})", [copy]) if conditions else [copy]
    return Argument(f"{name}_", [f"char {name}_[LONGEST_OUTPUT];"], [], on_success)


def _text(p: Parameter, function: Function) -> Argument:
    name = p.name
    if p.kind_name != "string":
        return Argument(f"(fortran_strings){{{name}, {name}_length}}")
    if p.writes:
        return _output_string(name, function)
    convert = "fortran_to_c_string" if name in VERBATIM else "fortran_to_c_word"
    before = [f"char *{name}_ = {convert}({name}, {name}_length);"]
    return Argument(f"{name}_", before, [f"free({name}_);"])


def _string_length(name: str, function: Function) -> Argument:
    before = [f"const bool {name}_had_room = *{name} > 0;"]
    before += [f"int {name}_ = *{name} + ({name}_had_room && *{name} < INT_MAX);"]
    found = "if (*flag) " if any(p.name == "flag" for p in function.parameters) else ""
    return Argument(f"&{name}_", before, [], [f"{found}*{name} = {name}_ - 1;"])


def _is_converted(p: Parameter, abi: str) -> bool:
    """In MPICH's ABI a file is the one handle that is no integer in C. In Open MPI's, none is."""
    return p.kind.handle == "File" or (abi == "openmpi" and bool(p.kind.handle))


def _converter(p: Parameter, direction: str) -> str:
    return f"PMPI_{p.kind.handle.replace('Datatype', 'Type')}_{direction}"


def _handle(p: Parameter, function: Function) -> Argument:
    name, kind = p.name, p.kind.handle
    if not p.writes:
        return Argument(f"{_converter(p, 'f2c')}(*{name})")
    value = f"{_converter(p, 'f2c')}(*{name})" if p.reads else f"MPI_{kind.upper()}_NULL"
    store = f"*{name} = {_converter(p, 'c2f')}({name}_);"
    takes_callback = any("_function" in other.kind_name for other in function.parameters)
    marks = [f"MPIX_{kind}_mark_f({name}_);"] if takes_callback and kind != "Request" else []
    return Argument(f"&{name}_", [f"MPI_{kind} {name}_ = {value};"], [store], marks)


def _handle_count(p: Parameter) -> str:
    count = f"*{p.length or 'max_datatypes'}"
    if p.length in NAMED_LENGTHS:
        count = f"fortran_lengths_of(*comm).{p.length}"
    if "root" in p.when:
        return f"fortran_is_root(*root, PMPI_Comm_f2c(*comm)) ? {count} : 0"
    return f"IS_IN_PLACE(sendbuf) ? 0 : {count}" if "sendbuf" in p.when else count


def _handles(p: Parameter) -> Argument:
    """An item that is NULL in C is invalid or was not set, and stays as it is in Fortran."""
    name, room = p.name, f"{p.name}_room"
    loop = f"for (MPI_Count i = 0; i < {room}.count; i++)"
    value = f"{_converter(p, 'f2c')}({name}[i])" if p.reads else "NULL"
    before = [f"fortran_room {room};",
              f"MPI_{p.kind.handle} *{name}_ = fortran_take_room(&{room}, {_handle_count(p)});",
              *block(loop, [f"{name}_[i] = {value};"])]
    store = [f"if ({name}_[i]) {name}[i] = {_converter(p, 'c2f')}({name}_[i]);"] if p.writes else []
    return Argument(f"{name}_", before, [*block(loop, store), f"free({room}.heap);"])


def _output(p: Parameter, function: Function, is_f08: bool) -> Argument:
    name = p.name
    if name in STRING_LENGTHS:
        return _string_length(name, function)
    if name == "indx" and p.length is None:
        return Argument(name, [f"*{name} = MPI_UNDEFINED;"], [f"fortran_count_from_1({name}, 1);"])
    if name == "array_of_indices":
        return Argument(name, ["*outcount = 0;"], [f"fortran_count_from_1({name}, *outcount);"])
    if name == "buffer_addr" and not is_f08:  # the program passes its buffer, which must stay
        return Argument("&(void *){NULL}", [f"(void){name};"])
    if name == "buffer_addr":
        return Argument(name, on_success=[f"fortran_from_c_buffer({name});"])
    if name == "array_of_errcodes":
        return Argument(f"fortran_errcodes({name})")
    if p.kind_name == "logical" and p.length is None:
        return Argument(name, on_success=[f"*{name} = *{name} != 0;"])
    return Argument(name)


def _argument(p: Parameter, function: Function, abi: str, is_f08: bool) -> Argument:
    if routines.is_choice(p):
        return Argument(f"fortran_buffer({p.name})")
    if routines.is_text(p):
        return _text(p, function)
    if p.kind_name in ("Status", "weights"):
        return Argument(f"fortran_{p.kind_name.lower()}({p.name})")
    if _is_converted(p, abi):
        return _handle(p, function) if p.length is None else _handles(p)
    if p.writes:
        return _output(p, function, is_f08)
    is_address = p.length is not None or "_function" in p.kind_name
    return Argument(p.name if is_address else f"*{p.name}")


def _c_parameter(p: Parameter, function: Function) -> str:
    c_type = signatures.public_type(p, function)
    if routines.is_text(p):
        c_type = "char *"
    elif p.kind.handle:
        c_type = "MPI_Fint *"
    elif p.kind_name == "range":
        c_type = "void *"
    return signatures.declare(c_type if c_type.endswith("*") else f"{c_type} *", p.name)


def _c_parameters(function: Function) -> list[str]:
    """All are addresses, and the lengths of strings come last."""
    parameters = all_parameters(function)
    ierror = ["MPI_Fint *ierror"] if routines.has_ierror(function) else []
    lengths = [f"size_t {p.name}_length" for p in parameters if routines.is_text(p)]
    return [_c_parameter(p, function) for p in parameters] + ierror + lengths


def _body(function: Function, abi: str, is_f08: bool) -> list[str]:
    arguments = [_argument(p, function, abi, is_f08) for p in all_parameters(function)]
    call = f"{routines.callee(function)}({', '.join(a.passed for a in arguments)});"
    if not routines.has_ierror(function):
        return [call if function.result == "int" else f"return {call}"]
    return [
        *(line for a in arguments for line in a.before),
        f"const int error = {call}",
        *(line for a in arguments for line in a.after),
        *block("if (error == MPI_SUCCESS)", [line for a in arguments for line in a.on_success]),
        "fortran_return(ierror, error);",
    ]


def _definition(function: Function, name: str, parameters: list[str], body: list[str]) -> list[str]:
    result = "void" if function.result == "int" else function.result
    return block(f"static {result} {name}({', '.join(parameters) or 'void'})", body)


# ---- Array sections, which mpi_f08 passes by descriptor ----


def _lends_sections(function: Function) -> bool:
    """Whether it is a collective whose request works on copies of a sendbuf and a recvbuf."""
    names = {p.name for p in all_parameters(function)}
    return bool(function.form) and names >= {"sendbuf", "recvbuf", "request"}


def _section(p: Parameter, function: Function, passed: dict[str, str]) -> str:
    """The call that makes the section fit for C, for which it may change what is `passed`."""
    passed[p.name] = f"{p.name}_.address"
    if function.name in ONLY_LOCATE or function.name.endswith("_end"):
        return f"section_first({p.name})"
    names = {other.name for other in all_parameters(function)}
    outlives_call = names & {"request", "win"} or function.name.endswith("_begin")
    if p.kind_name == "buffer" and not outlives_call:
        return f"section_copied({p.name}, {str(p.writes).lower()})"
    if _lends_sections(function):
        return f"section_lent({p.name}, {str(p.writes).lower()})"
    if p.holds and "partitions" not in names:
        count, datatype = p.holds
        is_wide = function.is_large
        passed[count] = f"&{p.name}_.count" if is_wide else f"&(int){{(int){p.name}_.count}}"
        passed[datatype] = f"&{p.name}_.datatype"
        return f"section_described({p.name}, *{count}, *{datatype})"
    return f"section_contiguous({p.name})"


def _body_with_sections(function: Function, inner: str) -> list[str]:
    names = [parameter.split()[-1].lstrip("*") for parameter in _c_parameters(function)]
    passed = {name: name for name in names}
    buffers = [p for p in function.parameters if routines.is_choice(p)]
    lines = [f"section {p.name}_ = {_section(p, function, passed)};" for p in buffers]
    ierror = passed.get("ierror", "NULL")
    checks = [f'section_check(&{p.name}_, "{function.symbol}", {ierror})' for p in buffers]
    call = block(f"if ({' && '.join(checks)})", [f"{inner}({', '.join(passed.values())});"])
    if _lends_sections(function):
        hand_over = f"section_hand_over(&sendbuf_, &recvbuf_, *request, {ierror});"
        return [*lines, "*request = MPI_REQUEST_NULL;", *call, hand_over]
    return lines + call + [f"section_release(&{p.name}_);" for p in buffers]


# ---- The file ----


def _f08_names(function: Function, suffix: str, inner: str, abi: str) -> list[str]:
    """MPICH's module has pmpir_ for pmpi_, and in version 4 a suffix for the large forms."""
    name = function.name.lower()
    if abi != "mpich":
        return [f"EXPORT({name}_{suffix}, {inner});"]
    names = [f"{name}_{suffix}"]
    names += [f"{name.removesuffix('_c')}_{suffix}_large"] if name.endswith("_c") else []
    return [f"EXPORT({each}, {inner}); EXPORT_AS(pmpir_{each}, {inner});" for each in names]


def _entry_points(function: Function, abi: str) -> list[str]:
    name, parameters = function.name.lower(), _c_parameters(function)
    inner = f"f_{name}"
    lines = _definition(function, inner, parameters, _body(function, abi, is_f08=False))
    if routines.is_in_mpi(function):
        lines += [f"EXPORT({name}, {inner});"]
    if routines.has_cptr_form(function):
        lines += [f"EXPORT({name}_cptr, {inner});"]
    if not routines.is_in_f08(function):
        return lines
    if _body(function, abi, is_f08=True) != _body(function, abi, is_f08=False):
        inner = f"f08_{name}"
        lines = lines if routines.is_in_mpi(function) else []
        lines += _definition(function, inner, parameters, _body(function, abi, is_f08=True))
    lines += _f08_names(function, "f08", inner, abi)
    if routines.has_choice(function) and abi == "mpich":
        body = _body_with_sections(function, inner)
        lines += _definition(function, f"ts_{name}", parameters, body)
        lines += _f08_names(function, "f08ts", f"ts_{name}", abi)
    return lines


def source(functions: list[Function], constants: list[Constant], abi: str) -> str:
    """Open MPI's modules have neither array sections nor large counts."""
    present = [f for f in functions if abi == "mpich" or not f.name.endswith("_c")]
    lines = [f'#include "fortran/{"section" if abi == "mpich" else "fortran"}.h"', ""]
    lines += [line for function in present for line in [*_entry_points(function, abi), ""]]
    return "\n".join([*lines, *of_foreign_f08(constants, abi), ""])


def private_header(functions: list[Function]) -> str:
    return "".join(f"{signatures.public(function)};\n" for function in functions)
