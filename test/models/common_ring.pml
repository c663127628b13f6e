/* The claim on an arena's common ring, for two members and three broadcasts of one piece. In each,
 * either member may name either root, so calls may be mismatched. Still no part of the ring has two
 * writers at once, or is written again before it has been read. Each turn has headers of its own
 * here, and a piece in a member's own ring needs no room: arena.pml has those.
 *
 * Mirrors src/mpi/coll/arena.h, src/mpi/coll/arena.c and src/mpi/coll/room.h. */
#define TURNS 3
#define SECTORS 2

#define DEPTH 7
#define CLAIMS 0
#define POSTED(member) (1 + (member)) /* how many headers */
#define READ_UP_TO(member) (3 + (member))
#define ATOMICS 5
#define SECTOR(number) (ATOMICS + (number))
#define PLAINS SECTORS
#include "memory.inc"

#define OTHER (1 - _pid)
#define HEADER(member) ((member) * TURNS + turn)
#define ELSEWHERE SECTORS

byte stamps[2 * TURNS], cells[2 * TURNS]; /* in the headers: the root, and the sector */
byte contents[SECTORS];

inline await(location, order, least) {
    do
    :: load(location, order, seen);
       if
       :: seen >= least -> break
       :: else
       fi
    od;
    seen = 0
}

inline arena_claim_common_ring() {
    if
    :: HAS(arena_claim_common_ring, atomic_compare_exchange_strong_explicit) ->
        compare_exchange(CLAIMS, relaxed, seen, claims_seen, claims_seen + 1)
    :: else ->
        load(CLAIMS, relaxed, seen);
        store(CLAIMS, relaxed, seen + (seen == claims_seen))
    fi;
    has_common = seen == claims_seen;
    claims_seen = claims_seen + has_common;
    seen = 0
}

inline ring_record(sector) {
    free_from[sector] = turn + 1;
    next_sector = (sector + 1) % SECTORS
}

inline write_piece() {
    if
    :: HAS(choose_ring, arena_claim_common_ring) -> arena_claim_common_ring()
    :: else -> has_common = true
    fi;
    if
    :: has_common ->
        await(READ_UP_TO(OTHER), NEEDED(arena_check_progress, acquire), free_from[next_sector]);
        touch(SECTOR(next_sector));
        contents[next_sector] = HEADER(_pid);
        cells[HEADER(_pid)] = next_sector;
        ring_record(next_sector)
    :: else
    fi
}

/* With follow_ring. A reader skips a writer whose stamp is not its own. */
inline read_piece() {
    await(POSTED(OTHER), NEEDED(arena_has_posted, acquire), turn + 1);
    if
    :: stamps[HEADER(OTHER)] == root && cells[HEADER(OTHER)] != ELSEWHERE ->
        touch(SECTOR(cells[HEADER(OTHER)]));
        assert(contents[cells[HEADER(OTHER)]] == HEADER(OTHER));
        claims_seen++;
        ring_record(cells[HEADER(OTHER)])
    :: else
    fi
}

active [2] proctype member() {
    byte turn, root, seen, claims_seen, free_from[SECTORS], next_sector;
    bool has_common;
    start();
    do
    :: turn < TURNS ->
        cells[HEADER(_pid)] = ELSEWHERE;
        if
        :: root = _pid; write_piece()
        :: root = OTHER
        fi;
        stamps[HEADER(_pid)] = root;
        store(POSTED(_pid), NEEDED(arena_post, release), turn + 1);
        if
        :: root == OTHER -> read_piece()
        :: else
        fi;
        turn++;
        store(READ_UP_TO(_pid), NEEDED(arena_publish_read, release), turn)
    :: else -> break
    od
}
