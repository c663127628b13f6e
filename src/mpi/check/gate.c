#include "mpi/check/gate.h"

#include <stdlib.h>

#include "generated/request.h"
#include "mpi/check/agreement.h"
#include "util/list.h"

typedef struct Gate {
    MPIR_Request_sort sort; /* of `outer`: it allows what that of `inner` does */
    MPIR_Request *outer, *inner;
    Agreement *agreement;
    bool awaits_inner;
} Gate;

/* After a failure, some rank may never begin the agreement. */
static void open_if_over(void *argument)
{
    Gate *gate = argument;
    const MPID_Status *status = &gate->inner->device.status;
    if (gate->awaits_inner || gate->outer->device.done ||
        !(status->error || agreement_is_over(gate->agreement)))
        return;
    gate->outer->device.status = *status;
    MPID_Request_complete(&gate->outer->device);
}

static void on_inner_done(MPID_Request *device)
{
    Gate *gate = CONTAINER_OF(device, MPIR_Request, device)->checked->request->state;
    gate->awaits_inner = false;
    open_if_over(gate);
}

static void begin(Gate *gate)
{
    MPID_Request_begin_on(&gate->outer->device, &agreement_comm(gate->agreement)->device);
    gate->awaits_inner = !gate->inner->device.done;
    if (gate->awaits_inner)
        MPID_Request_notify(&gate->inner->device, on_inner_done);
    open_if_over(gate);
}

static int start(MPIR_Request *outer)
{
    Gate *gate = outer->state;
    TRY(MPIR_Start(&gate->inner));
    agreement_repeat(gate->agreement);
    begin(gate);
    return MPI_SUCCESS;
}

static int cancel(MPIR_Request *outer)
{
    return MPIR_Cancel(&((Gate *)outer->state)->inner);
}

static int query(MPIR_Request *outer, MPI_Status *status)
{
    return MPIR_Request_query(((Gate *)outer->state)->inner, status);
}

static int finish(MPIR_Request *outer)
{
    MPIR_Request *inner = ((Gate *)outer->state)->inner;
    const int error = inner->sort->finish ? inner->sort->finish(inner) : MPI_SUCCESS;
    inner->active = false;
    return error;
}

static void destroy(MPIR_Request *outer)
{
    Gate *gate = outer->state;
    MPIR_Request_destroy(gate->inner);
    free(gate);
}

static void explain(const MPIR_Request *outer)
{
    const Gate *gate = outer->state;
    if (gate->awaits_inner)
        MPID_Explain_request(&gate->inner->device);
    else
        agreement_explain(gate->agreement);
}

/* Without memory for a request, the collective just does not synchronize. */
MPIR_Request *gate_around(MPIR_Check *operation, MPIR_Request *inner)
{
    Gate *gate = check_allocate(NULL, 1, sizeof *gate);
    *gate = (Gate){.sort = {.start = inner->sort->start ? start : NULL,
                            .cancel = inner->sort->cancel ? cancel : NULL,
                            .query = query,
                            .finish = finish,
                            .destroy = destroy,
                            .explain = explain,
                            .must_complete = inner->sort->must_complete},
                   .inner = inner,
                   .agreement = operation->agreement};
    if (!(gate->outer = MPIR_Request_new(&gate->sort, inner->owner))) {
        free(gate);
        return inner;
    }
    gate->outer->state = gate;
    inner->object.kind = MPIR_KIND_PART; /* no handle finds it */
    inner->checked = operation;
    agreement_notify(gate->agreement, open_if_over, gate);
    if (inner->active)
        begin(gate);
    return gate->outer;
}
