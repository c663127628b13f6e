"""The libraries that are timed: where they come from, and how each is set and started."""

import os
import shutil
import subprocess
import sys
from dataclasses import dataclass, field
from pathlib import Path

SOURCES = [Path(__file__).resolve().parent.parent / name for name in ("sweep.c", "patterns.c")]
SLUICE = "sluice"
TUNED = "-tuned"
PACKAGES = {"mpich": "mpich=5.0.2", "openmpi": "openmpi=5.0.11"}
STOCK_PEERS = list(PACKAGES)
PEERS = STOCK_PEERS + [name + TUNED for name in STOCK_PEERS]
# Each is better at some sizes only, so the peers also run as installed.
BEST_SETTINGS = {
    "mpich": {"MPIR_CVAR_NOLOCAL": "1", "UCX_TLS": "posix,self"},
    "openmpi": {"OMPI_MCA_pml": "ob1", "OMPI_MCA_btl": "self,sm", "OMPI_MCA_smsc": "^cma"},
}
# Each library's header moves the program's loops, and one that crosses a line is slower.
FLAGS = ["-O3", "-falign-loops=64", "-pthread"]
COMMON_SETTINGS = {
    # conda-forge's wrappers name a compiler that is not installed with them.
    "MPICH_CC": "gcc",
    "OMPI_CC": "gcc",
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "UCX_NET_DEVICES": "lo",
    "FI_TCP_IFACE": "lo",
    "OMPI_MCA_btl_tcp_if_include": "lo",
    "UCX_MEM_BISTRO_GRACE_DURATION": "0",  # saves each start 0.4 s
}


@dataclass
class Library:
    name: str
    prefix: Path
    settings: dict[str, str] = field(default_factory=dict)

    @property
    def environment(self) -> dict[str, str]:
        return os.environ | COMMON_SETTINGS | self.settings

    @property
    def launcher(self) -> list[str]:
        # Their defaults differ: MPICH does not bind, and Sluice gives each rank half the CPUs.
        return [str(self.prefix / "bin/mpiexec"), "--bind-to", "core", "-n", "2"]

    def build(self, program: Path) -> None:
        mpicc = self.prefix / "bin/mpicc"
        if not mpicc.exists():
            sys.exit(f"bench: no MPI is installed in {self.prefix}")
        command = [str(mpicc), *FLAGS, *map(str, SOURCES), "-o", str(program)]
        if subprocess.call([*command, f"-Wl,-rpath,{self.prefix}/lib"], env=self.environment):
            sys.exit(f"bench: {mpicc} could not build the benchmark")


def peer(name: str, folder: Path) -> Library:
    """One of PEERS, which is installed in the folder if it is not there yet."""
    package = name.removesuffix(TUNED)
    prefix = folder.resolve() / package
    if not (prefix / "bin/mpiexec").exists():
        install(PACKAGES[package], prefix)
    return Library(name, prefix, BEST_SETTINGS[package] if name.endswith(TUNED) else {})


def install(package: str, prefix: Path) -> None:
    if not shutil.which("micromamba"):
        sys.exit(f"bench: no MPI in {prefix}, and no micromamba to install {package} there")
    print(f"installing {package} in {prefix}", file=sys.stderr)
    command = ["micromamba", "create", "-y", "-q", "-p", str(prefix), "-c", "conda-forge", package]
    if subprocess.call(command, stdout=sys.stderr):
        sys.exit(f"bench: micromamba could not install {package}")


def variant(name: str, description: str, prefix: Path) -> Library:
    """Sluice from another prefix, or under other settings: [PREFIX][,NAME=VALUE]..."""
    library = Library(name, prefix)
    for item in description.split(","):
        key, equals, value = item.partition("=")
        if equals:
            library.settings[key] = value
        elif item:
            library.prefix = Path(item).resolve()
    return library
