/* Starting and ending the library, for the world model and for sessions alike. */
#include <pthread.h>
#include <string.h>

#include "mpi/check/check.h"
#include "mpi/coll/coll.h"
#include "mpi/construct/construct.h"
#include "mpi/datatype/datatype.h"
#include "mpi/dynamic/dynamic.h"
#include "mpi/errhan/errhan.h"
#include "mpi/group/group.h"
#include "mpi/info/info.h"
#include "mpi/init/explain.h"
#include "mpi/init/init.h"
#include "mpi/op/op.h"
#include "mpi/profile/arguments.h"
#include "mpi/profile/profile.h"
#include "mpi/pt2pt/buffer.h"
#include "mpi/pt2pt/message.h"
#include "mpi/request/request.h"
#include "mpi/watch/watch.h"

bool MPIR_is_running, MPIR_runs_unwatched, MPIR_runs_alone;
static int users; /* how many of the world model and the sessions are open */

void MPIR_Set_up(void)
{
    static bool is_set_up;
    if (is_set_up)
        return;
    is_set_up = true;
    MPIR_Errhandler_set_up();
    MPIR_Info_set_up();
    MPIR_Group_set_up();
    MPIR_Datatype_set_up();
    MPIR_Op_set_up();
    MPIR_Message_set_up();
    MPID_Explainer_set(&MPIR_explainer);
    MPID_Collective_namer_set(MPIR_Coll_name_message);
}

/* The device lets go of the big lock while it starts and ends, so that takes one of its own. */
static pthread_mutex_t users_mutex = PTHREAD_MUTEX_INITIALIZER;

static void lock_users(void)
{
    const int depth = MPID_Lock_suspend();
    pthread_mutex_lock(&users_mutex);
    MPID_Lock_resume(depth);
}

static int start(void)
{
    TRY(MPIR_Request_prepare());
    TRY(MPID_Init());
    MPIR_Tools_read();
    MPIR_Attr_start();
    MPIR_Publish_last_code();
    MPIR_Request_observer = MPIR_tools.trace ? MPIR_Profile_concluded : NULL;
    const int error = MPIR_Profile_start();
    if (error)
        MPID_Finalize();
    return error;
}

/* Every step is taken, whether or not an earlier one failed. */
static int end(bool with_job)
{
    MPIR_Profile_stop();
    MPIR_Port_close_all();
    const int buffer_error = MPIR_Slot_clear(&MPIR_process_buffer);
    const int collectives_error = MPIR_Coll_end();
    const int device_error = with_job ? MPID_Finalize_job() : MPID_Finalize();
    MPIR_Request_end();
    return buffer_error ? buffer_error : collectives_error ? collectives_error : device_error;
}

static void set_if_changed(bool *flag, bool value)
{
    if (*flag != value)
        *flag = value;
}

static void publish_state(void)
{
    const bool is_watched = atomic_load_explicit(&MPIR_calls_are_watched, memory_order_relaxed);
    set_if_changed(&MPIR_is_running, users > 0);
    set_if_changed(&MPIR_runs_unwatched, users > 0 && !is_watched);
    set_if_changed(&MPIR_runs_alone, users > 0 && !is_watched && !MPID_threads_enabled);
}

int MPIR_Add_user(int thread_level)
{
    if (thread_level == MPI_THREAD_MULTIPLE)
        MPID_Threads_enable();
    lock_users();
    int error = users == 0 ? start() : MPI_SUCCESS;
    if (!error && MPIR_tools.check) {
        error = MPIR_Check_start(thread_level);
        if (error && users == 0)
            end(false);
    }
    if (!error && thread_level == MPI_THREAD_MULTIPLE)
        MPIR_Comm_enable_endpoints();
    users += !error;
    publish_state();
    pthread_mutex_unlock(&users_mutex);
    return error;
}

static int remove_user_and_unlock(bool with_job)
{
    const int error = users == 1 ? end(with_job) : MPI_SUCCESS;
    users--;
    publish_state();
    pthread_mutex_unlock(&users_mutex);
    return error;
}

int MPIR_Remove_user(void)
{
    lock_users();
    if (users == 1 && MPIR_tools.check)
        MPIR_Check_sessions_end();
    return remove_user_and_unlock(false);
}

static bool world_spans_nodes(void)
{
    for (int rank = 1; rank < MPIR_Process.size; rank++)
        if (MPID_Peer_node(rank) != MPID_Peer_node(0))
            return true;
    return false;
}

/* Ranks that a network channel links close it together, unless any of them still has a session. */
int MPIR_Remove_world(MPIR_Comm *all)
{
    MPIR_Profile_finalize();
    lock_users();
    MPI_Count most_users = users;
    const int error =
        world_spans_nodes() ? MPIR_Coll_allreduce(&most_users, 1, MPI_MAX, all) : MPI_SUCCESS;
    MPIR_Release(all);
    MPIR_Comm_end_predefined();
    const int end_error = remove_user_and_unlock(!error && most_users == 1);
    return error ? error : end_error;
}

/* ---- Thread levels ---- */

static const struct {
    int level;
    const char *name;
} thread_levels[] = {
    {MPI_THREAD_SINGLE, "MPI_THREAD_SINGLE"},
    {MPI_THREAD_FUNNELED, "MPI_THREAD_FUNNELED"},
    {MPI_THREAD_SERIALIZED, "MPI_THREAD_SERIALIZED"},
    {MPI_THREAD_MULTIPLE, "MPI_THREAD_MULTIPLE"},
};

const char *MPIR_Thread_level_name(int level)
{
    for (size_t i = 0; i < COUNT_OF(thread_levels); i++)
        if (thread_levels[i].level == level)
            return thread_levels[i].name;
    return NULL;
}

int MPIR_Thread_level_named(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(thread_levels); i++)
        if (strcmp(thread_levels[i].name, name) == 0)
            return thread_levels[i].level;
    return -1;
}

int MPIR_Thread_level_offered(int required)
{
    if (!MPIR_Thread_level_name(required))
        return -1;
    return required == MPI_THREAD_MULTIPLE && !SLUICE_THREADS ? MPI_THREAD_SERIALIZED : required;
}
