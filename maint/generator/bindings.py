"""Writes a chapter's MPI_ and PMPI_ entry points, and the prototypes of what they call."""

from . import checking, locking, signatures, watching
from .arguments import block, convert
from .tables import ABIS, Function, Parameter, all_parameters

RAISES_ERRORS = ("Comm", "Win", "File", "Session")


def _for_its_abis(function: Function, code: str) -> str:
    condition = " || ".join(f"MPIR_ABI_IS_{abi.upper()}" for abi in function.abis)
    return code if function.abis == ABIS else f"#if {condition}\n{code}\n#endif"


def implementation_header(chapter: str, functions: list[Function]) -> str:
    guard = f"SLUICE_GENERATED_{chapter.upper()}_H"
    implemented = [function for function in functions if "cast" not in function.flags]
    prototypes = dict.fromkeys(_for_its_abis(f, line) for f in implemented
                               for line in [f"{signatures.inner(f)};", *checking.prototypes(f)])
    includes = ['#include "mpi/core/object.h"']
    includes += ['#include "include/mpi-ext.h"'] if any(f.is_extension for f in functions) else []
    return "\n".join([f"#ifndef {guard}", f"#define {guard}", *includes, *prototypes, "#endif\n"])


def _calls_macro(name: str, functions: list[Function]) -> str:
    calls = dict.fromkeys(function.call for function in functions if function.call)
    rows = [f'X(MPIR_CALL_{call.upper()}, "MPI_{call}")' for call in calls]
    return " \\\n    ".join([f"#define {name}(X)", *rows]) + "\n"


def calls_header(functions: list[Function]) -> str:
    return (_calls_macro("MPIR_PLAIN_CALLS", [f for f in functions if f.form]) +
            _calls_macro("MPIR_COMPOSITE_CALLS", [f for f in functions if not f.form]))


def _is_future_handler(parameter: Parameter) -> bool:
    """A constructor without a parent object reports to the handler that its result will have."""
    return parameter.kind.handle == "Errhandler" and not parameter.writes


def _checking_order(parameter: Parameter) -> int:
    """Each check may rely on those before it."""
    if parameter.kind_name == "buffer":
        return 4
    if parameter.length is not None:
        return 3
    if parameter.kind.handle in RAISES_ERRORS and parameter.reads:
        return 0
    return 1 if parameter.kind_name == "root" or _is_future_handler(parameter) else 2


def _raise(function: Function) -> list[str]:
    if "tool" in function.flags:
        return []
    owners = [p for p in function.parameters if _checking_order(p) == 0]
    owner = f"(MPIR_Object *){owners[0].name}_" if owners else "NULL"
    lines = []
    if function.name.startswith(("File_", "Register_datarep")) and "create" not in function.name:
        # Without a file, the standard has the handler of MPI_FILE_NULL called.
        owner = "NULL" if function.name == "File_open" else owner
        lines += [f"MPIR_Blame_null_file({owner});"]
    lines += [f'error = MPIR_Raise(error, "{function.symbol}", {owner});']
    if not owners and any(_is_future_handler(p) for p in function.parameters):
        kind = function.parameters[-1].kind.handle.upper()
        lines.insert(0, f"MPIR_Blame_handler(errhandler_, MPIR_KIND_{kind});")
    return lines


def _call(function: Function, passed: list[str], may_be_checked: bool) -> list[str]:
    passed += [str(function.is_large).lower()] if "large" in function.flags else []
    call = f"MPIR_CALL_{function.call.upper()}"
    if function.form:
        info = "info_" if function.form == "PERSISTENT" else "NULL"
        request = "NULL" if function.form == "BLOCKING" else "&request_"
        passed += [f"&(MPIR_Form){{MPIR_{function.form}, {call}, {info}, {request}}}"]
    callee = f"{function.implementation}({', '.join(passed)})"
    if may_be_checked and checking.is_checked(function):
        checked = f"checked_{function.symbol}({', '.join(passed)})"
        callee = f"UNLIKELY(MPIR_tools.check) ? {checked} : {callee}"
    line = f"error = {callee};"
    if function.form or not function.call:
        return [line]
    return ["const MPIR_Coll_call outer_call = MPIR_current_call;", f"MPIR_current_call = {call};",
            line, "MPIR_current_call = outer_call;"]


