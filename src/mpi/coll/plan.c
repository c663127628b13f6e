/* Writes the steps of schedules, and finds memory for them. */
#include "mpi/coll/plan.h"

#include <stdlib.h>
#include <string.h>

#include "mpi/coll/gpu.h"
#include "mpi/coll/pieces.h"
#include "mpi/comm/registration.h"
#include "util/list.h"

enum { CHUNK_BYTES = 992 }; /* with its head, short enough for the C library's fastest lists */

static void forget_steps(Plan *plan)
{
    plan->schedule.steps = NULL;
    plan->schedule.exchanges = NULL;
    plan->exchanges_end = &plan->schedule.exchanges;
    plan->end = &plan->schedule.steps;
}

void plan_init(Plan *plan, MPIR_Comm *comm, const MPIR_Form *form, const Team *team)
{
    plan->comm = comm;
    plan->form = form;
    plan->team = team;
    plan->gpu = NULL;
    plan->schedule.holdings = NULL;
    plan->schedule.is_persistent = form->kind == MPIR_PERSISTENT;
    plan->schedule.hierarchy = NULL;
    plan->is_out_of_memory = false;
    plan->ignores_losses = false;
    plan->has_transfers = false;
    plan->unused = plan->room;
    plan->unused_bytes = form->kind == MPIR_BLOCKING ? sizeof plan->room : 0;
    forget_steps(plan);
}

int plan_run_now(Plan *plan)
{
    plan_wait(plan);
    if (plan->is_out_of_memory)
        return MPIR_No_memory("a collective");
    const int error = schedule_run(&plan->schedule, plan->comm);
    forget_steps(plan);
    return error;
}

/* ---- Memory and references ---- */

static void add_holding(Plan *plan, Holding *holding, void *object)
{
    *holding = (Holding){plan->schedule.holdings, object};
    plan->schedule.holdings = holding;
}

static void *allocate_block(Plan *plan, size_t bytes)
{
    const size_t head = size_round_up(sizeof(Holding), PLAN_ALIGNMENT);
    char *block = bytes < PTRDIFF_MAX - head ? malloc(head + bytes) : NULL;
    if (!block) {
        plan->is_out_of_memory = true;
        return NULL;
    }
    add_holding(plan, (Holding *)block, NULL);
    return block + head;
}

void *plan_scratch(Plan *plan, size_t bytes)
{
    if (UNLIKELY(bytes > plan->unused_bytes)) {
        if (bytes > CHUNK_BYTES / 2)
            return allocate_block(plan, bytes);
        char *chunk = allocate_block(plan, CHUNK_BYTES);
        if (!chunk)
            return NULL;
        plan->unused = chunk;
        plan->unused_bytes = CHUNK_BYTES;
    }
    void *memory = plan->unused;
    plan->unused += size_round_up(bytes, PLAN_ALIGNMENT);
    plan->unused_bytes -= size_round_up(bytes, PLAN_ALIGNMENT);
    return memory;
}

void *plan_operand(Plan *plan, const Reduction *reduction)
{
    const MPIR_Datatype *type = reduction->type;
    const MPI_Aint last = reduction->count > 0 ? (reduction->count - 1) * type->extent : 0;
    const MPI_Aint lowest = type->true_lb + (last < 0 ? last : 0);
    /* Elements stay aligned, and the last has its padding, which a user's function may assign. */
    const size_t lead = (size_t)lowest % PLAN_ALIGNMENT;
    const size_t element = size_max((size_t)type->true_extent, (size_t)labs(type->extent));
    const size_t bytes = lead + (size_t)labs(last) + element;
    const void *memory = UNLIKELY(plan->gpu)
                             ? plan_scratch_beside(plan, bytes, &plan->gpu->operand).base
                             : plan_scratch(plan, bytes);
    return offset_by(memory, (MPI_Aint)lead - lowest);
}

Blocks plan_end_to_end(Plan *plan, const void *base, const MPI_Count counts[], int ranks,
                       MPIR_Datatype *type)
{
    MPI_Aint *displacements = plan_scratch(plan, (size_t)ranks * sizeof *displacements);
    if (!displacements)
        return blocks_even(base, 0, type);
    lay_end_to_end(displacements, counts, ranks);
    return blocks_varied(base, counts, displacements, type);
}

void plan_hold(Plan *plan, void *object)
{
    if (!object || MPIR_Is_predefined(object))
        return;
    Holding *holding = plan_scratch(plan, sizeof *holding);
    if (holding)
        add_holding(plan, holding, MPIR_Retain(object));
}

void plan_hold_types(Plan *plan, const Blocks *blocks, int count)
{
    plan_hold(plan, blocks->type);
    for (int i = 0; blocks->kind == BLOCKS_TYPED && i < count; i++)
        plan_hold(plan, blocks->types[i]);
}

static void *lasting_copy(Plan *plan, const void *original, size_t bytes)
{
    void *copy = plan_scratch(plan, bytes);
    return copy ? memcpy(copy, original, bytes) : NULL;
}

/* The bindings' arrays last only until the call returns. */
static const Blocks *lasting_blocks(Plan *plan, const Blocks *blocks, size_t count)
{
    Blocks *copy = lasting_copy(plan, blocks, sizeof *blocks);
    if (copy && copy->kind != BLOCKS_EVEN && plan->form->kind != MPIR_BLOCKING) {
        copy->counts = lasting_copy(plan, blocks->counts, count * sizeof(MPI_Count));
        copy->displacements = lasting_copy(plan, blocks->displacements, count * sizeof(MPI_Aint));
    }
    return copy;
}

