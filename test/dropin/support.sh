# shellcheck shell=bash
. "$SOURCE/test/support/openmpi.sh"
export OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1

# drop_in PATTERN PROGRAM...: it succeeds on $RANKS ranks and prints that, and the loader starts
# Sluice in each rank, and no other MPI.
drop_in() {
    rm -f loader.*
    expect 0 "$1" "$MPIEXEC" --drop-in -n "$RANKS" -env LD_DEBUG libs \
        -env LD_DEBUG_OUTPUT "$PWD/loader" "${@:2}"
    grep -h -E 'calling init: .*/lib(mpi[a-z_08]*|open-pal)\.so' loader.* >loaded
    [ "$(grep -cE '/libmpi(_abi)?\.so' loaded)" -ge "$RANKS" ] || fail "no Sluice: $(cat loaded)"
    if grep -vF "init: $(realpath "$PREFIX")/" loaded; then fail "$2 loaded another MPI"; fi
}

need_open_mpi_abi() {
    [ -e "$PREFIX/lib/sluice/openmpi/libmpi.so.40" ] || skip "Sluice was built without that ABI"
}

# Sets `debian` to the folder of Debian's packages for Open MPI, and has their libraries found.
use_debian_open_mpi() {
    need_open_mpi_abi
    need_program apt-get
    debian=$(debian_open_mpi)
    debian_lib=$debian/usr/lib/$(cc -print-multiarch)
    export LD_LIBRARY_PATH=$debian_lib:$debian/usr/lib
    export PYTHONPATH=$debian/usr/lib/python3/dist-packages
}
