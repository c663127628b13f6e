# shellcheck shell=bash
# For the tests of GPU buffers. They use the stand-in driver, or with REAL_GPU set the machine's own.
. "$SOURCE/test/support/check.sh"

export SLUICE_GPU_IPC=${SLUICE_GPU_IPC-1} SLUICE_GPU_KERNELS=${SLUICE_GPU_KERNELS-1}

# NVIDIA's cuda.h and ptxas: from the toolkit in CUDA_HOME, or else from conda-forge.
if [ -n "${CUDA_HOME-}" ]; then
    cuda_include=$CUDA_HOME/include
else
    need_program micromamba
    CUDA_HOME=$(conda_environment cuda cuda-cudart-dev=12.9 cuda-nvcc-tools=12.9)
    cuda_include=$(echo "$CUDA_HOME"/targets/*/include)
fi
gpu_flags=(-std=c11 -D_GNU_SOURCE -g -Wall -Wextra -Wshadow -Werror -pthread -I"$SOURCE/test"
    -isystem "$cuda_include")

shared_library() {
    "${CC:-cc}" "${gpu_flags[@]}" -shared -fPIC -I"$PREFIX/include" -o "$@"
}

# Makes libgpu.so, with memory.h's calls, in the current folder. Programs that are linked with
# $gpu_libraries find the stand-in, unless REAL_GPU is set.
prepare_driver() {
    mkdir -p standin
    python3 -B "$SOURCE/test/gpu/standin/translate.py" "$SOURCE/src/mpid/buffer/cuda/kernels.ptx" >ptx.c
    "${CC:-cc}" -O2 -ffp-contract=off -fno-strict-aliasing -fPIC -I"$SOURCE/test" -c ptx.c
    shared_library standin/libcuda.so.1 -O1 -Wl,-soname,libcuda.so.1 ptx.o "$SOURCE"/test/gpu/standin/*.c
    shared_library libgpu.so -O1 "$SOURCE/test/gpu/memory.c" standin/libcuda.so.1
    gpu_libraries=("$PWD/libgpu.so" "$PWD/standin/libcuda.so.1")
    [ -n "${REAL_GPU-}" ] || export LD_LIBRARY_PATH=$PWD/standin${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
}

# The same, and libmirror.so.
prepare_mirror() {
    prepare_driver
    python3 -B "$SOURCE/test/gpu/mirror/generate.py" >calls.c
    "${CC:-cc}" "${gpu_flags[@]}" -g0 -fPIC -I"$PREFIX/include" -c calls.c
    shared_library libmirror.so -O2 calls.o "$SOURCE"/test/gpu/mirror/*.c "${gpu_libraries[@]}"
}
