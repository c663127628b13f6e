/* An arena's turns, for two members and any three blocking allgathers and broadcasts, of which the
 * second has one piece or three. A reader finds the piece that it expects, and no header, swap buffer
 * or part of the common ring is written again before it has been read.
 *
 * Mirrors src/mpi/coll/arena.h, src/mpi/coll/arena.c and src/mpi/coll/room.h. */
#define TURNS 3
#define HEADERS 3
#define SECTORS 2

#define DEPTH 7
#define END(member, index) ((member) * HEADERS + (index))
#define READ_UP_TO(member) (2 * HEADERS + (member))
#define ATOMICS (2 * HEADERS + 2)
#define HEADER(member, index) (ATOMICS + END(member, index))
#define SWAP(member, buffer) (HEADER(2, 0) + (member) * 2 + (buffer))
#define SECTOR(number) (SWAP(2, 0) + (number))
#define PLAINS (2 * HEADERS + 4 + SECTORS)
#include "memory.inc"

#define POSITION(turn, piece) ((turn) * 5 + (piece))
#define ALL_PIECES 4
#define HEADER_INDEX(piece) ((turn + (piece)) % HEADERS)
#define OTHER (1 - _pid)
#define EVERYBODY 2
#define WRITES(member) (from == EVERYBODY || from == (member))

byte writers[TURNS], pieces[TURNS]; /* the first member to come chooses each turn's collective */
byte cells[2 * HEADERS];            /* in the headers */
byte contents[LOCATIONS];

/* With arena_check_progress. Clears `has` unless all have read up to there. */
inline arena_is_read_up_to(position) {
    if
    :: has && all_read_up_to < position ->
        load(READ_UP_TO(OTHER), NEEDED(arena_check_progress, acquire), seen);
        d_step {
            seen = (LATEST(READ_UP_TO(_pid)) < seen -> LATEST(READ_UP_TO(_pid)) : seen);
            has = seen >= position;
            all_read_up_to = (has -> seen : all_read_up_to);
            seen = 0
        }
    :: else
    fi
}

inline has_room() {
    if
    :: HAS(has_room, arena_header_is_free) ->
        arena_is_read_up_to(header_free_from[HEADER_INDEX(posted)])
    :: else
    fi;
    if
    :: from == EVERYBODY && !(posted == 0 && was_in_step) && HAS(has_room, arena_has_swap_room) ->
        arena_is_read_up_to(POSITION(turn, posted - (posted > 0)))
    :: from == _pid && HAS(has_room, arena_ring_has_room) ->
        arena_is_read_up_to(sector_free_from[next_sector])
    :: else
    fi
}

inline ring_record(sector, piece) {
    sector_free_from[sector] = POSITION(turn, piece + 1);
    next_sector = (sector + 1) % SECTORS
}

/* With take_room, swap_cells and arena_post. */
inline post_piece() {
    atomic {
        if
        :: from == EVERYBODY -> cell = SWAP((_pid + (turn + posted) / 2) % 2, (turn + posted) % 2)
        :: from == _pid -> cell = SECTOR(next_sector); ring_record(next_sector, posted)
        :: else
        fi;
        if
        :: WRITES(_pid) -> touch(cell); contents[cell] = POSITION(turn, posted)
        :: else
        fi;
        touch(HEADER(_pid, HEADER_INDEX(posted)));
        cells[END(_pid, HEADER_INDEX(posted))] = cell;
        cell = 0;
        store(END(_pid, HEADER_INDEX(posted)), NEEDED(arena_post, release),
              POSITION(turn, posted + 1));
        header_free_from[HEADER_INDEX(posted)] = POSITION(turn, posted + 1);
        posted++
    }
}

inline arena_publish_read(count) {
    store(READ_UP_TO(_pid), NEEDED(arena_publish_read, release), POSITION(turn, count))
}

inline read_piece() {
    atomic {
        touch(HEADER(OTHER, HEADER_INDEX(read)));
        cell = cells[END(OTHER, HEADER_INDEX(read))];
        touch(cell);
        assert(contents[cell] == POSITION(turn, read));
        if
        :: from == OTHER -> ring_record(cell - SECTOR(0), read) /* follow_ring */
        :: else
        fi;
        cell = 0;
        read++
    }
    if
    :: read < to_read -> arena_publish_read(read)
    :: read == to_read && posted < to_post -> arena_publish_read(ALL_PIECES)
    :: else
    fi
}

/* With make_current. */
inline begin_turn() {
    atomic {
        if
        :: pieces[turn] == 0 ->
            if
            :: writers[turn] = EVERYBODY
            :: writers[turn] = 0
            :: turn > 0 -> writers[turn] = 1 /* In the first turn, that is only the mirror image. */
            fi;
            if
            :: pieces[turn] = 1
            :: turn == 1 -> pieces[turn] = 3
            fi
        :: else
        fi;
        from = writers[turn];
        to_post = (WRITES(_pid) -> pieces[turn] : 1);
        to_read = (WRITES(OTHER) -> pieces[turn] : 0);
        posted = 0; read = 0
    }
    if
    :: to_read == 0 && to_post > 1 -> arena_publish_read(ALL_PIECES)
    :: else
    fi
}

inline arena_end_turn() {
    d_step {
        was_in_step = to_post == 1 && to_read == 1;
        if
        :: to_read > 0 && all_read_up_to < POSITION(turn, 0) -> all_read_up_to = POSITION(turn, 0)
        :: else
        fi;
        turn++
    }
    arena_publish_read(0)
}

/* Each half only loads and then stores, so making it one step hides no run: a load that comes later
 * may still give the old value. */
inline move_pieces() {
    atomic {
        has = posted < to_post;
        has_room();
        if
        :: has -> has = false; post_piece()
        :: else
        fi
    }
    atomic {
        if
        :: read < to_read && (posted > read || posted == to_post) ->
            load(END(OTHER, HEADER_INDEX(read)), NEEDED(arena_has_posted, acquire), seen)
        :: else
        fi;
        if
        :: seen == POSITION(turn, read + 1) -> read_piece()
        :: else
        fi;
        seen = 0
    }
}

active [2] proctype member() {
    byte turn, from, posted, to_post, read, to_read, seen, cell;
    byte all_read_up_to, header_free_from[HEADERS], sector_free_from[SECTORS], next_sector;
    bool was_in_step, has;
    start();
    do
    :: turn < TURNS ->
        begin_turn();
        do
        :: posted < to_post || read < to_read -> move_pieces()
        :: else -> break
        od;
        arena_end_turn()
    :: else -> break
    od
}
