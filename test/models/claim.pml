/* The claim word. Each part of a message is copied once, by one side, and neither program has its
 * buffer back before the other side is finished with it. The word itself orders nothing.
 *
 * Mirrors src/mpid/protocol/claim.h and src/mpid/protocol/direct.c. A packet is one store and one
 * load, as in src/mpid/channels/shm/send.c and src/mpid/channels/shm/poll.c. */
#define PARTS 3

#define DEPTH 8
#define WORD 0
#define CTS 1
#define PUSHED 2 /* parts that PUSHED and DATA packets have told of */
#define PULLED 3
#define ATOMICS 4
#define SOURCE(part) (ATOMICS + (part))
#define TARGET(part) (ATOMICS + PARTS + (part))
#define PLAINS (2 * PARTS)
#include "memory.inc"

#define ENDS(front, back) ((back) * 16 + (front))
#define FRONT(ends) ((ends) % 16)
#define BACK(ends) ((ends) / 16)

byte copies[PARTS];

inline copy(part) {
    touch(SOURCE(part));
    touch(TARGET(part));
    copies[part]++
}

/* claim_front and claim_back. Leaves the word as it was before in `ends`. */
inline claim(change) {
    load(WORD, relaxed, ends);
    do
    :: FRONT(ends) == BACK(ends) -> break
    :: else ->
        if
        :: is_atomic -> compare_exchange(WORD, relaxed, old, ends, ends + change)
        :: else -> store(WORD, relaxed, ends + change); old = ends
        fi;
        if
        :: old == ends -> break
        :: else -> ends = old
        fi
    od
}

/* direct_push, until direct_on_pulled finds nothing missing. */
active proctype sender() {
    byte ends, old, pushed, pulled, part;
    bool has_returned, is_atomic;
    start();
    is_atomic = HAS(claim_front, atomic_compare_exchange_weak);
    do
    :: !old -> load(CTS, NEEDED(packet_at, acquire), old)
    :: else -> break
    od;
    do
    :: claim(1);
        if
        :: FRONT(ends) == BACK(ends) -> break
        :: FRONT(ends) != BACK(ends) ->
            copy(FRONT(ends));
            pushed++;
            store(PUSHED, NEEDED(publish, release), pushed)
        :: FRONT(ends) != BACK(ends) && !has_returned -> /* The lane is full. */
            has_returned = true;
            if
            :: HAS(claim_return_front, atomic_fetch_sub_explicit) ->
                update(WORD, relaxed, old, old - 1)
            :: else -> store(WORD, relaxed, ends)
            fi
        fi
    od;
    do
    :: pushed + pulled < PARTS -> load(PULLED, NEEDED(packet_at, acquire), pulled)
    :: else -> break
    od;
    for (part : 0 .. PARTS - 1) { touch(SOURCE(part)); assert(copies[part] == 1) }
}

/* direct_divide, and direct_pull until receive_count finds nothing missing. */
active proctype receiver() {
    byte ends, old, pushed, pulled, part;
    bool is_atomic;
    start();
    is_atomic = HAS(claim_back, atomic_compare_exchange_weak);
    for (part : 0 .. PARTS - 1) { touch(TARGET(part)) }
    store(WORD, relaxed, ENDS(0, PARTS)); /* claim_open */
    store(CTS, NEEDED(publish, release), true);
    do
    :: claim(-16);
        if
        :: FRONT(ends) == BACK(ends) -> break
        :: else ->
            copy(BACK(ends) - 1);
            pulled++;
            store(PULLED, NEEDED(publish, release), pulled)
        fi
    od;
    do
    :: pushed + pulled < PARTS -> load(PUSHED, NEEDED(packet_at, acquire), pushed)
    :: else -> break
    od;
    for (part : 0 .. PARTS - 1) { touch(TARGET(part)); assert(copies[part] == 1) }
}
