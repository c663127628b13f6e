# shellcheck shell=bash
# For scripts whose programs use card.h.
. "$SOURCE/test/device/device.sh"

export UCX_WARN_UNUSED_ENV_VARS=n # a pretend card reads none of its own
read -ra ucx_flags < <(pkg-config --cflags ucx; echo)
compile ucx/card.c card.o -c "${ucx_flags[@]}"

# compile_with_card SOURCE_FILE PROGRAM
compile_with_card() {
    compile "$1" "$2" card.o -rdynamic "${ucx_flags[@]}"
}

# quietly COMMAND...: it succeeds, and prints nothing.
quietly() {
    expect 0 '' "$@"
    [ ! -s output ] || fail "$* said: $(cat output)"
}
