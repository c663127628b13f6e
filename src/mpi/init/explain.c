/* Finds objects by going through all handles, so that nothing is kept up for a report's sake. */
#include "mpi/init/explain.h"

#include <stdio.h>

#include "mpi/core/search.h"
#include "mpi/io/file.h"
#include "mpi/request/request.h"
#include "mpi/rma/win.h"
#include "util/list.h"

/* Whether the context is of the communicator's run. One that is still being made has none. */
static bool has_context(const MPIR_Comm *comm, const void *context)
{
    return comm && comm->group &&
           *(const uint64_t *)context - comm->device.context < MPID_CONTEXT_RUN;
}

static bool is_comm_of(const void *object, const void *context)
{
    const MPIR_Comm *comm = object;
    return comm->device.context % MPID_CONTEXT_RUN == MPIR_CONTEXT_OWN &&
           has_context(comm, context);
}

static bool is_win_of(const void *win, const void *context)
{
    return has_context(((const MPIR_Win *)win)->comm, context);
}

static bool is_file_of(const void *file, const void *context)
{
    return has_context(((const MPIR_File *)file)->comm, context);
}

static bool name_context(uint64_t context, const char *label, char *text, size_t size)
{
    const MPIR_Win *win = MPIR_Object_search(MPIR_KIND_WIN, is_win_of, &context);
    const MPIR_File *file = MPIR_Object_search(MPIR_KIND_FILE, is_file_of, &context);
    const MPIR_Comm *comm = MPIR_Object_search(MPIR_KIND_COMM, is_comm_of, &context);
    const char *use = context % MPID_CONTEXT_RUN == MPIR_CONTEXT_PARTITIONED ? ", partitioned" : "";
    if (win)
        snprintf(text, size, "window %s", win->name[0] ? win->name : label);
    else if (file)
        snprintf(text, size, "file %s", file->path ? file->path : label);
    else if (comm && comm->name && comm->name[0])
        snprintf(text, size, "%s%s%s", MPIR_Is_predefined(comm) ? "" : "communicator ", comm->name,
                 use);
    else
        snprintf(text, size, "communicator %s%s", label, use);
    /* Leaders that share no communicator use a tag of the library's. */
    return !win && !file && (comm || context % MPID_CONTEXT_RUN != MPIR_CONTEXT_CONSTRUCTION);
}

static void explain_request(const MPID_Request *device)
{
    const MPIR_Request *request = CONTAINER_OF(device, MPIR_Request, device);
    if (request->sort->explain)
        request->sort->explain(request);
}

static bool explain_locks_of(const void *object, const void *unused)
{
    (void)unused;
    const MPIR_Win *win = object;
    for (int rank = 0; win->epoch != MPIR_EPOCH_NONE && rank < win->size; rank++)
        if (win->targets[rank].permit >= MPIR_PERMIT_SHARED)
            MPID_Explain_held_lock(&win->comm->device, rank);
    return false;
}

static void explain_locks(void)
{
    MPIR_Object_search(MPIR_KIND_WIN, explain_locks_of, NULL);
}

const MPID_Explainer MPIR_explainer = {name_context, explain_request, explain_locks};
