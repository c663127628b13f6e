#!/bin/bash
# Against MPICH's installed files: mpif.h has the same constants and common blocks, and the library
# has each standard routine that mpif.h or the module mpi can make a program call.
# test: timeout=600
. "$SOURCE/test/fortran/support.sh"
need_program micromamba
mpich=$(conda_environment mpich mpich=5.0.2)

# describe PREFIX: each constant with its value, and each special variable with its place.
describe() {
    grep -oiP 'PARAMETER *\(\KMPI_\w+' "$1/include/mpif.h" | sort -f |
        sed "s/.*/print *, '\U&', &/" >constants.inc
    printf '%s\n' "include '$1/include/mpif.h'" "include 'constants.inc'" end >constants.f90
    "$MPIFORT" -w -ffree-line-length-none constants.f90 -o constants
    ./constants
    grep -iE '^ +COMMON' "$1/include/mpif.h" | tr -d ' ' | tr '[:lower:]' '[:upper:]' | sort
    nm -S constants | awk '$4 ~ /^mpi(priv|fcmb)/ { print $4, "has the size", $2 }'
}
describe "$mpich" >theirs
describe "$PREFIX" >ours
[ "$(wc -l <theirs)" -gt 200 ] || fail "too little was compared: $(cat theirs)"
diff theirs ours

routines() {
    nm -D --defined-only --format=just-symbols "$1/lib/libmpifort.so.12" |
        grep -E '^p?mpi_[a-z0-9_]*[a-z0-9]_$|^__mpi_(sizeofs|constants)_MOD_[a-z]' |
        grep -vE '_f08(ts)?(_large)?_$|_MOD_stream' | sort
}
routines "$mpich" >theirs
[ "$(wc -l <theirs)" -gt 800 ] || fail "too little was compared: $(cat theirs)"
if comm -23 theirs <(routines "$PREFIX") | grep .; then fail "libmpifort lacks these"; fi
