/* Exchanges of one short piece, without a plan.
 *
 * A member never reads its own header, since a reader may have taken that line out of its cache. */
#include "mpi/coll/shortcut.h"

#include <sched.h>

#include "include/mpid.h"
#include "mpi/coll/explain.h"
#include "mpi/coll/operands.h"

/* One call. */
typedef struct Shortcut {
    Arena *arena;
    Stamp stamp;
    int awaited; /* the member whose header is next to be seen */
} Shortcut;

/* Counts the call. The caller takes the turn. */
static inline Shortcut begin(MPIR_Comm *comm, MPIR_Coll_call call, int root, size_t bytes)
{
    return (Shortcut){.arena = comm->coll->hierarchy->team.arena,
                      .stamp = stamp_sound(call, comm->collectives[MPIR_BLOCKING]++, root, bytes)};
}

static void explain_shortcut(void *argument)
{
    const Shortcut *shortcut = argument;
    explain_arena(shortcut->arena, stamp_call(shortcut->stamp));
}

static inline Header *header_of(const Arena *arena, int member)
{
    return arena_header(arena, member, arena->turn, 0);
}

/* For a writer whose label is not the one that this member expects. */
MPIR_COLD static int refuse_header(const Arena *arena, int writer, Stamp stamp, size_t length)
{
    const uint64_t label = header_of(arena, writer)->label;
    Verdict verdict = verdict_expecting(stamp);
    verdict_judge_block(&verdict, writer, label_stamp(label), label_length(label), length);
    return verdict.error;
}

/* ---- Data that does not fit in a header ---- */

typedef struct Unplanned {
    Shortcut shortcut; /* first, for explain_shortcut */
    Turn turn;
} Unplanned;

static bool can_advance(void *unplanned)
{
    return turn_can_advance(&((Unplanned *)unplanned)->turn);
}

static int run_exchange(Shortcut shortcut, const Exchange *exchange)
{
    Unplanned unplanned;
    unplanned.shortcut = shortcut;
    unplanned.turn.arena = shortcut.arena;
    unplanned.turn.exchange = exchange;
    turn_take(&unplanned.turn);
    Verdict verdict = verdict_expecting(shortcut.stamp);
    while (!turn_advance(&unplanned.turn, &verdict))
        TRY(MPID_Wait_for(can_advance, explain_shortcut, &unplanned, shortcut.arena->comm));
    return verdict.error;
}

/* ---- Turns in which all wait for all ---- */

static bool all_have_posted(void *argument)
{
    Shortcut *shortcut = argument;
    Arena *arena = shortcut->arena;
    for (; shortcut->awaited < arena->size; shortcut->awaited++)
        if (shortcut->awaited != arena->rank && !arena_has_posted(arena, shortcut->awaited, 0))
            return arena_has_lost_member(arena);
    return true;
}

/* Whether all members on this one's CPU have posted. `cpu` is a hint, and orders nothing. */
static bool is_last_on_cpu(Arena *arena)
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

/* Posts this member's header, and waits for everybody's. Posting wakes nobody, because no sleeper
 * can go on before the last member has posted, and that one goes straight on to end_for_all. */
static inline int post_and_await_all(Shortcut *shortcut, size_t length)
{
    Arena *arena = shortcut->arena;
    arena_post(arena, arena_take_turn(arena), 0, label_of(shortcut->stamp, length));
    /* The device would yield at once, although the others on this CPU are only waiting too. */
    if (arena->is_crowded && is_last_on_cpu(arena))
        MPID_Spin_until(all_have_posted, shortcut);
    TRY(MPID_Wait_for(all_have_posted, explain_shortcut, shortcut, arena->comm));
    return UNLIKELY(arena->death) ? arena_fail_turn(arena) : MPI_SUCCESS;
}

static inline int check_labels(const Shortcut *shortcut, size_t length)
{
    Arena *arena = shortcut->arena;
    const uint64_t label = label_of(shortcut->stamp, length);
    for (int member = 0; member < arena->size; member++)
        if (member != arena->rank && UNLIKELY(header_of(arena, member)->label != label))
            return refuse_header(arena, member, shortcut->stamp, length);
    return MPI_SUCCESS;
}

