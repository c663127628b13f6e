/* MPI_Scan and MPI_Exscan. */
#include "generated/coll.h"
#include "mpi/coll/collective.h"
#include "mpi/coll/partial.h"

/* After the round at distance d, a member has combined up to 2d operands that end with its own. */
static void plan_scan(Plan *plan, const Team *team, const Reduction *reduction)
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

/* A scan over all members but the last, each of which hands its result to the next. */
static void plan_exscan(Plan *plan, const Team *team, const Reduction *reduction)
{
    if (team->rank < team->size - 1) {
        const Team earlier = {.comm = team->comm, .size = team->size - 1, .rank = team->rank};
        const Reduction scan =
            reduction_between(reduction, reduction->in, plan_operand(plan, reduction));
        plan_scan(plan, &earlier, &scan);
        plan_send(plan, team, reduction_data(reduction, scan.out), team->rank + 1);
    }
    if (team->rank > 0)
        plan_receive(plan, team, reduction_data(reduction, reduction->out), team->rank - 1);
    plan_wait(plan);
}

int MPIR_Scan(const void *sendbuf, void *recvbuf, MPI_Count count, MPIR_Datatype *datatype,
              MPIR_Op *op, MPIR_Comm *comm, MPIR_Form *form)
{
    Reduction reduction = {sendbuf, recvbuf, count, datatype, op};
    TRY(check_reduction(&reduction, true));
    Plan plan;
    TRY(collective_begin_by_messages(&plan, comm, form));
    plan_hold_reduction(&plan, &reduction);
    plan_scan(&plan, plan.team, &reduction);
    return collective_submit(&plan);
}

int MPIR_Exscan(const void *sendbuf, void *recvbuf, MPI_Count count, MPIR_Datatype *datatype,
                MPIR_Op *op, MPIR_Comm *comm, MPIR_Form *form)
{
    Reduction reduction = {sendbuf, recvbuf, count, datatype, op};
    if (comm->device.rank > 0 || sendbuf == MPI_IN_PLACE)
        TRY(check_buffer("recvbuf", recvbuf, count, datatype));
    TRY(check_reduction(&reduction, true));
    Plan plan;
    TRY(collective_begin_by_messages(&plan, comm, form));
    plan_hold_reduction(&plan, &reduction);
    plan_exscan(&plan, plan.team, &reduction);
    return collective_submit(&plan);
}
