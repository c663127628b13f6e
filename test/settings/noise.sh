#!/bin/bash
# test:
. "$SOURCE/test/device/device.sh"

compile_on_device settings/noise.c noise
./noise
