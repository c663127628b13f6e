/* Exchanges of one short piece, without a plan.
 *
 * A member never reads its own note, since a reader may have taken that line out of its cache. */
#include "mpi/coll/shortcut.h"

#include <sched.h>

#include "include/mpid.h"
#include "machine/copy.h"
#include "mpi/coll/explain.h"
#include "mpi/coll/tree.h"

static bool all_have_posted(void *argument)
{
    Arena *arena = argument;
    for (; arena->cursor.arrived < arena->size; arena->cursor.arrived++)
        if (arena->cursor.arrived != arena->rank &&
            !arena_has_posted(arena, arena->cursor.arrived, 0))
            return arena_has_lost_member(arena);
    return true;
}

/* Whether all members that share this one's CPU have posted. `cpu` is a hint, and orders nothing.
 */
static bool is_last_on_cpu(Arena *arena)
{
    const int cpu = sched_getcpu();
    if (atomic_load_explicit(&arena->boards[arena->rank].cpu, memory_order_relaxed) != cpu)
        atomic_store_explicit(&arena->boards[arena->rank].cpu, cpu, memory_order_relaxed);
    for (int member = 0; member < arena->size; member++)
        if (member != arena->rank &&
            atomic_load_explicit(&arena->boards[member].cpu, memory_order_relaxed) == cpu &&
            !arena_has_posted(arena, member, 0))
            return false;
    return true;
}

/* Counts the call, takes its turn, and returns its stamp. */
static inline Stamp begin(MPIR_Comm *comm, MPIR_Coll_call call, int root, size_t bytes)
{
    arena_take_turns(comm->coll->arena, 1);
    return stamp_sound(call, comm->collectives[MPIR_BLOCKING]++, root, bytes);
}

/* For a writer whose note has not the head that this member expects. */
MPIR_COLD static int refuse_note(Arena *arena, int writer, Stamp stamp, size_t length)
{
    const Note *note = arena_note(arena, writer, 0);
    Verdict verdict = verdict_expecting(stamp);
    verdict_note_block(&verdict, writer, note_stamp(note), note_length(note), length);
    arena_yield_common(arena);
    return verdict.error;
}

static inline int check_notes(Arena *arena, Stamp stamp, size_t length)
{
    const uint64_t head = note_head(stamp, length);
    for (int member = 0; member < arena->size; member++)
        if (member != arena->rank && UNLIKELY(arena_note(arena, member, 0)->head != head))
            return refuse_note(arena, member, stamp, length);
    return MPI_SUCCESS;
}

/* Posts this member's note, and waits for everybody's. That wakes nobody: no
 * sleeper can go on before the last has posted, and that one goes straight on to part. */
static inline int meet(MPIR_Comm *comm, Arena *arena, uint64_t head)
{
    arena_post(arena, 0, head);
    arena->cursor.arrived = 0;
    /* The device would give the CPU away at once, and only to members that are waiting too. */
    if (arena->is_crowded && is_last_on_cpu(arena))
        MPID_Spin_until(all_have_posted, arena);
    TRY(MPID_Wait_for(all_have_posted, explain_arena, arena, &comm->device));
    return UNLIKELY(arena->death) ? arena_fail_turn(arena) : MPI_SUCCESS;
}

/* One that has posted in the new turn needs nothing of the last until it has used all notes. */
static bool has_gone_on(const Arena *arena, int member)
{
    const Note *last = arena_note(arena, member, ARENA_DEPTH - 2);
    /* A hint, which orders nothing: a sleeper also wakes by itself. */
    return arena_has_posted(arena, member, 0) &&
           is_before(atomic_load_explicit(&last->end, memory_order_relaxed),
                     position_of(arena->turn, 0));
}

/* Members that share CPUs part one by one, and each would wake all that went before it in vain. */
OUT_OF_LINE static void wake_those_behind(const MPIR_Comm *comm, const Arena *arena)
{
    for (int member = 0; member < arena->size; member++)
        if (member != arena->rank && !has_gone_on(arena, member))
            MPID_Wake(&comm->device, member);
}

static inline void part(const MPIR_Comm *comm, Arena *arena, bool had_one_piece)
{
    arena_end_turn(arena, true, had_one_piece);
    if (arena->is_crowded)
        wake_those_behind(comm, arena);
    else
        MPID_Wake(&comm->device, MPID_ANY_SOURCE);
}

int shortcut_barrier(MPIR_Comm *comm, MPIR_Coll_call call)
{
    Arena *arena = comm->coll->arena;
    const Stamp stamp = begin(comm, call, 0, 0);
    TRY(meet(comm, arena, note_head(stamp, 0)));
    const int error = check_notes(arena, stamp, 0);
    part(comm, arena, error == MPI_SUCCESS);
    return error;
}

