#!/bin/bash
# The conda package installs with conda-forge's libraries, uses those, and runs the example.
# test: slow timeout=600
. "$SOURCE/test/support/check.sh"
need_program micromamba
need_program patchelf
unset LD_LIBRARY_PATH

"$SOURCE/maint/package" conda "$PREFIX"
environment=$(realpath .)/environment
# What conda-forge sends is kept for the next run. Sluice's own package is new each time.
downloads=$(cached conda-downloads mkdir)
(
    flock 9
    trap 'rm -rf "$downloads"/sluice-*' EXIT
    CONDA_PKGS_DIRS=$downloads expect 0 '' micromamba create -y -p "$environment" \
        -c "$PWD/sluice-channel" -c conda-forge sluice
) 9<"$downloads/complete"
export PATH=$environment/bin:$PATH

mpicc "$SOURCE/examples/heat.c" -o heat -lm
expect 0 "libmpi.so.12 => $environment/" ldd heat
expect 0 "libhwloc.* => $environment/" ldd "$environment/bin/mpiexec"
expect 0 'The answer is right' mpiexec -n 3 ./heat
if [ -e "$PREFIX/lib/sluice/ucx.so" ]; then
    expect 0 "libucp.* => $environment/" ldd "$environment/lib/sluice/ucx.so"
    expect 0 'The answer is right' env SLUICE_CHANNELS=ucx mpiexec -n 2 ./heat
fi
if [ -e "$PREFIX/lib/sluice/pmix.so" ]; then
    expect 0 "libpmix.* => $environment/" ldd "$environment/lib/sluice/pmix.so"
fi
