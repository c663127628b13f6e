"""What each kind of parameter in the API tables means in C. maint/README.md lists them."""

from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Kind:
    c_type: str
    large_type: str = ""  # in the _c form, which any such parameter brings about
    valid: str = ""  # a condition on the value {v}
    complaint: str = ""  # the call that makes the error, given {name}, {index} and {v}
    handle: str = ""  # the kind of object that it stands for
    is_address: bool = False  # the type is a pointer already, whichever way the data goes


def _bounded(valid: str, error: str, expectation: str) -> Kind:
    complaint = f'MPIR_Bad_value(MPI_ERR_{error}, "{{name}}", {{index}}, {{v}}, "{expectation}")'
    return Kind("int", valid=valid, complaint=complaint)


def _natural(error: str) -> Kind:
    return _bounded("{v} >= 0", error, "must not be negative")


def _rank(size: str, *special: str, error: str = "RANK") -> Kind:
    valid = " || ".join([f"(unsigned){{v}} < (unsigned){size}", *special])
    complaint = f'MPIR_Bad_rank(MPI_ERR_{error}, "{{name}}", {{v}}, {size})'
    return Kind("int", valid=valid, complaint=complaint)


def _handle(name: str, valid: str = "", error: str = "", fault: str = "") -> Kind:
    complaint = f'MPIR_Bad_object(MPI_ERR_{error}, "{{name}}", {{index}}, {{v}}, "{fault}")'
    return Kind(f"MPI_{name}", valid=valid, complaint=complaint, handle=name)


HANDLES = "Comm Datatype Errhandler File Group Info Message Op Request Session Win".split()
_PEERS = "MPIR_Comm_peers(comm_)"
_NULL = "{v} == MPI_PROC_NULL"

KINDS = {
    "int": Kind("int"),
    "logical": Kind("int"),
    "double": Kind("double"),
    "natural": _natural("ARG"),
    "number": _natural("COUNT"),
    "count": replace(_natural("COUNT"), large_type="MPI_Count"),
    "length": replace(_natural("ARG"), large_type="MPI_Count"),
    "index": Kind("int", "MPI_Count"),
    "displacement": Kind("int", "MPI_Aint"),
    "bytes": Kind("MPI_Aint", "MPI_Count"),
    "large_count": replace(_natural("COUNT"), c_type="MPI_Count"),
    "tag": _natural("TAG"),
    "any_tag": _bounded("{v} >= 0 || {v} == MPI_ANY_TAG", "TAG", "must be MPI_ANY_TAG or from 0"),
    "dest": _rank(_PEERS, _NULL),
    "source": _rank(_PEERS, _NULL, "{v} == MPI_ANY_SOURCE"),
    "root": _rank(_PEERS, "MPIR_Is_intercomm_root(comm_, {v})", error="ROOT"),
    "target": _rank("MPIR_Win_size(win_)", _NULL),
    "buffer": Kind("void *", is_address=True),
    "pointer": Kind("void *", is_address=True),
    "address": Kind("void *", is_address=True),
    "weights": Kind("int *", is_address=True),
    "string": Kind("char *", is_address=True),
    "Status": Kind("MPI_Status *", is_address=True),
    "argv": Kind("char **"),
    "argvs": Kind("char ***"),
    "range": Kind("int"),
    **{name: _handle(name) for name in HANDLES},
    "Intracomm": _handle("Comm", "!MPIR_Comm_is_inter({v})", "COMM", "is an intercommunicator"),
    "Intercomm": _handle("Comm", "MPIR_Comm_is_inter({v})", "COMM", "is not an intercommunicator"),
    "Committed": _handle("Datatype", "{v}->committed", "TYPE", "has not been committed"),
}


def find_kind(name: str) -> Kind | None:
    """Any other capitalized name is a type of mpi.h, which is passed on as it is."""
    if name in KINDS or not name[0].isupper():
        return KINDS.get(name)
    c_type = f"MPI{name}" if name.startswith("X_") else f"MPI_{name}"
    return Kind(f"{c_type} *" if "_function" in name else c_type)
