#!/bin/bash
# The kernels assemble and are up to date, and the library declares NVIDIA's driver as its cuda.h does.
# test: timeout=600 unsanitized
. "$SOURCE/test/gpu/support.sh"

folder=$SOURCE/src/mpid/buffer/cuda
for gpu in sm_75 sm_90 sm_120; do
    "$CUDA_HOME/bin/ptxas" --warning-as-error --gpu-name $gpu \
        "$folder/kernels.ptx" -o $gpu.cubin
done

# The PTX is that of today's source. Another version of clang would write other text.
if clang --version 2>/dev/null | grep 'Debian clang version 14\.'; then
    mkdir maint && cp "$SOURCE/maint/make-ptx" maint && mkdir src && cp -r "$SOURCE"/src/{include,mpid} src
    maint/make-ptx
    cmp src/mpid/buffer/cuda/kernels.ptx "$folder/kernels.ptx" || fail "run maint/make-ptx"
fi

# Each header gets a program that prints its constants and the places of its fields.
{
    echo '#include <stddef.h>'
    echo '#include <stdio.h>'
    printf '%s\n' '#define SHOW(x) printf(#x " %lld\n", (long long)(x));'
    echo 'int main(void) {'
    grep -oE '\bCU[A-Z_]+ = ' "$folder/driver.h" | sed -E 's/(.*) = /SHOW(\1)/'
    grep -oE '^\} CU\w+;' "$folder/driver.h" | sed -E 's/\} (.*);/SHOW(sizeof(\1))/'
    sed -n '/^typedef struct CUDA_MEMCPY2D/,/^}/p' "$folder/driver.h" | grep -oE '\b(src|dst|Width|Height)\w*' |
        sed -E 's/.*/SHOW(offsetof(CUDA_MEMCPY2D, &))/'
    echo '}'
} >show.c
"${CC:-cc}" -include "$folder/driver.h" show.c -o ours
"${CC:-cc}" -include "$cuda_include/cuda.h" show.c -o theirs
./ours >ours.txt
./theirs | diff ours.txt -
[ "$(wc -l <ours.txt)" -gt 30 ] || fail "few declarations were found: $(cat ours.txt)"

# Our functions, with NVIDIA's types, must be those that it declares.
{
    echo '#include <cuda.h>'
    sed -n '/^#define CUDA_FUNCTIONS/,/[^\\]$/p' "$folder/driver.h"
    echo '#define SAME(name, ...) CUresult (*const same_##name)(__VA_ARGS__) = name;'
    echo 'CUDA_FUNCTIONS(SAME)'
} >functions.c
"${CC:-cc}" "${gpu_flags[@]}" -fsyntax-only functions.c