def _checked_body(function: Function, brackets: locking.Brackets) -> list[str]:
    parameters = all_parameters(function)
    arguments = {p.name: convert(p, function) for p in parameters}
    each = arguments.values()
    lines = ["int error;", *(line for argument in each for line in argument.variables)]
    lines += brackets.enter
    for parameter in sorted(parameters, key=_checking_order):
        lines += arguments[parameter.name].checks
    lines += brackets.after_checks
    lines += _call(function, [arguments[p.name].passed for p in function.parameters],
                   may_be_checked=brackets is not locking.ALONE)
    lines += [line for argument in each for line in argument.after]
    lines += ["if (UNLIKELY(error != MPI_SUCCESS))", "    goto fail;"]
    lines += [line for argument in each for line in argument.on_success]
    lines += ["done:", *(line for argument in each for line in argument.clean_up)]
    lines += [*brackets.leave, "return error;"]
    lines += ["fail:", *(line for argument in each for line in argument.on_failure)]
    around = brackets.around_raise or locking.Brackets([], [], [])
    return [*lines, *around.enter, *_raise(function), *around.leave, "goto done;"]


def _is_hot(function: Function) -> bool:
    return "hot" in function.flags and not function.is_large


def _cast(function: Function) -> str:
    given = function.parameters[0]
    if given.kind.handle:
        return f"return MPIR_Handle_to_int((intptr_t){given.name});"
    kind = function.result.replace("MPI_", "MPIR_KIND_").upper()
    return f"return ({function.result})MPIR_Handle_from_int({kind}, {given.name});"


def _body(function: Function) -> list[str]:
    names = ", ".join(parameter.name for parameter in function.parameters)
    if "cast" in function.flags:
        return [_cast(function)]
    if "direct" in function.flags:
        return [f"return {function.implementation}({names});"]
    if not _is_hot(function):
        return [*watching.diversion(function), *_checked_body(function, locking.brackets(function))]
    names = ", ".join(parameter.name for parameter in all_parameters(function))
    # The empty statement rules out a tail call: reports of hangs find the call's name on the stack.
    by_twin = [*watching.diversion(function),
               f"const int result = twin_{function.symbol}({names});",
               '__asm__ volatile("");', "return result;"]
    return [*block("if (UNLIKELY(!MPIR_runs_alone))", by_twin),
            *_checked_body(function, locking.ALONE)]


def _twin(function: Function) -> list[str]:
    """A hot call with all that threads and tools need, so that other programs pay one test."""
    head = f"static {signatures.public(function, 'twin_')}"
    body = _checked_body(function, locking.brackets(function))
    return [f"{head} __attribute__((flatten, noinline));", head, "{",
            *(f"    {line}" for line in body), "}"]


def _earlier_names(function: Function) -> list[str]:
    """Open MPI 4 had the persistent collectives before the standard did, as MPIX_ functions."""
    if function.form != "PERSISTENT" or function.is_large:
        return []
    alias = f'__attribute__((weak, alias("P{function.symbol}")))'
    names = f"MPIX_{function.name} {alias}, PMPIX_{function.name} {alias}"
    return ["#if MPIR_ABI_IS_OPENMPI", f"extern __typeof__(P{function.symbol}) {names};", "#endif"]


def _entry_point(function: Function) -> str:
    profiled = signatures.public(function, "P")
    body = [f"    {line}" for line in _body(function)]
    alias = f'{signatures.public(function)} __attribute__((weak, alias("P{function.symbol}")));'
    inlined = " __attribute__((flatten))" if _is_hot(function) else ""
    lines = [f"{profiled}{inlined};", *watching.watched(function), *checking.checked(function)]
    lines += _twin(function) if _is_hot(function) else []
    lines += [profiled, "{", *body, "}", alias, *_earlier_names(function)]
    return _for_its_abis(function, "\n".join(lines)) + "\n"


def source(chapter: str, functions: list[Function]) -> str:
    includes = f'#include "generated/{chapter}.h"\n#include "mpi/binding/binding.h"\n'
    return "\n".join([includes, *map(_entry_point, functions)])
