#!/bin/bash
# Builds that differ from the default in most options work, and do what those options say.
# test: slow timeout=400 args=device
# test: slow timeout=400 args=node
. "$SOURCE/test/support/check.sh"
. "$SOURCE/test/configure/copy.sh"

prefix=$PWD/prefix
build() {
    mkdir build
    (cd build && ../source/configure --prefix="$prefix" --enable-werror \
        --disable-dependency-tracking "$@") >summary
    make -s -C build -j"$(nproc)" install >log 2>&1 || fail "$(tail -n 30 log)"
    "$prefix/bin/sluice-info" >shown
}

both_show() {
    for line; do
        grep -qE "$line" summary || fail "configure did not say '$line': $(tail -n 20 summary)"
        grep -qE "$line" shown || fail "sluice-info did not say '$line': $(cat shown)"
    done
}

if [ "$1" = device ]; then
    # Otherwise the leak check can crash on the thread-local data of a library from dlopen.
    export ASAN_OPTIONS=intercept_tls_get_addr=0
    build --disable-mpi --with-device=ch:ucx --enable-sanitizers --enable-pinning \
        --with-register-limit=2MiB CFLAGS=-O0
    both_show 'Device: +ch:ucx$' 'ABI: +none' 'Sanitizers: +address,undefined' 'Pinning: +yes'
    expect 0 'SLUICE_PIN=1 ' cat shown
    expect 0 'SLUICE_REGISTER_LIMIT=2M ' cat shown
    [ -z "$(find "$prefix" -name 'libmpi*' -o -name 'mpicc*' -o -name mpi.h)" ] || fail "MPI is there"
    expect 1 'this build has no shm channel' env SLUICE_CHANNELS=shm "$prefix/bin/sluice-info"
    PREFIX=$prefix MPIEXEC=$prefix/bin/mpiexec SLUICE_STATS=1 bash "$SOURCE/test/device/minimpi.sh"
    grep -q 'ucx rendezvous' output || fail "the ring did not use UCX: $(cat output)"
else
    build --with-device=ch:shm --with-abi=standard --without-pmix --enable-debug \
        --disable-error-checking --disable-threads --with-eager-limit=4k --with-spin-time=1ms
    both_show 'UCX: +no' 'ABI: +standard' 'libpmix: +no' 'Error checking: +no' 'Compiler: .*-O0 -g3'
    expect 0 'SLUICE_EAGER_LIMIT=4k ' cat shown
    expect 0 'SLUICE_SPIN_TIME=1ms ' cat shown
    [ -z "$(find "$prefix" -name ucx.so -o -name mpicc)" ] || fail "too much is installed"
    MPICC=$prefix/bin/mpicc_abi compile configure/lean.c lean
    "$prefix/bin/mpiexec" -n 2 ./lean
    expect error 'needs a network channel' env SLUICE_PRETEND_NODES=2 "$prefix/bin/mpiexec" -n 2 ./lean
fi
