/* The life of a communicator, and the questions that it answers without a message. */
#include <stdlib.h>
#include <string.h>

#include "generated/comm.h"
#include "generated/group.h"
#include "mpi/comm/comm.h"
#include "mpi/core/error.h"
#include "mpi/core/name.h"
#include "mpi/group/session.h"

MPIR_Comm MPIR_world, MPIR_self;
MPIR_Comm *MPIR_parent;

static void fill(MPIR_Comm *comm, uint64_t context, MPIR_Group *group, MPIR_Group *remote_group)
{
    const MPIR_Group *addressed = remote_group ? remote_group : group;
    MPID_Comm_init(&comm->device, context, group->rank, addressed->size, addressed->peers);
    comm->group = MPIR_Retain(group);
    comm->remote_group = MPIR_Retain(remote_group);
    comm->session_buffer = group->session ? &group->session->buffer : NULL;
}

static void destroy(void *object)
{
    MPIR_Comm *comm = object;
    MPIR_Release(comm->coll);
    MPIR_Release(comm->topology);
    MPIR_Release(comm->buffer);
    MPIR_Release(comm->local);
    MPID_Comm_destroy(&comm->device);
    MPIR_Release(comm->group);
    MPIR_Release(comm->remote_group);
    MPIR_Release(comm->hints);
    free(comm->name);
}

int MPIR_Comm_new(uint64_t context, MPIR_Group *group, MPIR_Group *remote_group,
                  MPIR_Errhandler *errhandler, MPIR_Comm **result)
{
    MPIR_Comm *local = NULL;
    if (remote_group)
        TRY(MPIR_Comm_new(context + MPIR_CONTEXT_LOCAL, group, NULL, NULL, &local));
    MPIR_Comm *comm = MPIR_Object_new(MPIR_KIND_COMM, sizeof *comm, destroy);
    if (!comm) {
        MPIR_Release(local);
        return MPIR_No_memory("a communicator");
    }
    fill(comm, context, group, remote_group);
    comm->local = local;
    comm->object.errhandler = MPIR_Retain(errhandler);
    *result = comm;
    return MPI_SUCCESS;
}

/* ---- MPI_COMM_WORLD and MPI_COMM_SELF ---- */

static int start_predefined(MPIR_Comm *comm, MPI_Comm handle, const char *name, uint64_t context,
                            int first_peer, int size)
{
    MPIR_Group *group = MPIR_Group_of_range(first_peer, size, NULL);
    if (!group)
        return MPIR_No_memory(name);
    fill(comm, context, group, NULL);
    MPIR_Release(group);
    MPIR_Object_predefine(comm, MPIR_KIND_COMM, (intptr_t)handle);
    return MPIR_Comm_set_name(comm, name);
}

int MPIR_Comm_start_predefined(void)
{
    TRY(start_predefined(&MPIR_world, MPI_COMM_WORLD, "MPI_COMM_WORLD", MPIR_Process.world_context,
                         0, MPIR_Process.size));
    return start_predefined(&MPIR_self, MPI_COMM_SELF, "MPI_COMM_SELF", MPID_Context_new(),
                            MPIR_Process.rank, 1);
}

static void end_predefined(MPIR_Comm *comm)
{
    destroy(comm);
    MPIR_Release(comm->object.errhandler);
    *MPIR_Predefined_slot(comm->object.handle) = NULL;
    *comm = (MPIR_Comm){.object.handle = comm->object.handle};
}

void MPIR_Comm_end_predefined(void)
{
    end_predefined(&MPIR_self);
    end_predefined(&MPIR_world);
}

/* ---- Questions ---- */

bool MPIR_Comm_is_first_side(const MPIR_Comm *comm)
{
    const MPID_Name ours = MPID_Peer_name(comm->group->peers[0]);
    const MPID_Name theirs = MPID_Peer_name(comm->remote_group->peers[0]);
    return ours.job != theirs.job ? ours.job < theirs.job : ours.rank < theirs.rank;
}

int MPIR_Comm_size(MPIR_Comm *comm, int *size)
{
    *size = comm->group->size;
    return MPI_SUCCESS;
}

int MPIR_Comm_rank(MPIR_Comm *comm, int *rank)
{
    *rank = comm->device.rank;
    return MPI_SUCCESS;
}

int MPIR_Comm_group(MPIR_Comm *comm, MPIR_Group **group)
{
    *group = MPIR_Give(MPIR_Retain(comm->group));
    return MPI_SUCCESS;
}

int MPIR_Comm_test_inter(MPIR_Comm *comm, int *flag)
{
    *flag = MPIR_Comm_is_inter(comm);
    return MPI_SUCCESS;
}

int MPIR_Comm_remote_size(MPIR_Comm *comm, int *size)
{
    *size = comm->remote_group->size;
    return MPI_SUCCESS;
}

int MPIR_Comm_remote_group(MPIR_Comm *comm, MPIR_Group **group)
{
    *group = MPIR_Give(MPIR_Retain(comm->remote_group));
    return MPI_SUCCESS;
}

int MPIR_Comm_compare(MPIR_Comm *a, MPIR_Comm *b, int *result)
{
    int local, remote = MPI_IDENT;
    TRY(MPIR_Group_compare(a->group, b->group, &local));
    if (MPIR_Comm_is_inter(a) != MPIR_Comm_is_inter(b))
        remote = MPI_UNEQUAL;
    else if (MPIR_Comm_is_inter(a))
        TRY(MPIR_Group_compare(a->remote_group, b->remote_group, &remote));

    if (local == MPI_IDENT && remote == MPI_IDENT)
        *result = a == b ? MPI_IDENT : MPI_CONGRUENT;
    else
        *result = local == MPI_UNEQUAL || remote == MPI_UNEQUAL ? MPI_UNEQUAL : MPI_SIMILAR;
    return MPI_SUCCESS;
}

int MPIR_Comm_set_name(MPIR_Comm *comm, const char *name)
{
    char kept[MPI_MAX_OBJECT_NAME];
    MPIR_Name_set(kept, name);
    char *copy = strdup(kept);
    if (!copy)
        return MPIR_No_memory("a name");
    free(comm->name);
    comm->name = copy;
    return MPI_SUCCESS;
}

int MPIR_Comm_get_name(MPIR_Comm *comm, char *name, int *length)
{
    const char *known = !comm ? "MPI_COMM_NULL" : comm->name ? comm->name : "";
    MPIR_Name_get(known, name, length);
    return MPI_SUCCESS;
}
