/* Spawning: the root opens a port, the launcher starts the new job and tells it the port's name,
 * and that job connects in its MPI_Init.
 *
 * Only the launcher knows where the new job will run, so a lone root listens on loopback. If the
 * new job finds itself on another machine, the two change roles: it opens a port and publishes it,
 * and the root connects. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "generated/comm.h"
#include "generated/dynamic.h"
#include "include/mpid.h"
#include "mpi/coll/coll.h"
#include "mpi/construct/construct.h"
#include "mpi/dynamic/dynamic.h"
#include "mpi/dynamic/port.h"
#include "mpi/errhan/errhan.h"
#include "mpi/info/info.h"
#include "util/hash.h"

/* The arguments of MPI_Comm_spawn_multiple that are significant at the root. */
typedef struct order {
    int count;
    char *const *commands;
    char **const *arguments; /* or MPI_ARGVS_NULL */
    const int *sizes;
    MPIR_Info *const *infos;
} order;

static int check_order(const order *o, int *total)
{
    if (o->count < 1)
        return MPIR_Bad_value(MPI_ERR_ARG, "count", -1, o->count, "must be at least 1");
    if (!o->commands)
        return MPIR_Bad_null("array_of_commands");
    int sum = 0;
    for (int i = 0; i < o->count; i++) {
        if (!o->commands[i])
            return MPIR_Error(MPI_ERR_ARG, "array_of_commands[%d] is NULL", i);
        if (o->sizes[i] < 1 || __builtin_add_overflow(sum, o->sizes[i], &sum))
            return MPIR_Bad_value(MPI_ERR_ARG, "maxprocs", o->count > 1 ? i : -1, o->sizes[i],
                                  "must be at least 1, and the sum must fit an int");
    }
    *total = sum;
    return MPI_SUCCESS;
}

/* NAME=VALUE lines for the environment of one program's processes. */
typedef struct variables {
    char text[2 * MPI_MAX_INFO_VAL + 64];
} variables;

static const char *write_variables(const MPIR_Info *info, variables *room)
{
    const char *wanted = MPIR_Info_value(info, "env");
    const char *handler = MPIR_Info_value(info, "mpi_initial_errhandler");
    if (!handler)
        return wanted;
    snprintf(room->text, sizeof room->text, MPIR_INITIAL_ERRHANDLER_VARIABLE "=%s%s%s", handler,
             wanted ? "\n" : "", wanted ? wanted : "");
    return room->text;
}

static MPID_Program program_of(const order *o, int i, variables *room)
{
    const MPIR_Info *info = o->infos[i];
    return (MPID_Program){.command = o->commands[i],
                          .arguments = o->arguments ? o->arguments[i] : NULL,
                          .size = o->sizes[i],
                          .directory = MPIR_Info_value(info, "wdir"),
                          .path = MPIR_Info_value(info, "path"),
                          .variables = write_variables(info, room),
                          .host = MPIR_Info_value(info, "host"),
                          .block = MPIR_Info_value(info, "resource_block")};
}

static int launch(const order *o, const char *port)
{
    MPID_Program *programs = calloc(o->count, sizeof *programs + sizeof(variables));
    if (!programs)
        return MPIR_No_memory("the programs to spawn");
    variables *rooms = (variables *)(programs + o->count);
    for (int i = 0; i < o->count; i++)
        programs[i] = program_of(o, i, &rooms[i]);
    const int error = MPID_Spawn(programs, o->count, port);
    free(programs);
    return error;
}

/* The service under which children that cannot reach the parent's port publish their own. */
typedef struct service {
    char name[32];
} service;

static service service_for(const char *parent_port)
{
    service result;
    snprintf(result.name, sizeof result.name, "sluice-spawn-%016" PRIx64,
             hash_string(HASH_START, parent_port));
    return result;
}

