"""Writes the C functions that Fortran calls. src/fortran/fortran.h has what they are made of."""

from dataclasses import dataclass, field

from .. import signatures
from ..arguments import block
from ..tables import Function, Parameter, all_parameters
from . import routines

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


def _file(p: Parameter) -> Argument:
    """The one handle that is no integer in C."""
    if not p.writes:
        return Argument(f"PMPI_File_f2c(*{p.name})")
    value = f"PMPI_File_f2c(*{p.name})" if p.reads else "MPI_FILE_NULL"
    store = f"*{p.name} = PMPI_File_c2f({p.name}_);"
    return Argument(f"&{p.name}_", [f"MPI_File {p.name}_ = {value};"], [store])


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


def _argument(p: Parameter, function: Function, is_f08: bool) -> Argument:
    if routines.is_choice(p):
        return Argument(f"fortran_buffer({p.name})")
    if routines.is_text(p):
        return _text(p, function)
    if p.kind_name in ("Status", "weights"):
        return Argument(f"fortran_{p.kind_name.lower()}({p.name})")
    if p.kind.handle == "File":
        return _file(p)
    if p.writes:
        return _output(p, function, is_f08)
    is_address = p.length is not None or "_function" in p.kind_name
    return Argument(p.name if is_address else f"*{p.name}")


def _c_parameter(p: Parameter, function: Function) -> str:
    c_type = signatures.public_type(p, function)
    if routines.is_text(p):
        c_type = "char *"
    elif p.kind.handle == "File":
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


def _body(function: Function, is_f08: bool) -> list[str]:
    arguments = [_argument(p, function, is_f08) for p in all_parameters(function)]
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


def _entry_points(function: Function) -> list[str]:
    name, parameters = function.name.lower(), _c_parameters(function)
    inner = f"f_{name}"
    lines = _definition(function, inner, parameters, _body(function, is_f08=False))
    if routines.is_in_mpi(function):
        lines += [f"EXPORT({name}, {inner});"]
    if routines.has_cptr_form(function):
        lines += [f"EXPORT({name}_cptr, {inner});"]
    if not routines.is_in_f08(function):
        return lines
    if _body(function, is_f08=True) != _body(function, is_f08=False):
        inner = f"f08_{name}"
        lines = lines if routines.is_in_mpi(function) else []
        lines += _definition(function, inner, parameters, _body(function, is_f08=True))
    lines += [f"EXPORT({name}_f08, {inner});"]
    if routines.has_choice(function):
        body = _body_with_sections(function, inner)
        lines += _definition(function, f"ts_{name}", parameters, body)
        lines += [f"EXPORT({name}_f08ts, ts_{name});"]
    return lines


def source(functions: list[Function]) -> str:
    includes = '#include "fortran/fortran.h"\n#include "fortran/section.h"\n'
    return "\n".join([includes, *("\n".join(_entry_points(f)) + "\n" for f in functions)])


def private_header(functions: list[Function]) -> str:
    return "".join(f"{signatures.public(function)};\n" for function in functions)
