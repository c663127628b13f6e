/* A spill, from its marker on. Whichever side wins the last stamp, packets arrive once and in order,
 * and the sender reuses the area and the ring only when the receiver has left them.
 *
 * Mirrors src/mpid/channels/shm/spill.c. */
#define PACKETS 3

#define DEPTH 3
#define STAMP(packet) (packet)
#define ATOMICS PACKETS
#define BODY(packet) (ATOMICS + (packet))
#define RING (ATOMICS + PACKETS)
#define PLAINS (PACKETS + 1)
#include "memory.inc"

#define OPEN 0
#define CLOSED 255

byte delivered;

/* shm_send_or_spill. Packet 0 is there already. */
active proctype sender() {
    byte last, stamp, packet;
    start();
    do
    :: load(STAMP(last), NEEDED(spill_has_closed, acquire), stamp);
        if
        :: stamp == CLOSED -> break
        :: stamp != CLOSED && last + 1 < PACKETS ->
            touch(BODY(last + 1));
            compare_exchange(STAMP(last), NEEDED(chain, seq_cst), stamp, OPEN, last + 1);
            last = (stamp == OPEN -> last + 1 : last)
        :: else
        fi
    od;
    assert(delivered == last + 1);
    touch(RING);
    for (packet : 0 .. last) { touch(BODY(packet)) }
}

/* spill_take */
active proctype receiver() {
    byte packet, next;
    start();
    do
    :: touch(BODY(packet));
        assert(packet == delivered);
        delivered++;
        load(STAMP(packet), NEEDED(spill_take, acquire), next);
        if
        :: next == OPEN ->
            touch(RING);
            compare_exchange(STAMP(packet), NEEDED(try_to_close, seq_cst), next, OPEN, CLOSED)
        :: else
        fi;
        if
        :: next == OPEN -> break
        :: else -> packet = next
        fi
    od
}
