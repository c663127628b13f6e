"""Which lock an entry point takes, and which objects it holds meanwhile."""

from dataclasses import dataclass

from .arguments import block
from .tables import Function, Parameter, TableError, all_parameters

HELD_KINDS = ("Comm", "Datatype", "Op")
MOST_HELD = 4
HAS_ENDPOINT = ("Comm", "Win", "Request", "Message")


@dataclass(frozen=True)
class Brackets:
    enter: list[str]
    after_checks: list[str]
    leave: list[str]
    around_raise: "Brackets | None" = None


ALONE = Brackets([], [], [])  # a hot call's own body, which runs without threads and tools
UNLOCKED = Brackets(["ENTER_UNLOCKED();"], [], [])
ANYTIME = Brackets(["ENTER_ANYTIME();"], [], ["MPID_Unlock_always();"])


def _held(function: Function) -> list[Parameter]:
    """What another thread could free while the call waits. One that only starts something never
    waits."""
    parameters = all_parameters(function)
    if function.form != "PERSISTENT" and any(p.kind.handle == "Request" for p in parameters):
        return []
    return [p for p in parameters
            if p.length is None and not p.writes and p.kind.handle in HELD_KINDS]


def _lock_of(function: Function) -> str:
    for p in function.parameters:
        if p.reads and p.kind.handle in HAS_ENDPOINT:
            if p.length:
                return f"MPIR_{p.kind.handle}s_lock_of({p.length}, {p.name}_)"
            return f"MPIR_{p.kind.handle}_lock_of({p.name}_)"
    raise TableError(f"{function.symbol} is +parallel, but no parameter has an endpoint")


def _parallel(function: Function) -> Brackets:
    """The checks come before the lock, since they read only what never changes."""
    held = [f"{'_guarded' if p.kind.handle == 'Comm' else ''}({p.name}_);" for p in _held(function)]
    take = [f"lock = {_lock_of(function)};", "MPIR_Lock(lock);", *(f"MPIR_Retain{h}" for h in held)]
    drop = [*(f"MPIR_Release{h}" for h in held), "MPIR_Unlock(lock);"]
    return Brackets(["int lock = MPIR_NO_LOCK;", *UNLOCKED.enter],
                    block("if (MPID_threads_enabled)", take),
                    block("if (lock != MPIR_NO_LOCK)", drop))


def brackets(function: Function) -> Brackets:
    if function.flags & {"anytime", "tool"}:
        return Brackets([], [], [], ANYTIME) if "unlocked" in function.flags else ANYTIME
    if "unlocked" in function.flags:
        return UNLOCKED
    if "parallel" in function.flags and function.form != "PERSISTENT":
        return _parallel(function)
    held = [p.name for p in _held(function)]
    if not held:
        return Brackets(["ENTER();"], [], ["MPID_Unlock();"])
    held += ["0"] * (MOST_HELD - len(held))
    return Brackets([f"ENTER_HOLDING({', '.join(held)});"], [], ["LEAVE_HOLDING();"])
