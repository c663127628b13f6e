#!/bin/bash
# A packet with a wrong id, offset, length, way, claim or kind fails its link; a late one is dropped.
# A source outside the communicator fails the receive.
# test:
. "$SOURCE/test/support/check.sh"

# Modules are found beside the library, so a copy of that keeps the installation as it is.
mkdir -p lib/sluice
cp "$PREFIX/lib/libmpi.so.12" lib
cc -std=c11 -D_GNU_SOURCE -shared -fPIC -I"$SOURCE/src" -I"$SOURCE/test" \
    "$SOURCE/test/device/faulty_channel.c" -o lib/sluice/faulty.so
compile device/bad_packets.c bad_packets

export LD_LIBRARY_PATH=$PWD/lib SLUICE_CHANNELS=faulty SLUICE_NETWORK_EAGER_LIMIT=32k

expect 0 '' env TEST_FAULT=late "$MPIEXEC" -n 2 ./bad_packets 100000

# try FAULT BYTES RANK WORDS
try() {
    rm -f checked
    expect 42 '' env TEST_FAULT="$1" "$MPIEXEC" -n 2 ./bad_packets "${@:2}"
}
try eager_length_tiny 20000 1 'do not add up'
try eager_length_short 20000 1 'past the end'
try eager_length_huge 20000 1 'too long'
try eager_source 20000 1 'rank 2, in a group of 2'
try rts_source 100000 1 'in a group of 2'
TEST_PROBE=1 try rts_source_negative 100000 1 'is no rank'
TEST_PROBE=1 try rts_tag_wild 100000 1 'is a wildcard'
try rts_prefix 100000 1 'do not add up'
for fault in rts_way_mapped rts_way_rdma rts_way_unknown rts_claim rts_id; do
    try $fault 100000 1 'makes no sense'
done
try cts_id 100000 0 'not its partner'
try cts_slot 100000 0 'not its partner'
try cts_length 100000 0 'asks for more'
try cts_divides 100000 0 'asks for more'
try data_id 100000 1 'not its partner'
try data_offset 100000 1 'outside the receive buffer'
try data_offset_negative 100000 1 'outside the receive buffer'
try rts_as_unknown 100000 1 'unknown kind'
try rts_as_more 100000 1 'past the end'
try data_as_pushed 100000 1 'cannot have made'
try cts_as_pulled 100000 0 'cannot have claimed'
try cts_as_resend 100000 0 'cannot have claimed'
try cts_as_cancelled 100000 0 'not cancelled'
try cts_as_fin 100000 0 'cannot have read'
try fin_claim 100000 0 'not lent'
