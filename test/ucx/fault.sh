#!/bin/bash
# test: layouts=ucx timeout=120
. "$SOURCE/test/ucx/card.sh"

compile ucx/fault.c fault -rdynamic "${ucx_flags[@]}"
try() {
    rm -f heard
    expect 42 '' "$MPIEXEC" -n 2 "$@"
}
for when in now later; do
    try ./fault send $when 8
    try ./fault send $when 3000000
    try ./fault burst $when 8
done
# Over ud nothing is fetched.
[[ $UCX_TLS == ud* ]] || try ./fault receive later 30000000
