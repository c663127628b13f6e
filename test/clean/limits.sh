#!/bin/bash
# Wherever descriptors, address space or memory run out, the error names the limit. Each sweep gives
# a little more at each step, until the job has enough.
# test: timeout=300 unsanitized
. "$SOURCE/test/support/check.sh"
compile clean/tour.c tour "$SOURCE/test/clean/starve.c" -ldl

# sweep VARIABLE STEP PATTERN COMMAND...
sweep() {
    local amount=0
    until env "$1=$amount" "${@:4}" >output 2>&1; do
        grep -qE -- "$3" output || fail "$1=$amount ${*:4} did not say '$3': $(cat output)"
        amount=$((amount + $2))
    done
    [ $amount -gt 0 ] || fail "${*:4} needs nothing of $1"
}

descriptors='\(see ulimit -n, now [0-9]+\)'
space='\(see ulimit -v, now [0-9]+ KiB\)'
sweep STARVE_DESCRIPTORS 1 "$descriptors" ./tour
sweep STARVE_DESCRIPTORS 1 "$descriptors" "$MPIEXEC" -n 2 ./tour
sweep STARVE_KIB 200 "$space|tour.c.*memory != NULL" "$MPIEXEC" -n 2 ./tour
sweep STARVE_ALLOCATIONS 1 "$space|no ulimit is set, and the machine has" "$MPIEXEC" -n 2 ./tour
SLUICE_PROGRESS_THREAD=1 expect error 'progress thread: .*ulimit -v' env STARVE_KIB=1000 ./tour
expect error '\(ulimit -f\)' sh -c 'ulimit -f 8 && exec ./tour'

[ -e "$PREFIX/lib/sluice/ucx.so" ] || exit 0
export SLUICE_CHANNELS=ucx
expect error "$descriptors" env STARVE_DESCRIPTORS=2 "$MPIEXEC" -n 2 ./tour
expect error "$space" env STARVE_KIB=1000 "$MPIEXEC" -n 2 ./tour
