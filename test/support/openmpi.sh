# shellcheck shell=bash
# Open MPI and programs that were built for it, kept outside the system, whose mpicc and mpiexec they
# would otherwise take over. Each function prints a folder, which it fills on first use.
. "$SOURCE/test/support/check.sh"

conda_open_mpi() {
    conda_environment openmpi openmpi=5.0
}

# Debian's packages, unpacked. What else they need comes with maint/packages/dropin.txt.
debian_open_mpi() {
    grep -qs '^12\.' /etc/debian_version || skip "these packages have their names only in Debian 12" >&2
    cached debian-openmpi unpack_debian_packages libopenmpi3 libopenmpi-dev netpipe-openmpi \
        python3-mpi4py form mpgrafic fftw2 libgsl27 libgslcblas0 mumps-test libmumps-5.5 \
        libscalapack-openmpi2.2 libboost1.74-dev libboost-mpi1.74.0 libboost-serialization1.74.0
}

# unpack_debian_packages FOLDER PACKAGE...: with lists of its own, apt needs neither root nor a lock.
unpack_debian_packages() (
    mkdir -p "$1/apt/partial" && cd "$1/apt" || exit
    apt=(apt-get -qq -o Dir::Cache="$PWD" -o Dir::State::Lists="$PWD" -o APT::Sandbox::User="$(id -un)")
    "${apt[@]}" update && "${apt[@]}" download "${@:2}" || exit
    for package in *.deb; do dpkg -x "$package" "$1" || exit; done
    rm -r "$1/apt"
)
