#!/bin/bash
# Locks, polls and accumulates work differently when ranks outnumber CPUs. This gives them one CPU.
# test: timeout=120
. "$SOURCE/test/support/check.sh"

cpus=$(taskset -cp $$)
crowded() {
    compile "rma/$1.c" "$1"
    taskset -c "${cpus##*[ ,-]}" "$MPIEXEC" -n "$2" "./$1" "${@:3}"
}

crowded take_turns 4
crowded atomics 4
crowded errors 2
crowded regions 2
crowded order 2
crowded random 3
crowded threads_overlap 3
crowded absent_target 2 crowded
