"""Prints C that does what the kernels of a PTX file do, each as a function for one thread.

It knows the instructions that the library's kernels have, and refuses others. Every register is a
uint64_t, which an instruction reads as its own type. kernels.h has what the C relies on."""

import re
import sys
from pathlib import Path

OPERATORS = {"add": "+", "sub": "-", "mul": "*", "div": "/", "rem": "%", "and": "&", "or": "|",
             "xor": "^"}
COMPARISONS = {"eq": "{a} == {b}", "ne": "({a} < {b} || {a} > {b})", "lt": "{a} < {b}",
               "le": "{a} <= {b}", "gt": "{a} > {b}", "ge": "{a} >= {b}",
               "nan": "({a} != {a} || {b} != {b})", "num": "({a} == {a} && {b} == {b})"}
COMPARISONS |= {f"{name}u": f"{COMPARISONS['nan']} || {COMPARISONS[name]}"
                for name in "eq ne lt le gt ge".split()}
HARMLESS = {"rn", "lo", "uni", "to", "global", "nc"}


def bits(operand):
    if re.match(r"0[fdFD]", operand):
        return f"0x{operand[2:]}ULL"
    if re.fullmatch(r"%\w+\.[xyz]", operand):
        return f"thread->{operand[1:]}"
    if operand[0].isalpha():
        return "(uintptr_t)parameter"
    return operand.replace("%", "r_") if operand[0] == "%" else f"{operand}ULL"


def value(operand, kind):
    if kind == "pred":
        return f"({bits(operand)} & 1)"
    if kind[0] == "f":
        return f"as_{kind}({bits(operand)})"
    sign = "" if kind[0] == "s" else "u"
    return f"({sign}int64_t)({sign}int{kind[1:]}_t){bits(operand)}"


def access(name, modifiers, kind, operands):
    """A vector's address must be aligned to the whole of it."""
    address, registers = (operands[-1], operands[:-1]) if name == "ld" else (operands[0],
                                                                             operands[1:])
    base, _, offset = address.strip("[]").partition("+")
    size, place = int(kind[1:]) // 8, f"{bits(base)} + {offset or 0}"
    if "param" not in modifiers:
        place = f"kernel_access({place}, {size * len(registers)})"
    c_type = f"{'' if kind[0] == 's' else 'u'}int{kind[1:]}_t"
    moves = (f"{bits(register)} = at[{i}];" if name == "ld" else f"at[{i}] = {bits(register)};"
             for i, register in enumerate(registers))
    return f"{{ {c_type} *at = ({c_type} *)({place}); {' '.join(moves)} }}"


def result(name, modifiers, kind, sources):
    a, b, c = ([value(source, kind) for source in sources] + ["", ""])[:3]
    match name, modifiers:
        case "mov" | "cvta", []:
            return bits(sources[0])
        case "selp", []:
            return f"{value(sources[2], 'pred')} ? {bits(sources[0])} : {bits(sources[1])}"
        case "setp", [comparison]:
            return COMPARISONS[comparison].format(a=a, b=b)
        case "cvt", ["f64"] if kind == "f32":
            return f"of_f64({a})"
        case "cvt", [to] if "f" not in to + kind:
            return f"({'' if to[0] == 's' else 'u'}int{to[1:]}_t){a}"
        case "add" | "sub" | "mul", [] if kind[0] == "f":
            return f"of_{kind}({a} {OPERATORS[name]} {b})"
        case "div" | "rem", [] if kind[0] != "f":
            return f"{a} {OPERATORS[name]} {b}"
        case _, [] | ["wide"] if name in OPERATORS and kind[0] != "f":
            return f"(uint64_t){a} {OPERATORS[name]} {b}"
        case "mad", []:
            return f"(uint64_t){a} * {b} + {c}"
        case "min" | "max", [] if kind[0] != "f":
            return f"{a} {'<' if name == 'min' else '>'} {b} ? {a} : {b}"
        case "neg" | "not", [] if kind[0] != "f":
            return f"{'-' if name == 'neg' else '~'}(uint64_t){a}"
        case "shl" | "shr", []:
            by = value(sources[1], "u32")
            beyond = f"{a} >> 63" if (name, kind[0]) == ("shr", "s") else "0"
            return f"{by} > 63 ? {beyond} : {a} {'<<' if name == 'shl' else '>>'} {by}"
        case "shf", ["l", "wrap"]:
            return f"({b} << 32 | {a}) << ({c} & 31) >> 32"
    sys.exit(f"translate.py does not know {'.'.join([name, *modifiers, kind])} yet")


def instruction(text):
    opcode, *operands = re.findall(r"[^\s,{}]+", text)
    name, *modifiers = (word for word in opcode.split(".") if word not in HARMLESS)
    if name in ("ret", "bra"):
        return f"goto {operands[0]};" if operands else "return;"
    kind = modifiers.pop()
    if name in ("ld", "st"):
        return access(name, modifiers, kind, operands)
    return f"{bits(operands[0])} = {result(name, modifiers, kind, operands[1:])};"


def statement(line):
    if line.endswith(":"):
        return f"{line};"
    if declared := re.fullmatch(r"\.reg \S+\s+%(\w+)<(\d+)>;", line):
        return f"uint64_t {', '.join(f'r_{declared[1]}{i} = 0' for i in range(int(declared[2])))};"
    if guarded := re.fullmatch(r"@(!?)(\S+) (.*);", line):
        return f"if ({guarded[1]}{value(guarded[2], 'pred')}) {instruction(guarded[3])}"
    return instruction(line.removesuffix(";"))


def parameter_bytes(declaration):
    """A kernel has one parameter: a number or a structure."""
    width, count = re.fullmatch(r"[^,]*\.[bus](\d+) \w+(?:\[(\d+)\])?\s*", declaration).groups()
    return int(width) // 8 * int(count or 1)


def main():
    text = re.sub(r"//.*|\.pragma.*", "", Path(sys.argv[1]).read_text())
    kernels = re.findall(r"\.entry (\w+)\((.*?)\)\s*\{(.*?)^\}", text, re.S | re.M)
    print('#include "gpu/standin/kernels.h"')
    for name, _, body in kernels:
        print(f"static void {name}(const Thread *thread, const char *parameter)\n{{")
        for line in filter(None, map(str.strip, body.splitlines())):
            print(f"    {statement(line)}")
        print("}")
    rows = (f'{{"{name}", {name}, {parameter_bytes(parameter)}}}' for name, parameter, _ in kernels)
    print(f"const Kernel KERNELS[] = {{{', '.join(rows)}, {{0}}}};")


if __name__ == "__main__":
    main()
