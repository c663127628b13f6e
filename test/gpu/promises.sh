#!/bin/bash
# What the manual promises of GPU buffers. Arguments choose other parts than the usual.
# test: timeout=300
# test: args=finding unsanitized timeout=300
# test: args=bench slow timeout=300
. "$SOURCE/test/gpu/support.sh"

program() {
    compile "gpu/$1.c" "$1" -isystem "$cuda_include" "${@:2}"
}

loading() {
    program loading -ldl
    "$MPIEXEC" -n 2 ./loading
}

# The driver is known by its soname, whatever its file is called, and is never searched for.
finding() {
    compile ../examples/heat.c heat -lm
    LD_DEBUG=libs expect 0 'find library=libmpi' "$MPIEXEC" -n 2 ./heat
    ! grep libcuda output || fail "a host program searched for the driver"
    program buffers "${gpu_libraries[@]}"
    cp standin/libcuda.so.1 renamed.so
    "$MPIEXEC" -n 2 env LD_PRELOAD="$PWD/renamed.so" ./buffers
}

kernels() {
    program kernels "${gpu_libraries[@]}"
    "$MPIEXEC" -n 1 ./kernels
}

buffers() {
    program buffers "${gpu_libraries[@]}"
    SLUICE_STATS=1 expect 0 'gpu ipc' "$MPIEXEC" -n 2 ./buffers early
    "$MPIEXEC" -n 2 ./buffers apart
    "$MPIEXEC" -n 2 ./buffers reset
}

fallbacks() {
    program buffers "${gpu_libraries[@]}"
    SLUICE_GPU_IPC=0 SLUICE_GPU_KERNELS=0 "$MPIEXEC" -n 2 ./buffers
    [ ! -e "$PREFIX/lib/sluice/ucx.so" ] || SLUICE_CHANNELS=ucx "$MPIEXEC" -n 2 ./buffers
}

# As under Slurm's binding, each rank sees only its own GPU, and cannot map the other's memory.
hidden() {
    program buffers "${gpu_libraries[@]}"
    "$MPIEXEC" -n 1 env CUDA_VISIBLE_DEVICES=0 ./buffers : -n 1 env CUDA_VISIBLE_DEVICES=1 ./buffers
}

costs() {
    program costs "${gpu_libraries[@]}"
    "$MPIEXEC" -n 2 ./costs
}

failures() {
    program failures "${gpu_libraries[@]}"
    expect 0 "CUDA's cuMemcpyAsync failed" "$MPIEXEC" -n 2 ./failures
}

card() {
    [ -e "$PREFIX/lib/sluice/ucx.so" ] || return 0
    read -ra ucx_flags < <(pkg-config --cflags ucx; echo)
    compile ucx/card.c card.o -c -Ducp_mem_map=card_mem_map "${ucx_flags[@]}"
    program card card.o -rdynamic "${ucx_flags[@]}" "${gpu_libraries[@]}"
    SLUICE_GPU_RDMA=1 SLUICE_CHANNELS=ucx UCX_WARN_UNUSED_ENV_VARS=n "$MPIEXEC" -n 2 ./card
}

bench() {
    expect 0 '' python3 -B "$SOURCE/bench/run" --prefix "$PREFIX" --against '' --rounds 1 \
        --budget 0.001 --patience 60 --sizes 8,64k --also ,BENCH_STAGED=1 --table times gpu
    grep -q '^gpu-column ' times || fail "the GPU was not found: $(cat output)"
}

parts=("$@")
[ $# -gt 0 ] || parts=(loading kernels buffers fallbacks)
[ $# -gt 0 ] || [ -n "${REAL_GPU-}" ] || parts+=(hidden costs failures card)
prepare_driver
for part in "${parts[@]}"; do
    "$part"
    echo "$part: passed after $SECONDS s"
done
