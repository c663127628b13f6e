# shellcheck shell=bash
# Builds ./probe, which is the client with no MPI above it.
. "$SOURCE/test/support/check.sh"

compile pmi/probe.c probe -O0 -I"$SOURCE/src" "$SOURCE"/src/pmi/*.c "$SOURCE"/src/pmi/pmi1/*.c \
    "$SOURCE"/src/wire/*.c "$SOURCE"/src/util/{cgroup,limit,module,store,text}.c -ldl
ln -s "$PREFIX/lib/sluice" sluice # where it looks for the libpmix module