static void hold_registration(Plan *plan, const Team *team, MPID_Data data, int member, int rdwt)
{
    if (data.bytes == 0 || plan->is_out_of_memory)
        return;
    MPIR_Registration *registration =
        MPIR_Register(&data, team->comm, team_rank_in_comm(team, member), rdwt);
    plan_hold(plan, registration);
    MPIR_Release(registration);
}

/* ---- Steps ---- */

/* Links in a step of that size, for the caller to fill; or returns NULL. */
static void *add_step(Plan *plan, int kind, size_t size)
{
    Step *step = plan_scratch(plan, size);
    if (step) {
        *step = (Step){.kind = kind};
        *plan->end = step;
        plan->end = &step->next;
    }
    return step;
}

void plan_transfer(Plan *plan, int kind, const Team *team, int member, void *base, size_t bytes,
                   const MPID_Layout *layout)
{
    Transfer_step *transfer = add_step(plan, kind, sizeof *transfer);
    if (!transfer)
        return;
    transfer->data = (MPID_Data){base, bytes, layout};
    transfer->comm = &team->comm->device;
    transfer->use = team->comm == plan->comm ? USE_OWN : USE_LOCAL;
    transfer->ignores_loss = plan->ignores_losses;
    transfer->is_prepared = false;
    transfer->rank = team_rank_in_comm(team, member);
    plan->has_transfers = true;
    if (plan->schedule.is_persistent)
        hold_registration(plan, team, transfer->data, member,
                          kind == STEP_SEND ? MPID_MEM_READ : MPID_MEM_WRITE);
}

void plan_wait(Plan *plan)
{
    if (plan->has_transfers)
        add_step(plan, STEP_WAIT, sizeof(Step));
    plan->has_transfers = false;
}

static bool directly_follows(MPID_Data later, MPID_Data earlier)
{
    return MPID_Data_is_addressable(&later) && MPID_Data_is_addressable(&earlier) &&
           MPID_Data_address(&later) ==
               offset_by(MPID_Data_address(&earlier), (MPI_Aint)earlier.bytes);
}

/* Blocks often lie end to end, and then one copy does for many. */
static bool extend_last_copy(Plan *plan, MPID_Data to, MPID_Data from)
{
    if (!plan->schedule.steps || CONTAINER_OF(plan->end, Step, next)->kind != STEP_COPY)
        return false;
    Copy_step *last = CONTAINER_OF(plan->end, Copy_step, step.next);
    if (to.bytes != from.bytes || !directly_follows(to, last->to) ||
        !directly_follows(from, last->from) || last->to.bytes != last->from.bytes)
        return false;
    last->to.bytes += to.bytes;
    last->from.bytes += from.bytes;
    return true;
}

void plan_copy(Plan *plan, MPID_Data to, MPID_Data from)
{
    const bool is_needless = to.bytes == from.bytes && (to.bytes == 0 || is_same_data(to, from));
    if (is_needless || extend_last_copy(plan, to, from))
        return;
    Copy_step *copy = add_step(plan, STEP_COPY, sizeof *copy);
    if (copy) {
        copy->to = to;
        copy->from = from;
    }
}

void plan_transpose(Plan *plan, void *to, Matrix from)
{
    Transpose_step *step = add_step(plan, STEP_TRANSPOSE, sizeof *step);
    if (step) {
        step->to = to;
        step->from = from;
    }
}

void plan_combine(Plan *plan, const Reduction *reduction, const void *left, const void *right,
                  void *out)
{
    Combine_step *step = reduction->count > 0 ? add_step(plan, STEP_COMBINE, sizeof *step) : NULL;
    if (step) {
        step->reduction = reduction_between(reduction, right, out);
        step->left = left;
    }
}

static void register_side(Plan *plan, const Team *team, const Side *side, int rdwt)
{
    const int anyone = team_neighbour(team, 1); /* all on a node are reached in the same way */
    if (!side->blocks)
        hold_registration(plan, team, side->data, anyone, rdwt);
    for (int member = 0; side->blocks && member < team->size; member++)
        hold_registration(plan, team, block_data(side->blocks, member), anyone, rdwt);
}

static unsigned count_exchanges(const Plan *plan, const Arena *arena)
{
    unsigned count = 0;
    for (const Exchange_step *step = plan->schedule.exchanges; step; step = step->next_exchange)
        count += step->turn.arena == arena;
    return count;
}

void plan_exchange(Plan *plan, const Team *team, const Exchange *exchange)
{
    Exchange_step *step = add_step(plan, STEP_EXCHANGE, sizeof *step);
    if (!step)
        return;
    step->exchange = *exchange;
    if (exchange->out.blocks)
        step->exchange.out.blocks = lasting_blocks(plan, exchange->out.blocks, (size_t)team->size);
    if (exchange->in.blocks)
        step->exchange.in.blocks = lasting_blocks(plan, exchange->in.blocks, (size_t)team->size);
    if (UNLIKELY(exchange->op && MPID_Data_is_on_gpu(&exchange->in.data)))
        step->exchange.staging = plan_scratch(plan, piece_bytes_for(team->arena, exchange, 0));
    step->exchange.is_nonblocking = plan->form->kind == MPIR_NONBLOCKING;
    step->exchange.ordinal = count_exchanges(plan, team->arena);
    step->turn.arena = team->arena;
    step->turn.exchange = &step->exchange;
    step->next_exchange = NULL;
    *plan->exchanges_end = step;
    plan->exchanges_end = &step->next_exchange;
    if (plan->schedule.is_persistent) {
        register_side(plan, team, &exchange->out, MPID_MEM_READ);
        register_side(plan, team, &exchange->in, MPID_MEM_WRITE);
    }
}
