/* A ring and its lane. Every packet arrives once and in order, and neither side touches a line or
 * the lane while it is the other's.
 *
 * Mirrors src/mpid/channels/shm/send.c, src/mpid/channels/shm/poll.c and
 * src/mpid/channels/shm/lane.c. */
#define LINES 3
#define LINES_SENT 5

#define DEPTH 7
#define STAMP(position) ((position) % LINES)
#define LINES_TAKEN LINES
#define LANE_TAKEN (LINES + 1)
#define ATOMICS (LINES + 2)
#define BODY(position) (ATOMICS + (position) % LINES)
#define LANE (ATOMICS + LINES)
#define PLAINS (LINES + 1)
#include "memory.inc"

/* A packet that starts in the last line runs on into a spare one, which has no stamp. */
#define HAS_SECOND_LINE(position, kind) (kind == LONG && (position) % LINES < LINES - 1)
#define LINES_FOR(kind) (kind == LONG -> 2 : 1)

mtype = { SHORT, LONG, IN_LANE };
mtype kinds[LINES];
byte positions[LINES];

inline blank_ahead(wanted) {
    if
    :: send_bound - sent < wanted ->
        load(LINES_TAKEN, NEEDED(blank_ahead, acquire), send_bound);
        send_bound = send_bound + LINES
    :: else
    fi;
    do
    :: blanked < sent + wanted && blanked < send_bound ->
        touch(BODY(blanked));
        if
        :: HAS(blank_ahead, atomic_store_explicit) -> store(STAMP(blanked), relaxed, blanked)
        :: else
        fi;
        blanked++
    :: else -> break
    od
}

inline has_room(lines) {
    do
    :: blanked - sent <= lines -> blank_ahead(lines + 1)
    :: else -> break
    od
}

inline ring_prepare_for_burst() {
    blank_ahead(LINES);
    blanked = sent + 1
}

inline lane_write() {
    do
    :: lane_sent > lane_taken -> load(LANE_TAKEN, NEEDED(lane_bytes_held, acquire), lane_taken)
    :: else -> break
    od;
    touch(LANE);
    lane_sent++
}

/* The data in a second line happens to look like the stamp that the next lap awaits there. */
inline write_body() {
    if
    :: HAS_SECOND_LINE(sent, kind) ->
        touch(BODY(sent + 1));
        store(STAMP(sent + 1), relaxed, sent + 1 + LINES + 1)
    :: else
    fi;
    atomic { touch(BODY(sent)); kinds[sent % LINES] = kind; positions[sent % LINES] = sent }
}

inline publish() {
    store(STAMP(sent), NEEDED(publish, release), sent + 1);
    sent = sent + LINES_FOR(kind)
}

active proctype sender() {
    byte sent, blanked = LINES, send_bound = LINES, lane_sent, lane_taken;
    mtype kind;
    bool has_prepared;
    start();
    do
    :: sent < LINES_SENT && !has_prepared -> ring_prepare_for_burst(); has_prepared = true
    :: sent < LINES_SENT ->
        if
        :: kind = SHORT
        :: kind = LONG
        :: kind = IN_LANE
        fi;
        has_room(LINES_FOR(kind));
        if
        :: kind == IN_LANE -> lane_write()
        :: else
        fi;
        write_body();
        publish()
    :: else -> break
    od
}

inline take_packet() {
    atomic { touch(BODY(position)); assert(positions[position % LINES] == position) }
    kind = kinds[position % LINES];
    if
    :: HAS_SECOND_LINE(position, kind) -> touch(BODY(position + 1))
    :: kind == IN_LANE ->
        touch(LANE);
        lane_received++;
        store(LANE_TAKEN, NEEDED(take_from_lane, release), lane_received)
    :: else
    fi;
    position = position + LINES_FOR(kind)
}

active proctype receiver() {
    byte position, received, lane_received, stamp;
    mtype kind;
    start();
    do
    :: position < LINES_SENT ->
        load(STAMP(position), NEEDED(packet_at, acquire), stamp);
        if
        :: stamp == position + 1 -> take_packet()
        :: stamp != position + 1 && position > received ->
            received = position;
            store(LINES_TAKEN, NEEDED(drain, release), position)
        :: else
        fi
    :: else -> break
    od
}
