/* Sessions. */
#include "mpi/group/session.h"
#include "generated/init.h"
#include "mpi/errhan/errhan.h"
#include "mpi/info/info.h"
#include "mpi/init/init.h"
#include "mpi/pt2pt/buffer.h"

int MPIR_Session_init(MPIR_Info *info, MPIR_Errhandler *errhandler, MPIR_Session **result)
{
    TRY(MPIR_Errhandler_check(errhandler, MPIR_KIND_SESSION));
    const char *wish = MPIR_Info_value(info, "thread_level");
    const int level =
        MPIR_Thread_level_offered(wish ? MPIR_Thread_level_named(wish) : MPI_THREAD_MULTIPLE);
    if (level < 0)
        return MPIR_Error(MPI_ERR_ARG,
                          "thread_level is \"%s\", but must name one of the MPI_THREAD_ constants",
                          wish);
    MPIR_Session *session = MPIR_Object_new(MPIR_KIND_SESSION, sizeof *session, NULL);
    if (!session)
        return MPIR_No_memory("a session");
    session->thread_level = level;
    session->object.errhandler = MPIR_Retain(errhandler);

    /* A level binds one session only: other threads may be in other sessions at the same time. */
    const bool is_threaded = level != MPI_THREAD_SINGLE;
    const int error =
        MPIR_Add_user(is_threaded ? MPIR_Thread_level_offered(MPI_THREAD_MULTIPLE) : level);
    if (error)
        MPIR_Release(session);
    else
        *result = MPIR_Give(session);
    return error;
}

int MPIR_Session_finalize(MPIR_Session **finalized)
{
    MPIR_Session *session = *finalized;
    TRY(MPIR_Slot_clear(&session->buffer));
    TRY(MPIR_Take_back(session, "session"));
    const int error = MPIR_Remove_user();
    if (error)
        MPIR_Blame(&session->object);
    MPIR_Release(session);
    *finalized = NULL;
    return error;
}

static int describe(MPIR_Info *info, const void *subject)
{
    const MPIR_Session *session = subject;
    TRY(MPIR_Info_set(info, "thread_level", MPIR_Thread_level_name(session->thread_level)));
    return MPIR_Info_set_memory_kinds(info);
}

int MPIR_Session_get_info(MPIR_Session *session, MPIR_Info **info)
{
    return MPIR_Info_make(describe, session, info);
}

int MPIR_Session_attach_buffer(MPIR_Session *session, void *memory, MPI_Count size)
{
    return MPIR_Slot_attach(&session->buffer, memory, size);
}

int MPIR_Session_detach_buffer(MPIR_Session *session, void *memory_address, MPI_Count *size)
{
    return MPIR_Slot_detach(&session->buffer, memory_address, size);
}

int MPIR_Session_flush_buffer(MPIR_Session *session)
{
    return MPIR_Slot_flush(&session->buffer);
}

int MPIR_Session_iflush_buffer(MPIR_Session *session, MPIR_Request **request)
{
    return MPIR_Slot_iflush(&session->buffer, session, request);
}
