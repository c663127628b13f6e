#!/bin/bash
# Settings read alike however they are written, and bad ones are refused by name.
# test:
. "$SOURCE/test/support/check.sh"

info=$PREFIX/bin/sluice-info
for size in 64k 64K 64KB 64KiB 65536 '64 kib' $' 64k\r'; do
    expect 0 'SLUICE_LANE_SIZE=64k ' env SLUICE_LANE_SIZE="$size" "$info"
done
for time in 2ms 2000us '2000000 ns' 2MS; do
    expect 0 'SLUICE_SPIN_TIME=2ms ' env SLUICE_SPIN_TIME="$time" "$info"
done
for flag in 1 yes ON true; do
    expect 0 'SLUICE_PIN=1 ' env SLUICE_PIN=$flag "$info"
done
expect 0 'SLUICE_RING_SIZE=8k ' env SLUICE_RING_SIZE= "$info"
expect 0 'Profile: +zen3 ' env SLUICE_PROCESSOR=' Zen3' "$info"
expect 0 'Profile: +intel ' env SLUICE_PROCESSOR=intel "$info"

refused() {
    expect 1 "${1%%=*}.*$2" env "$1" "$info"
}
for size in 64q -1 1.5M k 99999999999999999999 '64k 1'; do
    refused SLUICE_EAGER_LIMIT="$size" "\"$size\", and must be a size"
done
refused SLUICE_RING_SIZE=1 'must be from 1024 to 131072 bytes'
refused SLUICE_SPIN_TIME=100 'must be a time'
refused SLUICE_SPIN_TIME=99999999999999s 'must be a time'
refused SLUICE_PRETEND_NODES=0 'must be from 1'
refused SLUICE_PROCESSOR=m68k 'must be auto, zen3, zen4, intel or generic'
refused SLUICE_STATS=2 'must be 0 or 1'
refused SLUICE_CHANNELS=ucz 'cannot load the channel "ucz"'
refused SLUICE_CHANNELS=../ucx 'no name of a channel'
refused SLUICE_CHANNELS=, 'no name of a channel'
refused SLUICE_BLOCKS="$(printf '%5000s' x)" 'longer than 4095'

expect 0 'SLUICE_EAGER_LIMT is unknown; did you mean SLUICE_EAGER_LIMIT' \
    env SLUICE_EAGER_LIMT=1 "$info"
expect 0 'SLUICE_NOTHING_LIKE_IT is unknown; sluice-info' env SLUICE_NOTHING_LIKE_IT=1 "$info"
expect 0 'Cores: +[1-9]' env SLUICE_CC=cc SLUICE_CXX=c++ SLUICE_FC=gfortran "$info"
! grep warning output || fail "the wrappers' variables are known"
expect 2 'unexpected argument "--all"' "$info" --all
