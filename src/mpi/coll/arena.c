/* Makes, maps and frees arenas. */
#include "mpi/coll/arena.h"

#include <stdlib.h>

#include "util/list.h"

enum { FEW_MEMBERS = 4, FEW_TRAYS = 2, PAGE_BYTES = 4 * KIB };

static int arena_count;   /* that this process has, the retired ones too */
static int retired_count; /* that it has made and left, but that others may still read */
static bool world_has_ended;

static size_t boards_bytes(const Arena *arena)
{
    return size_round_up((size_t)arena->size * sizeof(Board), PAGE_BYTES);
}

static size_t slots_bytes(const Arena *arena)
{
    return (size_t)(arena->size + 1) * ARENA_DEPTH * arena->slot_bytes;
}

static size_t shared_bytes(const Arena *arena)
{
    return boards_bytes(arena) + slots_bytes(arena) +
           (size_t)arena->size * arena->tray_count * arena->slot_bytes;
}

static Arena *new_view(const Team *team, int limit)
{
    const size_t members = (size_t)team->size;
    Arena *arena = arena_count < limit ? calloc(1, sizeof *arena + members * sizeof(Fellow)) : NULL;
    if (!arena)
        return NULL;
    arena_count++;
    arena->comm = &team->comm->device;
    arena->team = team;
    arena->is_of_world_model = !team->comm->group->session;
    list_init(&arena->queue);
    arena->size = team->size;
    arena->rank = team->rank;
    arena->fellows[team->rank].way.has_several_readers = members > 2;
    const bool spreads = members <= FEW_MEMBERS && MPID_Has_fast_l3();
    arena->tray_count = spreads ? ARENA_DEPTH : FEW_TRAYS;
    arena->slot_bytes = size_max((size_t)PIECE_BYTES << spreads, members * LEAST_CELL_BYTES);
    arena->wander_mask = members <= FEW_MEMBERS ? arena->slot_bytes - 1 : 0;
    return arena;
}

static void free_view(Arena *arena)
{
    arena_count--;
    free(arena);
}

static Arena *attach(Arena *arena, void *memory)
{
    arena->boards = memory;
    arena->slots = (char *)memory + boards_bytes(arena);
    arena->trays = arena->slots + slots_bytes(arena);
    return arena;
}

Arena *arena_make(const Team *team, int limit)
{
    Arena *arena = new_view(team, limit);
    if (!arena)
        return NULL;
    void *memory;
    if (MPID_Shared_alloc(shared_bytes(arena), &memory, &arena->key) == MPID_SUCCESS)
        return attach(arena, memory);
    free_view(arena);
    return NULL;
}

Arena *arena_join(const Team *team, int limit, uint64_t key)
{
    Arena *arena = new_view(team, limit);
    if (!arena)
        return NULL;
    void *memory;
    if (MPID_Shared_map(key, shared_bytes(arena), &memory) == MPID_SUCCESS)
        return attach(arena, memory);
    free_view(arena);
    return NULL;
}

bool arena_all_have_read(Arena *arena, Position position)
{
    Position least = position_of(arena->turn + 1, 0);
    for (int member = 0; member < arena->size; member++) {
        /* Acquire: the member has read a piece before this one writes over it. */
        const Position read =
            atomic_load_explicit(&arena->boards[member].read_up_to, memory_order_acquire);
        if (is_before(read, position))
            return false;
        if (is_before(read, least))
            least = read;
    }
    arena->all_read_up_to = least;
    return true;
}

OUT_OF_LINE bool arena_find_death(Arena *arena)
{
    for (int member = 0; member < arena->size && !arena->death; member++)
        arena->death = MPID_Peer_death(arena->comm->peers[team_rank_in_comm(arena->team, member)]);
    return arena->death != MPI_SUCCESS;
}

OUT_OF_LINE int arena_fail_turn(Arena *arena)
{
    arena->cursor.exchange = NULL;
    arena->cursor.awaited_bytes = 0;
    arena->turn++;
    return arena->death;
}

/* A member that has finished the last turn never touches the memory again. After mismatched calls
 * that may be a later turn than the leader's last. */
static bool is_deserted(Arena *arena)
{
    if (world_has_ended && arena->is_of_world_model)
        return true;
    if (!arena_all_have_read(arena, position_of(arena->turn, 0)))
        return false;
    for (int member = 0; member < arena->size; member++) {
        const Board *board = &arena->boards[member];
        /* Acquires the member's last use of the memory, and its count of turns. */
        const Position read = atomic_load_explicit(&board->read_up_to, memory_order_acquire);
        const uint32_t turns = atomic_load_explicit(&board->turns_taken, memory_order_relaxed);
        if (is_before(read, position_of(turns, 0)))
            return false;
    }
    return true;
}

static void free_arena(Arena *arena)
{
    MPID_Shared_free(arena->boards, shared_bytes(arena), arena->key);
    free_view(arena);
}

static bool poll_retired(MPID_Hook *hook)
{
    Arena *arena = CONTAINER_OF(hook, Arena, hook);
    if (!is_deserted(arena))
        return false;
    MPID_Hook_remove(hook);
    retired_count--;
    free_arena(arena);
    return true;
}

void arena_leave(Arena *arena)
{
    if (!arena)
        return;
    if (!list_is_empty(&arena->queue)) {
        /* MPI_Finalize has come before the end of a collective, whose request still points here. */
        MPID_Hook_remove(&arena->hook);
    } else if (arena->rank != LEADER || arena->death) {
        /* After a death nobody can tell when all are done, so the memory lasts as the job does. */
        MPID_Shared_unmap(arena->boards, shared_bytes(arena));
        free_view(arena);
    } else if (is_deserted(arena)) {
        free_arena(arena);
    } else {
        retired_count++;
        arena->hook.run = poll_retired;
        MPID_Hook_add(&arena->hook);
    }
}

void arena_end_world(void)
{
    world_has_ended = true;
}

static bool none_is_retired(void *unused)
{
    (void)unused;
    return retired_count == 0;
}

int arena_wait_for_retired(void)
{
    return MPID_Wait_until(none_is_retired, NULL, NULL);
}
