/* MPI_Scan and MPI_Exscan. */
#include "generated/coll.h"
#include "mpi/coll/collective.h"
#include "mpi/coll/partial.h"
#include "mpi/coll/shortcut.h"

enum {
    /* The last member of a chain waits for one piece to pass all others. With this much for each
     * member, that is a small part of the time. */
    LARGE_SHARE_BYTES = 16 * KIB,
    /* This must not depend on the count, or ranks whose counts differ would hang. */
    PIECES_A_MEMBER = 4
};

static void plan_scan(Plan *plan, const Team *team, const Reduction *reduction);
static void plan_exscan(Plan *plan, const Team *team, const Reduction *reduction);

/* After the round at distance d, a member has combined up to 2d operands that end with its own. */
static void scan_by_doubling(Plan *plan, const Team *team, const Reduction *reduction)
{
    Partial partial = partial_begin(plan, reduction, reduction->out);
    for (int64_t distance = 1; distance < team->size; distance *= 2) {
        if (team->rank + distance < team->size)
            plan_send(plan, team, partial_data(&partial), team->rank + distance);
        if (team->rank >= distance)
            partial_absorb(plan, team, &partial, team->rank - distance);
    }
    partial_end(plan, &partial);
    plan_wait(plan);
}

/* Brent and Kung's scan takes twice the rounds of doubling, but only two messages a member in all.
 * A member's span is the lowest set bit of its number plus one. It first combines that many
 * operands that end with its own, and then puts the result of the member before those in front. */
static void scan_by_tree(Plan *plan, const Team *team, const Reduction *reduction)
{
    const int rank = team->rank, span = (rank + 1) & -(rank + 1);
    Partial partial = partial_begin(plan, reduction, reduction->out);
    for (int distance = 1; distance < span; distance *= 2)
        partial_absorb(plan, team, &partial, rank - distance);
    if (span < team->size - rank)
        plan_send(plan, team, partial_data(&partial), rank + span);
    if (rank >= span)
        partial_absorb(plan, team, &partial, rank - span);
    for (int distance = span / 2; distance > 0; distance /= 2)
        if (distance < team->size - rank)
            plan_send(plan, team, partial_data(&partial), rank + distance);
    partial_end(plan, &partial);
    plan_wait(plan);
}

/* Takes one piece from the member before, and passes it on with this one's operand. `before` and
 * `sum` have room for it. The wait also ends the sending of the last piece. */
static void pass_piece(Plan *plan, const Team *team, const Reduction *piece, void *before,
                       void *sum, bool is_exclusive)
{
    const bool is_first = team->rank == 0, is_last = team->rank == team->size - 1;
    if (!is_first)
        plan_receive(plan, team, reduction_data(piece, before), team->rank - 1);
    plan_wait(plan);
    if (!is_first && !(is_last && is_exclusive))
        plan_combine(plan, piece, before, piece->in, sum);
    if (!is_last)
        plan_send(plan, team, reduction_data(piece, is_first ? piece->in : sum), team->rank + 1);
    /* Two results need no combining: the first member's inclusive one is its own operand, and a
     * later member's exclusive one is what it has received. */
    if (is_first != is_exclusive)
        plan_copy(plan, reduction_data(piece, piece->out),
                  reduction_data(piece, is_first ? piece->in : before));
}

static bool is_large(const Team *team, const Reduction *reduction)
{
    return reduction->count >= team->size &&
           reduction_bytes(reduction) >= (size_t)team->size * LARGE_SHARE_BYTES;
}

/* The operand flows down the ranks in pieces, so each member receives and sends it only once. */
static void chain_by_messages(Plan *plan, const Team *team, const Reduction *whole,
                              bool is_exclusive)
{
    const int pieces = is_large(team, whole) ? PIECES_A_MEMBER * team->size : 1;
    const Blocks operands = blocks_shared_out(whole->in, whole->count, whole->type, pieces);
    const Blocks results = blocks_moved(&operands, whole->out);
    const Reduction longest = reduction_of_block(whole, &operands, 0);
    void *before = plan_operand(plan, &longest);
    void *spare = is_exclusive ? plan_operand(plan, &longest) : NULL;
    for (int i = 0; i < pieces; i++) {
        Reduction piece = reduction_of_block(whole, &operands, i);
        piece.out = block_address(&results, i);
        pass_piece(plan, team, &piece, before, is_exclusive ? spare : piece.out, is_exclusive);
    }
    plan_wait(plan);
}

static void chain_in_arena(Plan *plan, const Team *team, const Reduction *reduction,
                           bool is_exclusive)
{
    const bool is_first = team->rank == 0, is_last = team->rank == team->size - 1;
    Exchange exchange = exchange_reducing(reduction);
    exchange.from = PREVIOUS_RANK;
    exchange.to = is_last ? team->rank : team->rank + 1;
    exchange.is_exclusive = is_exclusive;
    exchange.operand = exchange.out.data;
    if (!is_first && !is_exclusive)
        exchange.out.data = exchange.in.data;
    else if (!is_first)
        exchange.out.data =
            is_last ? NO_DATA : reduction_data(reduction, plan_operand(plan, reduction));
    plan_exchange(plan, team, &exchange);
    if (is_first && !is_exclusive)
        plan_copy(plan, exchange.in.data, exchange.operand);
}

