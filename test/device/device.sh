# shellcheck shell=bash
# For scripts that test the device without MPI.
. "$SOURCE/test/support/check.sh"

# compile_on_device SOURCE_FILE PROGRAM [FLAG...]: as `compile`.
compile_on_device() {
    compile "$1" "$2" -I"$PREFIX/include/sluice" -lsluice "${@:3}"
}
