"""The libraries that are timed: where they come from, and how each is set and started."""

import os
import shutil
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

from .operations import Operation

Settings = dict[str, str]

SOURCES = sorted(Path(__file__).resolve().parents[1].glob("program/*.c"))
SLUICE = "sluice"
PACKAGES = {"mpich": "mpich=5.0.2", "openmpi": "openmpi=5.0.11"}
# Each library's header moves the program's loops, and one that crosses a line is slower.
FLAGS = ["-O3", "-march=native", "-falign-loops=64", "-D_GNU_SOURCE", "-pthread"]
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
TCP = {"UCX_TLS": "tcp,self"}
MPICH_UCX = {"MPIR_CVAR_NOLOCAL": "1", "UCX_TLS": "posix,self"}
OPENMPI_SHM = {"OMPI_MCA_pml": "ob1", "OMPI_MCA_btl": "self,sm", "OMPI_MCA_smsc": "^cma"}
# conda-forge's MPICH takes no GPU buffers, so its columns show staging by hand.
STAGED = {"BENCH_STAGED": "1"}
OPENMPI_CUDA = {"OMPI_MCA_opal_cuda_support": "1"}
OPENMPI_UCX = {"OMPI_MCA_pml": "ucx", "OMPI_MCA_pml_ucx_tls": "any",
               "OMPI_MCA_pml_ucx_devices": "any"}
# A library's settings by the mode of the job. "plain" serves for a mode that is not named, and None
# leaves it out. No settings are best at every point, so each peer runs as installed and tuned.
SETTINGS: dict[str, dict[str, Settings | None]] = {
    SLUICE: {"plain": {}, "tcp": TCP | {"SLUICE_CHANNELS": "ucx"}},
    "mpich": {"plain": {}, "tcp": MPICH_UCX | TCP, "gpu": STAGED},
    "mpich-tuned": {
        "plain": MPICH_UCX,
        "gpu": MPICH_UCX | STAGED,
        "threads": {"MPIR_CVAR_CH4_NUM_VCIS": "4"},
        "tcp": MPICH_UCX | TCP | {"UCX_TCP_TX_SEG_SIZE": "256k", "UCX_TCP_RX_SEG_SIZE": "512k",
                                  "UCX_RNDV_THRESH": "inf"}},
    "openmpi": {"plain": {}, "tcp": {"OMPI_MCA_pml": "ob1", "OMPI_MCA_btl": "self,tcp"},
                "gpu": OPENMPI_CUDA | OPENMPI_UCX},
    "openmpi-tuned": {"plain": OPENMPI_SHM, "tcp": None,
                      "gpu": OPENMPI_CUDA | OPENMPI_SHM | {"OMPI_MCA_btl": "self,smcuda"}},
}
PEERS = [name for name in SETTINGS if name != SLUICE]
# With more threads than CPUs, a peer that spins loses a time slice at every wait. These make
# Open MPI yield and MPICH sleep.
WHEN_CROWDED = {
    "OMPI_MCA_mpi_yield_when_idle": "1",
    "MPIR_CVAR_CH4_PROGRESS_THROTTLE": "1",
    "MPIR_CVAR_CH4_PROGRESS_THROTTLE_NO_PROGRESS_COUNT": "16",
}


def threads_a_cpu(ranks: int, mode: str) -> float:
    return ranks * (2 if mode == "threads" else 1) / len(os.sched_getaffinity(0))


def is_crowded(ranks: int, mode: str) -> bool:
    return threads_a_cpu(ranks, mode) > 1


class Library(NamedTuple):
    name: str
    prefix: Path
    own_settings: Settings = {}

    def settings(self, mode: str) -> Settings | None:
        by_mode = SETTINGS.get(self.name, SETTINGS[SLUICE])
        return by_mode.get(mode, by_mode["plain"])

    def runs(self, operation: Operation) -> bool:
        settings = self.settings(operation.mode)
        # That setting hides from MPICH that ranks share a node, so it has no shared windows.
        return settings is not None and not (
            "MPIR_CVAR_NOLOCAL" in settings and "shared" in operation.order)

    def environment(self, ranks: int, mode: str) -> Settings:
        crowded = WHEN_CROWDED if is_crowded(ranks, mode) else {}
        return (os.environ | COMMON_SETTINGS | crowded | (self.settings(mode) or {})
                | self.own_settings)

    def launcher(self, ranks: int, mode: str) -> list[str]:
        """Sluice places its ranks as it does by default. A peer's are bound where that helps."""
        command = [str(self.prefix / "bin/mpiexec"), "-n", str(ranks)]
        is_bound = mode != "threads" and not is_crowded(ranks, mode)
        if self.name.startswith("openmpi"):
            binding = "core:overload-allowed" if is_bound else "none"
            command += ["--oversubscribe", "--bind-to", binding]
        elif self.name.startswith("mpich") and is_bound:
            command += ["--bind-to", "core"]
        return command


def build(prefix: Path, program: Path) -> None:
    mpicc = prefix / "bin/mpicc"
    if not mpicc.exists():
        raise ValueError(f"no MPI is installed in {prefix}")
    command = [str(mpicc), *FLAGS, *map(str, SOURCES), "-o", str(program), "-lm"]
    if subprocess.call([*command, f"-Wl,-rpath,{prefix}/lib"], env=os.environ | COMMON_SETTINGS):
        raise ValueError(f"{mpicc} could not build the benchmark")


def peer(name: str, folder: Path) -> Library:
    """One of PEERS, which is installed in the folder if it is not there yet."""
    if name not in PEERS:
        raise ValueError(f"'{name}' is not one of {', '.join(PEERS)}")
    package = name.removesuffix("-tuned")
    prefix = (folder / package).resolve()
    if not (prefix / "bin/mpiexec").exists():
        install(PACKAGES[package], prefix)
    return Library(name, prefix)


def install(package: str, prefix: Path) -> None:
    if not shutil.which("micromamba"):
        raise ValueError(f"no MPI in {prefix}, and no micromamba to install {package} there")
    print(f"installing {package} in {prefix}", file=sys.stderr)
    command = ["micromamba", "create", "-y", "-q", "-p", str(prefix), "-c", "conda-forge", package]
    if subprocess.call(command, stdout=sys.stderr):
        raise ValueError(f"micromamba could not install {package}")


def variant(name: str, description: str, prefix: Path) -> Library:
    """Sluice from another prefix, or under other settings: [PREFIX][,NAME=VALUE]..."""
    settings = {}
    for item in description.split(","):
        key, equals, value = item.partition("=")
        if equals:
            settings[key] = value
        elif item:
            prefix = Path(item).resolve()
    return Library(name, prefix, settings)
