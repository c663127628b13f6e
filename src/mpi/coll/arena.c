/* Makes, maps and frees arenas. */
#include "mpi/coll/arena.h"

#include <sched.h>
#include <stdlib.h>

#include "util/list.h"

enum { FEW_MEMBERS = 4, PIECES_A_RING = 8, PAGE_BYTES = 4 * KIB };

/* MPID_Lock guards these. */
static MPID_Link arenas = LIST_EMPTY_AT(arenas);
static Arena_counts counts_of_left;
static int counted;
static int retired; /* arenas that this process has made and left, but that others may still read */
static bool world_has_ended;

static size_t claims_start(const Arena *arena)
{
    return (size_t)arena->size * sizeof(Progress);
}

/* Processors fetch lines in pairs, so the two counts that all members write have a pair to
 * themselves. */
static size_t headers_start(const Arena *arena)
{
    return claims_start(arena) + 2 * (size_t)CACHE_LINE;
}

static size_t shared_bytes(const Arena *arena)
{
    return arena->swap_start + (size_t)arena->size * SWAP_BUFFERS * arena->swap_bytes;
}

/* Where the L3 cache is fast, a line is several times cheaper to write once it has left its
 * reader's L2 cache. Many members push each other's lines out of it; a few need larger buffers. */
static void lay_out(Arena *arena)
{
    const size_t members = (size_t)arena->size;
    size_t piece_bytes = PIECE_BYTES;
    while (piece_bytes < members * LEAST_CELL_BYTES)
        piece_bytes *= 2;
    arena->has_large_buffers = members <= FEW_MEMBERS && MPID_Has_fast_l3();
    const size_t ring_bytes = PIECES_A_RING * piece_bytes << arena->has_large_buffers;
    /* Copies are faster if the two addresses lie far apart in their pages. */
    const size_t rings_start =
        size_round_up(headers_start(arena) + members * ARENA_DEPTH * sizeof(Header), PAGE_BYTES) +
        PAGE_BYTES / 2;
    ring_init(&arena->own_ring, rings_start + (size_t)arena->rank * ring_bytes, ring_bytes,
              MPIR_Process.crowded);
    ring_init(&arena->common_ring, rings_start + members * ring_bytes, ring_bytes,
              MPIR_Process.crowded);
    arena->swap_start = arena->common_ring.start + ring_bytes;
    arena->swap_bytes = arena->has_large_buffers ? ring_bytes / SWAP_BUFFERS : piece_bytes;
}

static Arena *new_view(const Team *team)
{
    Arena *arena = calloc(1, sizeof *arena + (size_t)team->size * sizeof(Member));
    if (!arena)
        return NULL;
    arena->comm = &team->comm->device;
    arena->team = team;
    arena->is_of_world_model = !team->comm->group->session;
    list_init(&arena->unfinished);
    list_init(&arena->unposted);
    arena->size = team->size;
    arena->rank = team->rank;
    for (int member = 0; member < team->size; member++)
        arena->members[member].peer = arena->comm->peers[team_rank_in_comm(team, member)];
    arena->members[team->rank].handoff.has_several_readers = team->size > 2;
    lay_out(arena);
    return arena;
}

static void free_view(Arena *arena)
{
    counted -= arena->is_counted;
    free(arena);
}

static Arena *attach(Arena *arena, void *memory)
{
    list_append(&arenas, &arena->link);
    arena->counts.widest = (uint64_t)arena->size;
    arena->memory = memory;
    arena->progress = memory;
    arena->claims = offset_by(memory, (MPI_Aint)claims_start(arena));
    arena->calls_kept = offset_by(arena->claims, CACHE_LINE);
    arena->headers = offset_by(memory, (MPI_Aint)headers_start(arena));
    return arena;
}

Arena *arena_make(const Team *team)
{
    Arena *arena = new_view(team);
    void *memory;
    if (arena && MPID_Shared_alloc(shared_bytes(arena), &memory, &arena->key) == MPID_SUCCESS)
        return attach(arena, memory);
    free(arena);
    return NULL;
}

Arena *arena_join(const Team *team, uint64_t key)
{
    Arena *arena = new_view(team);
    void *memory;
    if (arena && MPID_Shared_map(key, shared_bytes(arena), &memory) == MPID_SUCCESS)
        return attach(arena, memory);
    free(arena);
    return NULL;
}

void arena_count(Arena *arena)
{
    arena->is_counted = true;
    counted++;
}

int arenas_counted(void)
{
    return counted;
}

static void add_counts(Arena_counts *sum, const Arena *arena)
{
    sum->turns += arena->counts.turns;
    sum->lines_read += arena->counts.lines_read;
    sum->widest = size_max(sum->widest, arena->counts.widest);
}

Arena_counts arenas_sum_counts(void)
{
    Arena_counts sum = counts_of_left;
    LIST_FOR_EACH (link, &arenas)
        add_counts(&sum, CONTAINER_OF(link, Arena, link));
    return sum;
}

