"""The C declarations of a function: the public one, and that of its implementation."""

from .tables import Function, Parameter, all_parameters


def declare(c_type: str, name: str) -> str:
    return f"{c_type}{name}" if c_type.endswith("*") else f"{c_type} {name}"


def public_type(parameter: Parameter, function: Function) -> str:
    return (function.is_large and parameter.kind.large_type) or parameter.kind.c_type


def inner_type(parameter: Parameter) -> str:
    """The type of one value as the implementation sees it."""
    kind = parameter.kind
    fills_array = parameter.length is not None and not parameter.reads
    if kind.handle and not fills_array:
        return f"MPIR_{kind.handle} *"
    return kind.large_type or kind.c_type


def _parameter(parameter: Parameter, c_type: str) -> str:
    name = parameter.name
    if parameter.kind.is_address:
        is_const = not parameter.writes and parameter.kind_name != "pointer"
        return declare(f"const {c_type}" if is_const else c_type, name)
    if parameter.kind_name == "range":
        return f"int {name}[][3]"
    if parameter.length is None:
        return declare(c_type, f"*{name}" if parameter.writes else name)
    if parameter.writes:
        return declare(c_type, f"{name}[]")
    return f"{c_type}const {name}[]" if c_type.endswith("*") else f"const {c_type} {name}[]"


def public_parameters(function: Function) -> list[str]:
    return [_parameter(p, public_type(p, function)) for p in all_parameters(function)]


def public(function: Function, prefix: str = "") -> str:
    parts = public_parameters(function)
    parts += ["..."] if "variadic" in function.flags else []
    return f"{function.result} {prefix}{function.symbol}({', '.join(parts) or 'void'})"


def inner_parameters(function: Function) -> list[str]:
    parts = [_parameter(p, inner_type(p)) for p in function.parameters]
    parts += ["bool is_large"] if "large" in function.flags else []
    return parts + (["MPIR_Form *form"] if function.form else [])


def inner(function: Function) -> str:
    parts = inner_parameters(function)
    return f"{function.result} {function.implementation}({', '.join(parts) or 'void'})"
