# shellcheck shell=bash
# Open MPI and programs that were built for it, kept outside the system, whose mpicc and mpiexec they
# would otherwise take over. Each function prints a folder, which it fills on first use.
. "$SOURCE/test/support/check.sh"

conda_open_mpi() {
    conda_environment openmpi openmpi=5.0
}

# Debian's packages, unpacked. What else they need comes with maint/packages/dropin.txt.
debian_open_mpi() {
    local folder=${XDG_CACHE_HOME:-$HOME/.cache}/sluice-tests/debian-openmpi package
    local packages=(libopenmpi3 libopenmpi-dev netpipe-openmpi python3-mpi4py form mpgrafic fftw2 libgsl27
        libgslcblas0 mumps-test libmumps-5.5 libscalapack-openmpi2.2 libboost1.74-dev
        libboost-mpi1.74.0 libboost-serialization1.74.0)
    if [ ! -e "$folder/complete" ]; then
        mkdir -p "$folder" && cd "$folder" || exit
        local apt=(apt-get -qq -o APT::Sandbox::User=root)
        "${apt[@]}" download "${packages[@]}" || {
            "${apt[@]}" update && "${apt[@]}" download "${packages[@]}"
        } || exit
        for package in *.deb; do dpkg -x "$package" . && rm "$package" || exit; done
        touch complete
    fi >&2
    echo "$folder"
}