static inline int end_for_all(Arena *arena, int error)
{
    arena->counts.lines_read += (uint64_t)arena->size - 1;
    arena_end_turn(arena, error == MPI_SUCCESS, true);
    if (arena->is_crowded) {
        arena_wake_those_behind(arena);
        arena_wake_writers(arena);
    } else {
        arena_wake_all(arena);
    }
    return error;
}

int shortcut_barrier(MPIR_Comm *comm, MPIR_Coll_call call)
{
    Shortcut shortcut = begin(comm, call, 0, 0);
    TRY(post_and_await_all(&shortcut, 0));
    return end_for_all(shortcut.arena, check_labels(&shortcut, 0));
}

static inline void reduce_headers(Arena *arena, const Reduction *reduction, MPID_Data own)
{
    for (int member = 0; member < arena->size; member++)
        arena->members[member].cell = header_of(arena, member)->bytes;
    const Operands operands = {arena, own, 0, reduction->count, reduction->op, reduction->type};
    const MPID_Data out = MPID_Data_host(reduction->out, own.bytes);
    operands_reduce(&operands, &out);
}

OUT_OF_LINE static int allreduce_by_exchange(Shortcut shortcut, const Reduction *reduction)
{
    const Exchange exchange = exchange_reducing(reduction);
    return run_exchange(shortcut, &exchange);
}

__attribute__((flatten)) int shortcut_allreduce(MPIR_Comm *comm, MPIR_Coll_call call,
                                                const Reduction *reduction)
{
    const MPID_Data in = MPID_Data_host(reduction->in, reduction_bytes(reduction));
    Shortcut shortcut = begin(comm, call, 0, in.bytes);
    if (in.bytes > INLINE_BYTES)
        return allreduce_by_exchange(shortcut, reduction);
    Arena *arena = shortcut.arena;
    alignas(max_align_t) char own[INLINE_BYTES];
    MPID_Pack(&in, 0, own, in.bytes);
    MPID_Pack(&in, 0, header_of(arena, arena->rank)->bytes, in.bytes);
    TRY(post_and_await_all(&shortcut, in.bytes));
    const int error = check_labels(&shortcut, in.bytes);
    if (error == MPI_SUCCESS)
        reduce_headers(arena, reduction, MPID_Data_host(own, in.bytes));
    return end_for_all(arena, error);
}

/* ---- Broadcasts ---- */

static bool root_has_posted(void *argument)
{
    const Shortcut *shortcut = argument;
    return arena_has_posted(shortcut->arena, shortcut->awaited, 0) ||
           arena_has_lost_member(shortcut->arena);
}

static int take_from_root(const Shortcut *shortcut, const MPID_Data *data, int root)
{
    const Header *header = header_of(shortcut->arena, root);
    shortcut->arena->counts.lines_read++;
    if (UNLIKELY(header->label != label_of(shortcut->stamp, data->bytes)))
        return refuse_header(shortcut->arena, root, shortcut->stamp, data->bytes);
    MPID_Unpack(data, 0, header->bytes, data->bytes);
    return MPI_SUCCESS;
}

OUT_OF_LINE static int bcast_by_exchange(Shortcut shortcut, MPID_Data data, int root)
{
    const Exchange exchange = exchange_broadcasting(data, root, shortcut.arena->rank);
    return run_exchange(shortcut, &exchange);
}

int shortcut_bcast(MPIR_Comm *comm, MPIR_Coll_call call, MPID_Data data, int root)
{
    Shortcut shortcut = begin(comm, call, root, data.bytes);
    if (data.bytes > INLINE_BYTES)
        return bcast_by_exchange(shortcut, data, root);
    Arena *arena = shortcut.arena;
    const bool is_root = arena->rank == root;
    int error = MPI_SUCCESS;
    if (is_root)
        MPID_Pack(&data, 0, header_of(arena, root)->bytes, data.bytes);
    arena_post(arena, arena_take_turn(arena), 0,
               label_of(shortcut.stamp, is_root ? data.bytes : 0));
    if (!is_root) {
        shortcut.awaited = root;
        TRY(MPID_Wait_for(root_has_posted, explain_shortcut, &shortcut, arena->comm));
        if (UNLIKELY(arena->death))
            return arena_fail_turn(arena);
        error = take_from_root(&shortcut, &data, root);
    }
    arena_end_turn(arena, !is_root && arena->size == 2 && error == MPI_SUCCESS, true);
    if (arena->is_crowded && !is_root)
        arena_wake_writers(arena);
    else
        arena_wake_all(arena);
    return error;
}
