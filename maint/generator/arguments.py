"""The code that checks one argument, and converts it for the implementation and back."""

from dataclasses import dataclass, field

from .signatures import declare, inner_type, public_type
from .tables import Function, Parameter

NAMED_LENGTHS = {"peers", "members", "indegree", "outdegree"}


@dataclass
class Argument:
    passed: str  # the expression that the implementation gets
    variables: list[str] = field(default_factory=list)
    checks: list[str] = field(default_factory=list)
    after: list[str] = field(default_factory=list)  # when the implementation has returned
    on_success: list[str] = field(default_factory=list)
    on_failure: list[str] = field(default_factory=list)
    clean_up: list[str] = field(default_factory=list)


def block(opening: str, lines: list[str]) -> list[str]:
    return [f"{opening} {{", *(f"    {line}" for line in lines), "}"] if lines else []


def condition(name: str) -> str:
    if name.endswith("buf"):
        return f"{name} != MPI_IN_PLACE"
    return f"MPIR_Is_{name}(comm_, root)"


def _not_null(p: Parameter, function: Function, unless: str = "") -> list[str]:
    error = "MPI_T_ERR_INVALID" if "tool" in function.flags else f'MPIR_Bad_null("{p.name}")'
    # The mark on a handle that is read is about the null handle, not about the pointer to it.
    may_be_null = p.optional and not (p.kind.handle and p.reads)
    return [] if may_be_null else [f"REQUIRE({unless}{p.name} != NULL, {error});"]


def _validate(p: Parameter, value: str, index: str = "-1") -> list[str]:
    if not p.kind.valid:
        return []
    names = {"v": value, "name": p.name, "index": index}
    absent = f"{value} == NULL || " if p.optional and p.kind.handle else ""
    return [f"REQUIRE({absent}{p.kind.valid.format(**names)}, {p.kind.complaint.format(**names)});"]


def _look_up(p: Parameter, handle: str, target: str, index: str = "-1") -> list[str]:
    kind = p.kind.handle.upper()
    lines = [f'LOOK_UP({target}, {kind}, {handle}, "{p.name}", {index});']
    if p.optional:
        lines = block(f"if ({handle} != MPI_{kind}_NULL)", lines)
    return lines + _validate(p, target, index)


def _handle_of(p: Parameter, value: str) -> str:
    return f"HANDLE_OF({p.kind.handle}, {p.kind.handle.upper()}, {value})"


def _type_of_nothing(p: Parameter, function: Function) -> list[str]:
    """Programs written for MPICH pass MPI_DATATYPE_NULL with a count of 0."""
    scalars = {other.name for other in function.parameters if other.length is None}
    counts = [b.holds[0] for b in function.parameters if b.holds and b.holds[1] == p.name]
    if not counts or not scalars.issuperset(counts) or "op" in scalars:
        return []
    is_empty = " && ".join(f"{count} == 0" for count in dict.fromkeys(counts))
    return [f"if (UNLIKELY({p.name} == MPI_DATATYPE_NULL) && {is_empty}) {p.name} = MPI_BYTE;"]


def _handle(p: Parameter, function: Function) -> Argument:
    inner = f"{p.name}_"
    argument = Argument(inner, [f"{declare(inner_type(p), inner)} = NULL;"])
    if p.writes:
        argument.passed = f"&{inner}"
        argument.checks = _not_null(p, function)
        store = f"*{p.name} = {_handle_of(p, inner)};"
        if not argument.checks:
            store = f"if ({p.name} != NULL) {store}"
        (argument.after if p.reads else argument.on_success).append(store)
    if not p.reads:
        null = f"MPI_{p.kind.handle.upper()}_NULL"
        argument.on_failure = [f"if ({p.name} != NULL) *{p.name} = {null};"]
    else:
        argument.checks += _type_of_nothing(p, function)
        argument.checks += _look_up(p, f"*{p.name}" if p.writes else p.name, inner)
    return argument


