#!/bin/bash
# A bad value or a missing library stops configure, with the cause.
# test: slow timeout=120
. "$SOURCE/test/support/check.sh"

# A copy, since configure refuses a source tree that has been configured itself.
. "$SOURCE/test/configure/copy.sh"
refused() {
    expect 1 "$1" source/configure --cache-file=cache "${@:2}"
}
expect 0 'Device: +ch:shm$' source/configure --cache-file=cache --without-ucx

refused 'takes ch:shm,ucx, ch:shm or ch:ucx, not "ch4"' --with-device=ch4
refused 'cannot be built --without-ucx' --with-device=ch:ucx --without-ucx
refused 'Install libucx-dev' --with-ucx="$PWD"
refused 'takes some of mpich,standard,openmpi, or all, not "ompi"' --with-abi=ompi
refused 'enable-threads takes yes or no, not "many"' --enable-threads=many
refused 'cannot link with -fsanitize=address,thread' --enable-sanitizers=address,thread
refused 'eager-limit takes a size such as 64k, up to 1G, not "2G"' --without-ucx --with-eager-limit=2G
refused 'spin-time takes a time such as 100us' --without-ucx --with-spin-time=100
