#!/bin/bash
# AddressSanitizer ignores mlock.
# test: unsanitized
. "$SOURCE/test/device/device.sh"

compile_on_device memory/pin.c pin
SLUICE_PIN=1 ./pin
SLUICE_PIN=0 ./pin unpinned
