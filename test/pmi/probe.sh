# shellcheck shell=bash
# Builds ./probe, which is the client with no MPI above it.
. "$SOURCE/test/support/check.sh"

cc -std=c11 -D_GNU_SOURCE -g -pthread -I"$SOURCE/src" -I"$SOURCE/test" -I"$PREFIX/include" \
    "$SOURCE/test/pmi/probe.c" "$SOURCE"/src/pmi/*.c "$SOURCE"/src/pmi/wire/*.c \
    "$SOURCE"/src/util/{module,text}.c -o probe -ldl
ln -s "$PREFIX/lib/sluice" sluice # where it looks for the libpmix module