bool arena_check_progress(Arena *arena, Position position)
{
    Position least = position_of(arena->turn + 1, 0);
    for (int member = 0; member < arena->size; member++) {
        /* Acquire: the member has read a piece before this one writes over it. */
        const Position read =
            atomic_load_explicit(&arena->progress[member].read_up_to, memory_order_acquire);
        if (is_before(read, position))
            return false;
        if (is_before(read, least))
            least = read;
    }
    arena->all_read_up_to = least;
    arena->counts.lines_read += (uint64_t)arena->size - 1;
    return true;
}

/* `cpu` is a hint, and orders nothing. */
bool arena_is_last_on_cpu(Arena *arena)
{
    const int cpu = sched_getcpu();
    if (atomic_load_explicit(&arena->progress[arena->rank].cpu, memory_order_relaxed) != cpu)
        atomic_store_explicit(&arena->progress[arena->rank].cpu, cpu, memory_order_relaxed);
    for (int member = 0; member < arena->size; member++)
        if (member != arena->rank &&
            atomic_load_explicit(&arena->progress[member].cpu, memory_order_relaxed) == cpu &&
            !arena_has_posted(arena, member, 0))
            return false;
    return true;
}

void arena_wake_writers(const Arena *arena)
{
    if (!MPID_Node_has_sleeper())
        return;
    for (int member = 0; member < arena->size; member++)
        if (atomic_load_explicit(&arena->progress[member].lacks_room, memory_order_relaxed))
            arena_wake(arena, member);
}

void arena_wake_those_behind(const Arena *arena)
{
    if (!MPID_Node_has_sleeper())
        return;
    for (int member = 0; member < arena->size; member++)
        if (member != arena->rank && !arena_has_posted(arena, member, 0))
            arena_wake(arena, member);
}

OUT_OF_LINE bool arena_find_death(Arena *arena)
{
    for (int member = 0; member < arena->size && !arena->death; member++)
        arena->death = MPID_Peer_death(arena->members[member].peer);
    return arena->death != MPI_SUCCESS;
}

OUT_OF_LINE int arena_fail_turn(Arena *arena)
{
    if (arena->posting_turn == arena->turn)
        arena->posting_turn++;
    arena->turn++;
    return arena->death;
}

/* A member that has finished its last turn never touches the memory again. After mismatched calls
 * that may be a later turn than the leader's last. */
static bool is_deserted(Arena *arena)
{
    if (world_has_ended && arena->is_of_world_model)
        return true;
    if (!arena_check_progress(arena, position_of(arena->turn, 0)))
        return false;
    for (int member = 0; member < arena->size; member++) {
        const Progress *progress = &arena->progress[member];
        /* Acquires the member's last use of the memory, and its count of turns. */
        const Position read = atomic_load_explicit(&progress->read_up_to, memory_order_acquire);
        const uint32_t turns = atomic_load_explicit(&progress->turns_taken, memory_order_relaxed);
        /* Acquires its use of `calls_kept`, in a call that may have taken no turn. */
        const bool has_settled =
            atomic_load_explicit(&progress->call_settled, memory_order_acquire) >=
            atomic_load_explicit(&arena->progress[LEADER].call_settled, memory_order_relaxed);
        if (is_before(read, position_of(turns, 0)) || !has_settled)
            return false;
    }
    return true;
}

static void free_arena(Arena *arena)
{
    MPID_Shared_free(arena->memory, shared_bytes(arena), arena->key);
    free_view(arena);
}

static void unmap_arena(Arena *arena)
{
    MPID_Shared_unmap(arena->memory, shared_bytes(arena));
    free_view(arena);
}

/* After a death nobody can tell when all are done, so the memory lasts as the job does. */
static bool poll_retired(MPID_Hook *hook)
{
    Arena *arena = CONTAINER_OF(hook, Arena, hook);
    const bool is_unused = is_deserted(arena);
    if (!is_unused && !arena_has_lost_member(arena))
        return false;
    MPID_Hook_remove(hook);
    retired--;
    if (is_unused)
        free_arena(arena);
    else
        unmap_arena(arena);
    return true;
}

void arena_leave(Arena *arena)
{
    if (!arena)
        return;
    add_counts(&counts_of_left, arena);
    list_remove(&arena->link);
    if (!list_is_empty(&arena->unfinished)) {
        /* MPI_Finalize has come before the end of a collective, whose request still points here. */
        MPID_Hook_remove(&arena->hook);
    } else if (arena->rank != LEADER || arena->death) {
        unmap_arena(arena);
    } else if (is_deserted(arena)) {
        free_arena(arena);
    } else {
        retired++;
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
    return retired == 0;
}

int arena_wait_for_retired(void)
{
    return MPID_Wait_until(none_is_retired, NULL, NULL);
}