static char *cell_of_root(const Arena *arena, int root, size_t length)
{
    return length <= NOTE_BYTES ? arena_note(arena, root, 0)->bytes
                                : arena_slot(arena, arena->size, 0, length);
}

/* Here the cursor names the one member that is awaited. */
static bool root_has_posted(void *argument)
{
    Arena *arena = argument;
    cursor_fetch_awaited(&arena->cursor);
    return arena_has_posted(arena, arena->cursor.arrived, 0) || arena_has_lost_member(arena);
}

static int await_root(const MPIR_Comm *comm, Arena *arena, int root, size_t length)
{
    arena->cursor.arrived = root;
    if (length > NOTE_BYTES)
        cursor_await(&arena->cursor, cell_of_root(arena, root, length), length);
    const int error = MPID_Wait_for(root_has_posted, explain_arena, arena, &comm->device);
    arena->cursor.awaited_bytes = 0;
    return UNLIKELY(arena->death) ? arena_fail_turn(arena) : error;
}

static int take_from_root(Arena *arena, Stamp stamp, MPID_Data data, int root)
{
    if (UNLIKELY(arena_note(arena, root, 0)->head != note_head(stamp, data.bytes)))
        return refuse_note(arena, root, stamp, data.bytes);
    copy_bytes(data.base, cell_of_root(arena, root, data.bytes), data.bytes);
    return MPI_SUCCESS;
}

int shortcut_bcast(MPIR_Comm *comm, MPIR_Coll_call call, MPID_Data data, int root)
{
    Arena *arena = comm->coll->arena;
    const Stamp stamp = begin(comm, call, root, data.bytes);
    const bool is_root = arena->rank == root;
    int error = MPI_SUCCESS;
    if (is_root)
        handoff_copy(&arena->fellows[root].way, cell_of_root(arena, root, data.bytes), data.base,
                     data.bytes);
    arena_post(arena, 0, note_head(stamp, is_root ? data.bytes : 0));
    if (!is_root) {
        TRY(await_root(comm, arena, root, data.bytes));
        error = take_from_root(arena, stamp, data, root);
    }
    arena_end_turn(arena, !is_root && arena->size == 2, error == MPI_SUCCESS);
    MPID_Wake(&comm->device, MPID_ANY_SOURCE);
    return error;
}

typedef struct Operands {
    const Arena *arena;
    MPIR_Kernel kernel;
    size_t count;
    alignas(max_align_t) char own[NOTE_BYTES];
} Operands;

static const void *operand_of(const Operands *operands, int member)
{
    const Arena *arena = operands->arena;
    return member == arena->rank ? operands->own : arena_note(arena, member, 0)->bytes;
}

/* Reduces the operands of two or more members into `out`, and returns it. */
static const void *reduce_notes(const Operands *operands, Range range, void *out)
{
    const Range lower = lower_half(range), upper = upper_half(range);
    alignas(max_align_t) char spare[NOTE_BYTES];
    const void *left =
        lower.size == 1 ? operand_of(operands, lower.first) : reduce_notes(operands, lower, spare);
    const void *right =
        upper.size == 1 ? operand_of(operands, upper.first) : reduce_notes(operands, upper, out);
    operands->kernel(left, right, out, operands->count);
    return out;
}

static bool can_advance(void *argument)
{
    Arena *arena = argument;
    return exchange_can_advance(arena, arena->turn);
}

OUT_OF_LINE static int allreduce_by_exchange(MPIR_Comm *comm, Stamp stamp,
                                             const Reduction *reduction)
{
    const Exchange exchange = exchange_reducing(reduction);
    Arena *arena = comm->coll->arena;
    const uint32_t turn = arena->turn;
    Verdict verdict = verdict_expecting(stamp);
    while (!exchange_advance(arena, turn, &exchange, &verdict))
        TRY(MPID_Wait_for(can_advance, explain_arena, arena, &comm->device));
    return verdict.error;
}

int shortcut_allreduce(MPIR_Comm *comm, MPIR_Coll_call call, const Reduction *reduction)
{
    Arena *arena = comm->coll->arena;
    const size_t length = reduction_bytes(reduction);
    const Stamp stamp = begin(comm, call, 0, length);
    if (length > NOTE_BYTES)
        return allreduce_by_exchange(comm, stamp, reduction);
    Operands operands;
    operands.arena = arena;
    operands.kernel = MPIR_Op_kernel(reduction->op, reduction->type);
    operands.count = (size_t)reduction->count;
    copy_bytes(operands.own, reduction->in, length);
    copy_bytes(arena_note(arena, arena->rank, 0)->bytes, reduction->in, length);
    TRY(meet(comm, arena, note_head(stamp, length)));
    const int error = check_notes(arena, stamp, length);
    if (error == MPI_SUCCESS)
        reduce_notes(&operands, (Range){0, arena->size}, reduction->out);
    part(comm, arena, error == MPI_SUCCESS);
    return error;
}