static void scan_by_chain(Plan *plan, const Team *team, const Reduction *reduction,
                          bool is_exclusive)
{
    if (reduces_in_arena(team, reduction))
        chain_in_arena(plan, team, reduction, is_exclusive);
    else
        chain_by_messages(plan, team, reduction, is_exclusive);
}

/* In a chain each member combines just once, and can go on as soon as the previous one has. A short
 * chain inside a node is so worth its latency at any length. This choice decides how operands are
 * bracketed, so it must not depend on having an arena. */
static bool is_worth_a_chain(const Team *team, const Reduction *reduction)
{
    return team->size > 1 &&
           (is_large(team, reduction) || (team->is_whole_node && team->size <= FAN_IN));
}

/* Each node scans its own operands, the leaders find what comes before each node, and that is put
 * in front of every result. */
static void scan_by_leaders(Plan *plan, const Subteams *subteams, const Reduction *reduction)
{
    const Team *own = &subteams->own;
    const int last = own->size - 1;
    void *before = plan_operand(plan, reduction);
    plan_scan(plan, own, reduction);
    if (own->rank == last && last != LEADER)
        plan_send(plan, own, reduction_data(reduction, reduction->out), LEADER);
    if (own->rank == LEADER && last != LEADER)
        plan_receive(plan, own, reduction_data(reduction, before), last);
    plan_wait(plan);
    if (own->rank == LEADER) {
        const void *of_subteam = last == LEADER ? reduction->out : before;
        const Reduction of_leaders = reduction_between(reduction, of_subteam, before);
        plan_exscan(plan, &subteams->leaders, &of_leaders);
    }
    if (subteams->leaders.rank > 0) {
        plan_bcast(plan, own, reduction_data(reduction, before), LEADER);
        plan_combine(plan, reduction, before, reduction->out, reduction->out);
    }
}

static bool scans_by_leaders(const Team *team)
{
    return team_spans_nodes(team) && team->subteams->are_in_order;
}

static void plan_scan(Plan *plan, const Team *team, const Reduction *reduction)
{
    if (is_worth_a_chain(team, reduction))
        scan_by_chain(plan, team, reduction, false);
    else if (team->is_whole_node)
        scan_by_tree(plan, team, reduction);
    else if (scans_by_leaders(team))
        scan_by_leaders(plan, team->subteams, reduction);
    else
        scan_by_doubling(plan, team, reduction);
}

/* An inclusive scan, after which each member sends its result to the next. The last member's result
 * is not needed, so it takes part in the scan only if that goes by leaders. */
static void exscan_by_shifting(Plan *plan, const Team *team, const Reduction *reduction)
{
    const Team earlier = {.comm = team->comm,
                          .size = team->size - 1,
                          .rank = team->rank,
                          .ranks = team->ranks,
                          .is_whole_node = team->is_whole_node};
    const Team *scanners = scans_by_leaders(team) ? team : &earlier;
    const Reduction inclusive =
        reduction_between(reduction, reduction->in, plan_operand(plan, reduction));
    if (team->rank < scanners->size)
        plan_scan(plan, scanners, &inclusive);
    if (team->rank < earlier.size)
        plan_send(plan, team, reduction_data(reduction, inclusive.out), team->rank + 1);
    if (team->rank > 0)
        plan_receive(plan, team, reduction_data(reduction, reduction->out), team->rank - 1);
    plan_wait(plan);
}

static void plan_exscan(Plan *plan, const Team *team, const Reduction *reduction)
{
    if (is_worth_a_chain(team, reduction))
        scan_by_chain(plan, team, reduction, true);
    else
        exscan_by_shifting(plan, team, reduction);
}

static int scan(void (*algorithm)(Plan *, const Team *, const Reduction *), Reduction reduction,
                MPIR_Comm *comm, const MPIR_Form *form)
{
    const bool has_result = algorithm == plan_scan || comm->device.rank > 0;
    TRY(check_reduction(&reduction, has_result && refuses_aliases(comm)));
    if (shortcut_takes_reduction(comm, form, &reduction) &&
        is_worth_a_chain(&comm->coll->team, &reduction))
        return shortcut_scan(comm, collective_call(form), &reduction, algorithm == plan_exscan);
    Plan plan;
    TRY(collective_begin(&plan, comm, form));
    plan_hold_reduction(&plan, &reduction);
    plan_agree_on(&plan, 0, reduction_bytes(&reduction));
    plan_place_reduction(&plan, &reduction, reduction.count, has_result ? reduction.count : 0);
    algorithm(&plan, plan.team, &reduction);
    return collective_submit(&plan);
}

int MPIR_Scan(const void *sendbuf, void *recvbuf, MPI_Count count, MPIR_Datatype *datatype,
              MPIR_Op *op, MPIR_Comm *comm, MPIR_Form *form)
{
    return scan(plan_scan, (Reduction){sendbuf, recvbuf, count, datatype, op}, comm, form);
}

int MPIR_Exscan(const void *sendbuf, void *recvbuf, MPI_Count count, MPIR_Datatype *datatype,
                MPIR_Op *op, MPIR_Comm *comm, MPIR_Form *form)
{
    if (comm->device.rank > 0 || sendbuf == MPI_IN_PLACE)
        TRY(check_buffer("recvbuf", recvbuf, count, datatype));
    return scan(plan_exscan, (Reduction){sendbuf, recvbuf, count, datatype, op}, comm, form);
}
