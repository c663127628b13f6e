/* Chooses the team and the memory of a collective that may have buffers on a GPU. */
#include "mpi/coll/gpu.h"

#include "mpi/coll/collective.h"
#include "util/list.h"

/* ---- Arena or messages ---- */

/* The members of an arena settle this without waiting for each other, so that a root can still run
 * ahead. A shared word says how many of the communicator's calls keep to the arena, and the first
 * member to reach a large call raises it. A member with a GPU buffer closes the word instead, and
 * then all later large calls go by messages. So every member gets the same answer for a call. */
static bool keeps_to_arena(Arena *arena, const MPIR_Comm *comm, bool is_on_gpu)
{
    const uint64_t closed = UINT64_C(1) << 63, call = collectives_so_far(comm);
    /* Relaxed: only the word's own order of changes matters. */
    uint64_t word = atomic_load_explicit(arena->calls_kept, memory_order_relaxed);
    while (!(word & closed) && (is_on_gpu || word < call)) {
        const uint64_t wanted = is_on_gpu ? word | closed : call;
        if (atomic_compare_exchange_weak_explicit(arena->calls_kept, &word, wanted,
                                                  memory_order_relaxed, memory_order_relaxed))
            word = wanted;
    }
    /* Release: the leader may free the arena once every member has used the word for this call. */
    atomic_store_explicit(&arena->progress[arena->rank].call_settled, call, memory_order_release);
    arena_wake(arena, LEADER);
    return call <= (word & ~closed);
}

/* Other nodes need not know: to them, this one is like a node that has no arena. */
void gpu_choose_team(Plan *plan, bool is_on_gpu)
{
    if (MPIR_Comm_is_inter(plan->comm) || plan->team == &plan->comm->coll->team)
        return;
    const Hierarchy *hierarchy = CONTAINER_OF(plan->team, Hierarchy, team);
    Arena *arena = hierarchy->node->arena;
    if (arena ? !keeps_to_arena(arena, plan->comm, is_on_gpu) : hierarchy->has_gpu_user)
        plan->team = &plan->comm->coll->team;
}

/* ---- Scratch memory ---- */

typedef struct Gpu_block {
    MPIR_Object object;
    void *memory; /* or NULL */
} Gpu_block;

static void free_block(void *object)
{
    const Gpu_block *block = object;
    if (block->memory)
        MPID_Gpu_free(block->memory);
}

/* Returns NULL if there is no room. */
static void *allocate_on_gpu(Plan *plan, size_t bytes, const MPID_Data *beside)
{
    Gpu_block *block = MPIR_Object_new(MPIR_KIND_PART, sizeof *block, free_block);
    void *memory = NULL;
    if (block && MPID_Gpu_alloc(bytes, beside, &memory) == MPID_SUCCESS) {
        block->memory = memory;
        plan_hold(plan, block);
    }
    MPIR_Release(block);
    return plan->is_out_of_memory ? NULL : memory;
}

MPID_Data plan_scratch_beside(Plan *plan, size_t bytes, const MPID_Data *beside)
{
    void *memory =
        bytes > 0 && MPID_Data_is_on_gpu(beside) ? allocate_on_gpu(plan, bytes, beside) : NULL;
    return memory ? MPID_Data_classify(memory, bytes, NULL)
                  : MPID_Data_host(plan_scratch(plan, bytes), bytes);
}

/* ---- Reductions ---- */

static void stage_on_host(Plan *plan, Reduction *reduction, MPID_Data operand, MPID_Data result,
                          MPI_Count results)
{
    const bool is_in_place = reduction->in == reduction->out && operand.bytes > 0;
    if (MPID_Data_is_on_gpu(&operand)) {
        void *copy = plan_operand(plan, reduction);
        plan_copy(plan, reduction_data(reduction, copy), operand);
        reduction->in = copy;
        if (is_in_place)
            reduction->out = copy;
    }
    if (MPID_Data_is_on_gpu(&result)) {
        if (!is_in_place)
            reduction->out = plan_operand(plan, reduction);
        plan->gpu->result = result;
        plan->gpu->staged_result = MPIR_Data(reduction->out, results, reduction->type);
    }
}

void gpu_stage_reduction(Plan *plan, Reduction *reduction, MPI_Count operands, MPI_Count results)
{
    if (operands == 0 && results == 0)
        return;
    const MPID_Data operand = MPIR_Data(reduction->in, operands, reduction->type);
    const MPID_Data result = MPIR_Data(reduction->out, results, reduction->type);
    if (!MPID_Data_is_on_gpu(&operand) && !MPID_Data_is_on_gpu(&result))
        return;
    plan->gpu = plan_scratch(plan, sizeof *plan->gpu);
    if (!plan->gpu)
        return;
    *plan->gpu = (Gpu_plan){NO_DATA, NO_DATA, NO_DATA};
    if (reduction_bytes(reduction) < LARGE_GPU_OPERAND_BYTES)
        stage_on_host(plan, reduction, operand, result, results);
    else if (reduction->op->operation != MPIR_OP_USER) /* which runs on the host */
        plan->gpu->operand = operand;
}
