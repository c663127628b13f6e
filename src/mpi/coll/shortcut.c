/* Exchanges of one short piece, without a plan.
 *
 * A member never reads its own header, since a reader may have taken that line out of its cache. */
#include "mpi/coll/shortcut.h"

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
MPIR_COLD static Verdict judge_header(const Arena *arena, int writer, Stamp stamp, size_t length)
{
    const uint64_t label = header_of(arena, writer)->label;
    Verdict verdict;
    verdict_init(&verdict, stamp);
    verdict_judge_block(&verdict, writer, label_stamp(label), label_length(label), length);
    return verdict;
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
    Verdict verdict;
    verdict_init(&verdict, shortcut.stamp);
    while (!turn_advance(&unplanned.turn, &verdict))
        if (!turn_spin(&unplanned.turn))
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

/* Posts this member's header, and waits for everybody's. Posting wakes nobody, because no sleeper
 * can go on before the last member has posted, and that one goes straight on to end_for_all. */
static inline int post_and_await_all(Shortcut *shortcut, size_t length)
{
    Arena *arena = shortcut->arena;
    arena_post(arena, arena_take_turn(arena), 0, label_of(shortcut->stamp, length));
    if (arena->is_crowded && arena_is_last_on_cpu(arena))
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
            return judge_header(arena, member, shortcut->stamp, length).error;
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

static inline void unpack_headers(const Arena *arena, MPID_Data mine, const Blocks *all)
{
    for (int member = 0; member < arena->size; member++) {
        const MPID_Data block = block_data(all, member);
        if (member != arena->rank)
            MPID_Unpack(&block, 0, header_of(arena, member)->bytes, block.bytes);
        else if (!is_same_data(block, mine))
            MPID_Copy(&block, &mine, block.bytes);
    }
}

int shortcut_allgather(MPIR_Comm *comm, MPIR_Coll_call call, MPID_Data mine, const Blocks *all)
{
    Shortcut shortcut = begin(comm, call, 0, mine.bytes);
    Arena *arena = shortcut.arena;
    MPID_Pack(&mine, 0, header_of(arena, arena->rank)->bytes, mine.bytes);
    TRY(post_and_await_all(&shortcut, mine.bytes));
    const int error = check_labels(&shortcut, mine.bytes);
    if (error == MPI_SUCCESS)
        unpack_headers(arena, mine, all);
    return end_for_all(arena, error);
}

/* ---- Turns in which data goes one way ---- */

static bool writer_has_posted(void *argument)
{
    const Shortcut *shortcut = argument;
    return arena_has_posted(shortcut->arena, shortcut->awaited, 0) ||
           arena_has_lost_member(shortcut->arena);
}

/* Returns an error only if the turn cannot end in the usual way. */
static inline int await_writers(Shortcut *shortcut, bool (*have_posted)(void *), int first)
{
    Arena *arena = shortcut->arena;
    shortcut->awaited = first;
    TRY(MPID_Wait_for(have_posted, explain_shortcut, shortcut, arena->comm));
    return UNLIKELY(arena->death) ? arena_fail_turn(arena) : MPI_SUCCESS;
}

/* `readers` is whoever reads what this member has posted: a member, EVERYBODY or NOBODY. */
static inline int end_one_way(Arena *arena, int writers_read, int readers, int error)
{
    arena->counts.lines_read += (uint64_t)writers_read;
    arena_end_turn(arena, writers_read == arena->size - 1 && error == MPI_SUCCESS, true);
    if (!arena->is_crowded || readers == EVERYBODY) {
        arena_wake_all(arena);
        return error;
    }
    if (readers != NOBODY)
        arena_wake(arena, readers);
    arena_wake_writers(arena);
    return error;
}

static inline void post(Shortcut *shortcut, size_t length)
{
    arena_post(shortcut->arena, arena_take_turn(shortcut->arena), 0,
               label_of(shortcut->stamp, length));
}

/* `offset` is that of this member's cell in the root's header. */
static inline int take_from_root(Shortcut *shortcut, const MPID_Data *data, int root, size_t offset)
{
    Arena *arena = shortcut->arena;
    post(shortcut, 0);
    TRY(await_writers(shortcut, writer_has_posted, root));
    const Header *header = header_of(arena, root);
    if (UNLIKELY(header->label != label_of(shortcut->stamp, data->bytes)))
        return end_one_way(arena, 1, NOBODY,
                           judge_header(arena, root, shortcut->stamp, data->bytes).error);
    MPID_Unpack(data, 0, header->bytes + offset, data->bytes);
    return end_one_way(arena, 1, NOBODY, MPI_SUCCESS);
}

/* The whole turn of a member that only writes: it posts its data, and waits for nobody. */
static inline int give(Shortcut *shortcut, const MPID_Data *data, int readers)
{
    Arena *arena = shortcut->arena;
    MPID_Pack(data, 0, header_of(arena, arena->rank)->bytes, data->bytes);
    post(shortcut, data->bytes);
    arena_prepare_header(arena, arena->turn);
    return end_one_way(arena, 0, readers, MPI_SUCCESS);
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
    return shortcut.arena->rank == root ? give(&shortcut, &data, EVERYBODY)
                                        : take_from_root(&shortcut, &data, root, 0);
}

int shortcut_scatter(MPIR_Comm *comm, MPIR_Coll_call call, const Blocks *all, MPID_Data mine,
                     int root)
{
    Shortcut shortcut = begin(comm, call, root, mine.bytes);
    Arena *arena = shortcut.arena;
    if (arena->rank != root)
        return take_from_root(&shortcut, &mine, root, mine.bytes * (size_t)arena->rank);
    const MPID_Data row = blocks_row(all, 0, arena->size), own = block_data(all, root);
    MPID_Pack(&row, 0, header_of(arena, root)->bytes, row.bytes);
    post(&shortcut, mine.bytes);
    arena_prepare_header(arena, arena->turn);
    if (!is_same_data(mine, own))
        MPID_Copy(&mine, &own, mine.bytes);
    return end_one_way(arena, 0, EVERYBODY, MPI_SUCCESS);
}

int shortcut_gather(MPIR_Comm *comm, MPIR_Coll_call call, MPID_Data mine, const Blocks *all,
                    int root)
{
    Shortcut shortcut = begin(comm, call, root, mine.bytes);
    Arena *arena = shortcut.arena;
    if (arena->rank != root)
        return give(&shortcut, &mine, root);
    post(&shortcut, 0);
    TRY(await_writers(&shortcut, all_have_posted, 0));
    const int error = check_labels(&shortcut, mine.bytes);
    if (error == MPI_SUCCESS)
        unpack_headers(arena, mine, all);
    return end_one_way(arena, arena->size - 1, NOBODY, error);
}

int shortcut_reduce(MPIR_Comm *comm, MPIR_Coll_call call, const Reduction *reduction, int root)
{
    const MPID_Data in = MPID_Data_host(reduction->in, reduction_bytes(reduction));
    Shortcut shortcut = begin(comm, call, root, in.bytes);
    Arena *arena = shortcut.arena;
    if (arena->rank != root)
        return give(&shortcut, &in, root);
    alignas(max_align_t) char own[INLINE_BYTES];
    MPID_Pack(&in, 0, own, in.bytes);
    post(&shortcut, in.bytes);
    TRY(await_writers(&shortcut, all_have_posted, 0));
    const int error = check_labels(&shortcut, in.bytes);
    if (error == MPI_SUCCESS)
        reduce_headers(arena, reduction, MPID_Data_host(own, in.bytes));
    return end_one_way(arena, arena->size - 1, NOBODY, error);
}

/* Combines the header of the previous member with this one's operand, and posts that. */
static inline int extend_scan(const Shortcut *shortcut, const Reduction *reduction,
                              bool is_exclusive)
{
    Arena *arena = shortcut->arena;
    const Header *previous = header_of(arena, arena->rank - 1);
    const size_t bytes = reduction_bytes(reduction);
    if (UNLIKELY(previous->label != label_of(shortcut->stamp, bytes))) {
        const Verdict verdict = judge_header(arena, arena->rank - 1, shortcut->stamp, bytes);
        arena_post(arena, arena->turn, 0, label_of(verdict.sent, 0));
        return verdict.error;
    }
    alignas(max_align_t) char room[INLINE_BYTES];
    const MPID_Data before = MPID_Data_host(previous->bytes, bytes),
                    sum = MPID_Data_host(room, bytes);
    const MPID_Data own = MPID_Data_host(reduction->in, bytes),
                    out = MPID_Data_host(reduction->out, bytes);
    (void)combine(reduction->op, reduction->type, reduction->count, &before, &own, &sum);
    MPID_Pack(&sum, 0, header_of(arena, arena->rank)->bytes, bytes);
    arena_post(arena, arena->turn, 0, label_of(shortcut->stamp, bytes));
    arena_prepare_header(arena, arena->turn);
    MPID_Unpack(&out, 0, is_exclusive ? previous->bytes : room, bytes);
    return MPI_SUCCESS;
}

int shortcut_scan(MPIR_Comm *comm, MPIR_Coll_call call, const Reduction *reduction,
                  bool is_exclusive)
{
    const MPID_Data in = MPID_Data_host(reduction->in, reduction_bytes(reduction));
    Shortcut shortcut = begin(comm, call, 0, in.bytes);
    Arena *arena = shortcut.arena;
    const int next = arena->rank + 1 < arena->size ? arena->rank + 1 : NOBODY;
    if (arena->rank == 0) {
        const MPID_Data out = MPID_Data_host(reduction->out, in.bytes);
        if (!is_exclusive && !is_same_data(out, in))
            MPID_Copy(&out, &in, in.bytes);
        return give(&shortcut, &in, next);
    }
    arena_take_turn(arena);
    TRY(await_writers(&shortcut, writer_has_posted, arena->rank - 1));
    return end_one_way(arena, 1, next, extend_scan(&shortcut, reduction, is_exclusive));
}
