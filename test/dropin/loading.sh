#!/bin/bash
# --drop-in serves whichever MPI a process loads, however it does so; and without the option, Open MPI
# never runs as worlds of one.
# test: ranks=2 timeout=600 slow
. "$SOURCE/test/dropin/support.sh"
use_debian_open_mpi
need_program micromamba
open_mpi=$(conda_open_mpi)
mpich=$(conda_environment mpich mpich=5.0.2)

# build PROGRAM SOURCE_FILE FLAG...: as conda-forge does, with an RPATH.
build() {
    cc -o "$@" -I"$open_mpi/include" -L"$open_mpi/lib" -lmpi -lm \
        -Wl,--disable-new-dtags,-rpath,"$open_mpi/lib",--allow-shlib-undefined
}

# ---- By soname, by path and by search. Two pretend nodes need the module for UCX to be found.
[ ! -e "$PREFIX/lib/sluice/ucx.so" ] || export SLUICE_PRETEND_NODES=2
cc "$SOURCE/test/dropin/loading.c" -o loading
drop_in 'Sluice.*libmpi.so.40' ./loading libmpi.so.40
drop_in 'Sluice.*libmpi.so.12' ./loading libmpich.so.12
drop_in 'Sluice.*libmpi.so.40' ./loading "$open_mpi/lib/libmpi.so"
drop_in 'Sluice.*libmpi.so.12' ./loading "$mpich/lib/libmpi.so"
expect 0 'Sluice.*libmpi.so.40' "$MPIEXEC" --drop-in -n 2 -env LD_LIBRARY_PATH "$open_mpi/lib" \
    ./loading libmpi.so
expect 1 'No such file' "$MPIEXEC" --drop-in ./loading "$open_mpi/lib/libmpi.so.12"
unset SLUICE_PRETEND_NODES

# ---- Under sanitizers, whose libraries want to come first, and need storage in each thread.
for sanitizer in address thread; do
    build heat "$SOURCE/examples/heat.c" -fsanitize=$sanitizer
    # The sanitizers of gcc 12 crash at random where the kernel randomizes over 28 bits.
    expect 0 'The answer is right' setarch -R "$MPIEXEC" --drop-in -n 2 ./heat
done

# ---- Without the option.
build heat "$SOURCE/examples/heat.c"
expect 0 'linked to Open MPI.*runs on Sluice' "$MPIEXEC" -n 3 ./heat
[ "$(grep -c 'The answer is right' output)" = 1 ] || fail "not one world: $(cat output)"
expect 0 'process 1 of 2' env MPIEXEC_OPTIONS=--drop-in "$MPIEXEC" -n 2 /usr/bin/python3 \
    -m mpi4py.bench helloworld
# Open MPI itself starts in these two, and so gets a network of its own. Each rank gets a folder
# too: two that make and remove Open MPI's session folder at once can fail before they say why.
# shellcheck disable=SC2016
isolated=(unshare --net --map-root-user sh -c 'ip link set lo up && exec "$@"' - "$MPIEXEC" -n 2
    sh -c 'TMPDIR=$(mktemp -d -p "$PWD") OMPI_MCA_ess_singleton_isolated=1 exec "$@"' -)
expect error 'add --drop-in' "${isolated[@]}" /usr/bin/python3 -m mpi4py.bench helloworld
expect error 'add --drop-in' "${isolated[@]}" ./heat

# ---- What cannot run says why.
echo 'int OMPI_Affinity_str(void); int main(void) { return OMPI_Affinity_str(); }' >lacking.c
build lacking lacking.c
expect 127 'lacking imports OMPI_Affinity_str, which Sluice lacks; rebuild' "$MPIEXEC" --drop-in ./lacking

echo '#include <mpi.h>
int rank() { return MPI::COMM_WORLD.Get_rank(); }' >classes.cpp
cxx=(c++ -w -I"$debian_lib/openmpi/include" classes.cpp -L"$PREFIX/lib/sluice/openmpi" -lmpi_cxx -lmpi)
"${cxx[@]}" -shared -fPIC -o classes.so
expect 1 'classes.so uses MPI::COMM_WORLD .*port it' "$MPIEXEC" --drop-in ./loading ./classes.so

echo '#include <mpi.h>
int main() { MPI_Init(0, 0); MPI::Op().Init(nullptr, true); }' >classes.cpp
"${cxx[@]}" -o classes
expect error 'MPI::Op::Init.*call MPI_Op_create' "$MPIEXEC" --drop-in ./classes

echo 'int MPI_Init(void *, void *), MPI_Barrier(int);
int main(void) { return MPI_Init(0, 0) + MPI_Barrier(0x44000000); }' >mixed.c
cc mixed.c -o mixed -Wl,--no-as-needed "$PREFIX"/lib/{sluice/openmpi/libmpi.so.40,libmpi.so.12}
expect error 'no communicator; parts of the program were built for different MPIs' \
    "$MPIEXEC" --drop-in ./mixed
