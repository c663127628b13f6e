/* Spawning: the root opens a port, the launcher starts the new job and tells it the port's name,
 * and that job connects in its MPI_Init. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>

#include "generated/comm.h"
#include "generated/dynamic.h"
#include "mpi/coll/coll.h"
#include "mpi/comm/construct.h"
#include "mpi/dynamic/dynamic.h"
#include "mpi/dynamic/port.h"
#include "mpi/errhan/errhan.h"
#include "mpi/info/info.h"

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

static bool is_this_host(const char *host)
{
    struct utsname system;
    return strcmp(host, "localhost") == 0 ||
           (uname(&system) == 0 && strcmp(host, system.nodename) == 0);
}

/* On success the port is open. */
static int launch(const order *o, char *port)
{
    MPID_Program *programs = calloc(o->count, sizeof *programs + sizeof(variables));
    if (!programs)
        return MPIR_No_memory("the programs to spawn");
    variables *rooms = (variables *)(programs + o->count);
    bool may_leave_node = false;
    for (int i = 0; i < o->count; i++) {
        programs[i] = program_of(o, i, &rooms[i]);
        may_leave_node |= programs[i].host && !is_this_host(programs[i].host);
    }
    int error = MPIR_Port_open(o->infos[0], may_leave_node, port);
    if (!error && (error = MPID_Spawn(programs, o->count, port)))
        MPIR_Close_port(port);
    free(programs);
    return error;
}

static int spawn(const order *o, int root, MPIR_Comm *comm, MPIR_Comm **intercomm, int codes[])
{
    const bool is_root = comm->device.rank == root;
    char port[MPI_MAX_PORT_NAME] = "";
    int total = 0, error = MPI_SUCCESS;
    if (is_root && !(error = check_order(o, &total)))
        error = launch(o, port);
    const bool has_port = is_root && !error;

    error = MPIR_Comm_share_error(error, root, comm);
    if (!error)
        error = MPIR_Port_meet(MPIR_SPAWNER, port, has_port ? o->infos[0] : NULL, root, comm,
                               intercomm);
    if (has_port)
        MPIR_Close_port(port);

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

int MPIR_Connect_to_parent(void)
{
    char port[MPI_MAX_PORT_NAME] = "";
    const int error = MPIR_Process.rank == 0 ? MPID_Parent_port(port, sizeof port) : MPI_SUCCESS;
    TRY(MPIR_Comm_share_error(error, 0, &MPIR_world));
    TRY(MPIR_Port_meet(MPIR_CLIENT, port, NULL, 0, &MPIR_world, &MPIR_parent));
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