static int await_children(const char *port, uint64_t deadline, int *fd)
{
    enum { FIRST_PAUSE_NS = 50000000, LONGEST_PAUSE_NS = 1000000000 };
    char theirs[MPI_MAX_PORT_NAME];
    for (uint64_t pause = FIRST_PAUSE_NS;; pause = size_min(pause * 3 / 2, LONGEST_PAUSE_NS)) {
        for (const uint64_t end = clock_now_ns() + pause; clock_now_ns() < end;) {
            TRY(MPIR_Port_try_accept(port, deadline, fd));
            if (*fd >= 0)
                return MPI_SUCCESS;
            if (clock_now_ns() > deadline)
                return MPIR_Error(MPI_ERR_SPAWN, "the new processes did not call MPI_Init in time");
        }
        TRY(MPID_Check_launcher());
        if (MPIR_Port_is_on_loopback(port) &&
            MPID_Lookup(service_for(port).name, theirs, sizeof theirs) == MPI_SUCCESS)
            return MPIR_Port_connect(theirs, deadline, fd);
    }
}

/* At the root: starts the new job, and gives a socket to its leader. */
static int start_children(const order *o, int *fd)
{
    char port[MPI_MAX_PORT_NAME];
    uint64_t deadline;
    TRY(MPIR_Port_deadline(o->infos[0], true, &deadline));
    TRY(MPIR_Port_open(o->infos[0], false, port));
    int error = launch(o, port);
    if (!error)
        error = await_children(port, deadline, fd);
    MPIR_Close_port(port);
    return error;
}

static int spawn(const order *o, int root, MPIR_Comm *comm, MPIR_Comm **intercomm, int codes[])
{
    int total = 0, fd = -1, error = MPI_SUCCESS;
    if (comm->device.rank == root && !(error = check_order(o, &total)))
        error = start_children(o, &fd);
    error = MPIR_Port_meet(error, fd, root, comm, intercomm);

    /* Either all the processes start, or none does. */
    TRY(MPIR_Coll_bcast(&total, sizeof total, root, comm));
    for (int i = 0; codes != MPI_ERRCODES_IGNORE && i < total; i++)
        codes[i] = error ? MPI_ERR_SPAWN : MPI_SUCCESS;
    return error ? error : MPIR_Comm_give(intercomm, NULL);
}

int MPIR_Comm_spawn(const char *command, char **arguments, int size, MPIR_Info *info, int root,
                    MPIR_Comm *comm, MPIR_Comm **intercomm, int codes[])
{
    const order o = {1, (char *const *)&command, &arguments, &size, &info};
    return spawn(&o, root, comm, intercomm, codes);
}

int MPIR_Comm_spawn_multiple(int count, char **commands, char ***arguments, const int sizes[],
                             MPIR_Info *const infos[], int root, MPIR_Comm *comm,
                             MPIR_Comm **intercomm, int codes[])
{
    const order o = {count, commands, arguments, sizes, infos};
    return spawn(&o, root, comm, intercomm, codes);
}

/* ---- In the spawned job ---- */

static int await_parent(const char *parent_port, uint64_t deadline, int *fd)
{
    char port[MPI_MAX_PORT_NAME];
    const service ours = service_for(parent_port);
    TRY(MPIR_Port_open(NULL, true, port));
    int error = MPID_Publish(ours.name, port);
    if (!error) {
        error = MPIR_Port_accept(port, deadline, fd);
        MPID_Unpublish(ours.name);
    }
    MPIR_Close_port(port);
    return error;
}

static int reach_parent(int *fd)
{
    char port[MPI_MAX_PORT_NAME];
    uint64_t deadline;
    TRY(MPID_Parent_port(port, sizeof port));
    TRY(MPIR_Port_deadline(NULL, true, &deadline));
    return MPIR_Port_is_on_loopback(port) && MPID_Parent_is_far()
               ? await_parent(port, deadline, fd)
               : MPIR_Port_connect(port, deadline, fd);
}

int MPIR_Connect_to_parent(void)
{
    int fd = -1;
    const int error = MPIR_Process.rank == 0 ? reach_parent(&fd) : MPI_SUCCESS;
    TRY(MPIR_Port_meet(error, fd, 0, &MPIR_world, &MPIR_parent));
    MPIR_Give(MPIR_parent);
    return MPIR_Comm_set_name(MPIR_parent, "MPI_COMM_PARENT");
}

int MPIR_Release_parent(void)
{
    MPIR_Comm *parent = MPIR_parent;
    return parent ? MPIR_Comm_free(&parent) : MPI_SUCCESS;
}

/* Every call gives the same handle, and the program frees it once at most. */
int MPIR_Comm_get_parent(MPIR_Comm **parent)
{
    *parent = MPIR_parent;
    return MPI_SUCCESS;
}
