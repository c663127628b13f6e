/* The world model: MPI_Init to MPI_Finalize, once in a process's life. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#include "generated/init.h"
#include "mpi/check/check.h"
#include "mpi/coll/coll.h"
#include "mpi/construct/construct.h"
#include "mpi/core/error.h"
#include "mpi/dynamic/dynamic.h"
#include "mpi/info/info.h"
#include "mpi/init/init.h"
#include "mpi/pt2pt/buffer.h"

/* Read without a lock. Whoever sees RUNNING also sees the two below. */
static _Atomic enum { NOT_STARTED, RUNNING, FINALIZED } stage;
static pthread_t main_thread;
static int thread_level;

int MPIR_Not_running(void)
{
    MPID_Lock_always();
    MPIR_Set_up(); /* if this is the program's first call, the error needs its handler */
    MPID_Unlock_always();
    if (stage == FINALIZED)
        return MPIR_Error(MPI_ERR_OTHER, "called after MPI_Finalize");
    return MPIR_Error(MPI_ERR_OTHER, "called before MPI_Init, and outside any session");
}

int MPIR_Init_thread(int *argc, char ***argv, int required, int *provided)
{
    (void)argc, (void)argv;
    if (stage != NOT_STARTED)
        return MPIR_Error(MPI_ERR_OTHER, "MPI has already been %s",
                          stage == RUNNING ? "initialized" : "finalized");
    const int level = MPIR_Thread_level_offered(required);
    if (level < 0)
        return MPIR_Bad_value(MPI_ERR_ARG, "required", -1, required,
                              "must be one of the MPI_THREAD_ constants");
    TRY(MPIR_Add_user(level));
    thread_level = *provided = level;
    main_thread = pthread_self();
    TRY(MPIR_Comm_start_predefined());
    TRY(MPIR_Comm_place(&(MPIR_Comm *){&MPIR_self}));
    TRY(MPIR_Info_fill_environment(level));
    /* Programs that were built for MPICH, such as LAMMPS, pass GPU buffers only if they find this.
     */
    if (MPIR_ABI_IS_MPICH && MPID_Gpu_has_driver())
        setenv("MPICH_GPU_SUPPORT_ENABLED", "1", false);
    if (MPIR_Process.spawned)
        TRY(MPIR_Connect_to_parent());
    stage = RUNNING;
    return MPI_SUCCESS;
}

int MPIR_Init(int *argc, char ***argv)
{
    int provided;
    return MPIR_Init_thread(argc, argv, MPI_THREAD_SINGLE, &provided);
}

static int check_running(void)
{
    if (stage == NOT_STARTED)
        return MPIR_Error(MPI_ERR_OTHER, "called before MPI_Init");
    return stage == FINALIZED ? MPIR_Not_running() : MPI_SUCCESS;
}

/* A barrier on a new communicator of the world's ranks, which it returns. On MPI_COMM_WORLD the
 * program's own mismatched collectives could disturb it. */
static int await_all_ranks(MPIR_Comm **all)
{
    const uint64_t context = MPIR_world.device.context + MPIR_CONTEXT_CONSTRUCTION;
    TRY(MPIR_Comm_new(context, MPIR_world.group, NULL, NULL, all));
    (*all)->device.qos = MPIR_world.device.qos;
    const int error = MPIR_Coll_barrier(*all);
    if (error)
        MPIR_Release(*all);
    else
        MPIR_Coll_end_world();
    return error;
}

static int end_communication(MPIR_Comm **all)
{
    TRY(MPIR_Release_parent());
    TRY(MPIR_Slot_clear(&MPIR_self.buffer));
    TRY(MPIR_Slot_clear(&MPIR_world.buffer));
    TRY(MPIR_Slot_clear(&MPIR_process_buffer));
    return await_all_ranks(all);
}

int MPIR_Finalize(void)
{
    TRY(check_running());
    /* Libraries clean up in the callbacks of MPI_COMM_SELF, where all of MPI must still work. */
    TRY(MPIR_Attr_clear_comm(&MPIR_self));
    TRY(MPIR_Attr_clear_comm(&MPIR_world));
    if (MPIR_tools.check)
        MPIR_Check_finalizing();
    MPIR_Comm *all;
    int error = end_communication(&all);
    if (MPIR_tools.check)
        MPIR_Check_finalized(error ? NULL : all);
    TRY(error);
    error = MPIR_Remove_world(all);
    stage = FINALIZED;
    return error;
}

int MPIR_Initialized(int *flag)
{
    *flag = stage != NOT_STARTED;
    return MPI_SUCCESS;
}

int MPIR_Finalized(int *flag)
{
    *flag = stage == FINALIZED;
    return MPI_SUCCESS;
}

/* Libraries ask these two in programs that use only sessions, too. */
int MPIR_Query_thread(int *provided)
{
    const int without_world = MPID_threads_enabled ? MPI_THREAD_MULTIPLE : MPI_THREAD_SERIALIZED;
    *provided = stage == NOT_STARTED ? without_world : thread_level;
    return MPI_SUCCESS;
}

int MPIR_Is_thread_main(int *flag)
{
    *flag = stage != NOT_STARTED && pthread_equal(main_thread, pthread_self());
    return MPI_SUCCESS;
}

/* Whatever the communicator, the whole job ends. */
int MPIR_Abort(MPIR_Comm *comm, int code)
{
    (void)comm;
    char message[80];
    snprintf(message, sizeof message, "MPI_Abort on rank %d with error code %d", MPIR_Process.rank,
             code);
    /* An exit status has eight bits. The launcher's client turns 0 into 1. */
    MPID_Abort(code & 255, message);
}