def _scalar(p: Parameter, function: Function) -> Argument:
    if not p.writes:
        is_callback = "_function" in p.kind_name
        return Argument(p.name, [], _not_null(p, function) if is_callback else _validate(p, p.name))
    argument = Argument(p.name, [], _not_null(p, function))
    if p.reads:
        argument.checks += _validate(p, f"*{p.name}")
    if public_type(p, function) != inner_type(p):
        inner = f"{p.name}_"
        argument.passed = f"&{inner}"
        argument.variables = [f"{inner_type(p)} {inner} = 0;"]
        argument.checks += [f"{inner} = *{p.name};"] if p.reads else []
        narrow = "MPIR_Narrow" if public_type(p, function) == "int" else ""
        argument.on_success = [f"*{p.name} = {narrow}({inner});"]
    return argument


def _length(p: Parameter) -> str:
    return f"MPIR_Comm_{p.length}(comm_)" if p.length in NAMED_LENGTHS else p.length or ""


def _array(p: Parameter, function: Function) -> Argument:
    length, inner, scratch = _length(p), f"{p.name}_", f"{p.name}_scratch"
    if not length:
        return Argument(p.name)
    argument = Argument(p.name, [], _not_null(p, function, f"{length} <= 0 || "))
    loop, item = f"for (MPI_Count i = 0, n = {length}; i < n; i++)", f"{p.name}[i]"
    if public_type(p, function) == inner_type(p):
        argument.checks += block(loop, _validate(p, item, "i") if p.reads else [])
        return argument
    argument.passed = inner
    argument.variables = [f"{declare(inner_type(p), '*' + inner)} = NULL;", f"SCRATCH({scratch});"]
    argument.clean_up = [f"MPIR_Scratch_free(&{scratch});"]
    if p.kind.handle:
        body = [f"{inner}[i] = NULL;", *_look_up(p, item, f"{inner}[i]", "i")]
    else:
        body = [*_validate(p, item, "i"), f"{inner}[i] = {item};"]
    argument.checks += [f"ALLOCATE({inner}, {scratch}, {length});", *block(loop, body)]
    if p.writes:
        argument.after = block(loop, [f"{item} = {_handle_of(p, f'{inner}[i]')};"])
    return argument


def _buffer(p: Parameter, function: Function) -> Argument:
    checks = []
    if p.holds:
        count, datatype = p.holds
        counts = next(other for other in function.parameters if other.name == count)
        types = next(other for other in function.parameters if other.name == datatype)
        at = "" if counts.length is None else "[i]"
        holds = f"{count}{at}, {datatype}_{'' if types.length is None else at}"
        valid, complaint = f"MPIR_Is_buffer({p.name}, {holds})", f'"{p.name}", {p.name}, {holds}'
        checks = [f"REQUIRE({valid}, MPIR_Bad_buffer({complaint}));"]
        if at:
            checks = block(f"for (int i = 0, n = {_length(counts)}; i < n; i++)", checks)
    allowed = f"{p.name} != MPI_IN_PLACE"
    if p.in_place is not None:
        checks = block(f"if ({allowed})", checks)
        where = f" && {condition(p.in_place)}" if p.in_place else ""
        allowed += f" || (!MPIR_Comm_is_inter(comm_){where})"
    return Argument(p.name, [], [f'REQUIRE({allowed}, MPIR_Bad_in_place("{p.name}"));', *checks])


def _status(p: Parameter) -> Argument:
    valid = f"{p.name} != NULL && {p.name} != MPI_STATUS_IGNORE"
    if p.optional:
        valid = f"{p.name} != NULL || {p.name} == MPI_STATUS_IGNORE"
        valid += f" || {p.length} <= 0" if p.length else ""
    return Argument(p.name, [], [f'REQUIRE({valid}, MPIR_Bad_null("{p.name}"));'])


def _unconditional(p: Parameter, function: Function) -> Argument:
    if p.kind_name == "buffer":
        return _buffer(p, function)
    if p.kind_name == "Status":
        return _status(p)
    if p.kind.is_address:
        is_opaque = p.kind_name in ("address", "weights")
        is_opaque |= p.kind_name == "pointer" and not p.writes
        return Argument(p.name, [], [] if is_opaque else _not_null(p, function))
    if p.length is not None:
        return _array(p, function)
    return _handle(p, function) if p.kind.handle else _scalar(p, function)


def convert(p: Parameter, function: Function) -> Argument:
    argument = _unconditional(p, function)
    if p.when:
        argument.checks = block(f"if ({' && '.join(map(condition, p.when))})", argument.checks)
    return argument
