/* Error handlers, and the way of an error from a binding to its handler. */
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

#include "generated/errhan.h"
#include "mpi/comm/comm.h"
#include "mpi/errhan/errhan.h"

typedef union handler_function {
    MPI_Comm_errhandler_function *comm;
    MPI_File_errhandler_function *file;
    MPI_Session_errhandler_function *session;
    MPI_Win_errhandler_function *win;
} handler_function;

/* The predefined ones serve any kind, and have no function. */
struct MPIR_Errhandler {
    MPIR_Object object;
    MPIR_Kind serves;
    handler_function function;
};

/* MPI_ERRORS_ABORT may end more processes than its object has, and here ends the job too. */
static MPIR_Errhandler errors_are_fatal, errors_abort, errors_return;

/* It serves outside the world model, and the communicators that have no handler of their own. */
static MPIR_Errhandler *initial = &errors_are_fatal;

MPIR_Object MPIR_null_file;

const char *MPIR_Initial_errhandler_name(void)
{
    return initial == &errors_return  ? "mpi_errors_return"
           : initial == &errors_abort ? "mpi_errors_abort"
                                      : "mpi_errors_are_fatal";
}

void MPIR_Errhandler_set_up(void)
{
    const char *name = getenv(MPIR_INITIAL_ERRHANDLER_VARIABLE);
    if (name && strcasecmp(name, "mpi_errors_return") == 0)
        initial = &errors_return;
    if (name && strcasecmp(name, "mpi_errors_abort") == 0)
        initial = &errors_abort;
    MPIR_Object_predefine(&errors_are_fatal, MPIR_KIND_ERRHANDLER, (intptr_t)MPI_ERRORS_ARE_FATAL);
    MPIR_Object_predefine(&errors_abort, MPIR_KIND_ERRHANDLER, (intptr_t)MPI_ERRORS_ABORT);
    MPIR_Object_predefine(&errors_return, MPIR_KIND_ERRHANDLER, (intptr_t)MPI_ERRORS_RETURN);
    MPIR_null_file = (MPIR_Object){.handle = (MPIR_Handle)(intptr_t)MPI_FILE_NULL,
                                   .kind = MPIR_KIND_FILE,
                                   .errhandler = &errors_return};
}

static MPIR_Errhandler *handler_of(const MPIR_Object *owner)
{
    if (owner->errhandler)
        return owner->errhandler;
    return owner->kind == MPIR_KIND_WIN ? &errors_are_fatal : initial;
}

/* ---- Raising ---- */

static _Thread_local MPIR_Object *blamed;

/* "MPI_Send on rank 3", or the call alone if the process has never joined its job. */
typedef struct {
    char text[96];
} place;

static place place_of(const char *call)
{
    place result;
    snprintf(result.text, sizeof result.text, MPIR_Process.size > 0 ? "%s on rank %d" : "%s", call,
             MPIR_Process.rank);
    return result;
}

static _Noreturn void end_job(int code, const char *call)
{
    char cause[MPI_MAX_ERROR_STRING], message[2 * MPI_MAX_ERROR_STRING];
    MPIR_Describe(code, cause);
    const int error_class = MPIR_Class_of(code);
    const char *class_name = MPIR_Class_name(error_class);
    if (class_name)
        snprintf(message, sizeof message, "%s: %s (%s)", place_of(call).text, cause, class_name);
    else
        snprintf(message, sizeof message, "%s: %s (code %d)", place_of(call).text, cause, code);
    /* Shells give a meaning of their own to the statuses above 125. */
    MPID_Abort(error_class > 0 && error_class <= 125 ? error_class : 1, message);
}

/* Programs built for MPICH may count on its habit: a communicator or window that was never given
 * a handler, nor inherited one that was given, has its errors handled as MPI_COMM_WORLD's are. */
static const MPIR_Object *answerable_for(const MPIR_Object *owner)
{
    return MPIR_ABI_IS_MPICH && !owner->errhandler ? &MPIR_world.object : owner;
}

static bool is_fatal(const MPIR_Errhandler *handler)
{
    return handler == &errors_are_fatal || handler == &errors_abort;
}

/* Returns the code as the handler left it. */
static int call_function(const MPIR_Errhandler *handler, const MPIR_Object *owner, int code)
{
    /* Once the lock is dropped, another thread may free both. */
    const handler_function function = handler->function;
    const intptr_t handle = MPIR_Handle_for_callback(&handler->object, owner);
    const MPIR_Kind kind = owner->kind;
    const int depth = MPID_Lock_suspend();
    if (kind == MPIR_KIND_COMM)
        function.comm(&(MPI_Comm){(MPI_Comm)handle}, &code);
    else if (kind == MPIR_KIND_FILE)
        function.file(&(MPI_File){(MPI_File)handle}, &code);
    else if (kind == MPIR_KIND_SESSION)
        function.session(&(MPI_Session){(MPI_Session)handle}, &code);
    else
        function.win(&(MPI_Win){(MPI_Win)handle}, &code);
    MPID_Lock_resume(depth);
    return code;
}

static int handle(const void *object, int code, const char *call)
{
    const MPIR_Object *owner = answerable_for(object);
    const MPIR_Errhandler *handler = handler_of(owner);
    if (is_fatal(handler))
        end_job(code, call);
    return handler == &errors_return ? code : call_function(handler, owner, code);
}

static int call_handler(const void *object, int code, const char *call)
{
    handle(object, code, call);
    return MPI_SUCCESS;
}

/* The code that the program gets, whose message also says where the error happened. */
static int with_place(int code, const char *call)
{
    const int error_class = MPIR_Class_of(code);
    if (error_class == MPI_ERR_IN_STATUS)
        return error_class; /* programs compare the result with it */
    char cause[MPI_MAX_ERROR_STRING];
    if (!MPID_Error_text(code, cause, sizeof cause))
        return MPIR_Code_to_give(code);
    return MPIR_Code_to_give(MPIR_Error(error_class, "%s: %s", place_of(call).text, cause));
}

/* The standard names MPI_COMM_SELF. Until MPI-4 it named MPI_COMM_WORLD, which programs rely on. */
static MPIR_Object *default_owner(void)
{
    return MPIR_self.object.errhandler ? &MPIR_self.object : &MPIR_world.object;
}

bool MPIR_Errors_are_fatal(const MPIR_Object *owner)
{
    return is_fatal(handler_of(answerable_for(owner ? owner : default_owner())));
}

void MPIR_Blame(MPIR_Object *owner)
{
    if (!blamed)
        blamed = MPIR_Retain(owner);
}

void MPIR_Blame_handler(MPIR_Errhandler *handler, MPIR_Kind kind)
{
    static _Thread_local MPIR_Object unborn;
    const intptr_t null =
        kind == MPIR_KIND_COMM ? (intptr_t)MPI_COMM_NULL : (intptr_t)MPI_SESSION_NULL;
    unborn = (MPIR_Object){.handle = (MPIR_Handle)null, .kind = kind, .errhandler = handler};
    if (handler && (MPIR_Is_predefined(handler) || handler->serves == kind))
        MPIR_Blame(&unborn);
}

int MPIR_Raise(int code, const char *call, MPIR_Object *owner)
{
    MPID_Lock();
    MPIR_Object *culprit = blamed;
    blamed = NULL;
    if (!owner)
        owner = culprit ? culprit : default_owner();
    if (!is_fatal(handler_of(answerable_for(owner))))
        code = with_place(code, call);
    /* As in MPICH, a file's handler may change the code that the call returns. */
    const bool may_change = owner->kind == MPIR_KIND_FILE;
    const int changed = handle(owner, code, call);
    MPIR_Release(culprit);
    MPID_Unlock();
    return may_change ? changed : code;
}

/* ---- The same four calls for each kind of object ---- */

static int create(MPIR_Kind kind, handler_function function, MPIR_Errhandler **result)
{
    MPIR_Errhandler *handler = MPIR_Object_new(MPIR_KIND_ERRHANDLER, sizeof *handler, NULL);
    if (!handler)
        return MPIR_No_memory("an error handler");
    handler->serves = kind;
    handler->function = function;
    *result = MPIR_Give(handler);
    return MPI_SUCCESS;
}

int MPIR_Errhandler_check(const MPIR_Errhandler *handler, MPIR_Kind kind)
{
    if (MPIR_Is_predefined(handler) || handler->serves == kind)
        return MPI_SUCCESS;
    return MPIR_Bad_object(MPI_ERR_ARG, "errhandler", -1, handler,
                           "was created for another kind of object");
}

static int set(void *object, MPIR_Errhandler *handler)
{
    MPIR_Object *owner = object;
    TRY(MPIR_Errhandler_check(handler, owner->kind));
    MPIR_Retain(handler);
    MPIR_Release(owner->errhandler);
    owner->errhandler = handler;
    return MPI_SUCCESS;
}

static int get(const void *object, MPIR_Errhandler **handler)
{
    *handler = MPIR_Give(MPIR_Retain(handler_of(object)));
    return MPI_SUCCESS;
}

/* A predefined handler may be freed too, because the program frees whatever `get` gave it. */
int MPIR_Errhandler_free(MPIR_Errhandler **handler)
{
    if (!MPIR_Is_predefined(*handler))
        TRY(MPIR_Take_back(*handler, "errhandler"));
    MPIR_Release(*handler);
    *handler = NULL;
    return MPI_SUCCESS;
}

static void *file_or_null(MPIR_File *file)
{
    return file ? (void *)file : &MPIR_null_file;
}

int MPIR_Comm_create_errhandler(MPI_Comm_errhandler_function *function, MPIR_Errhandler **handler)
{
    return create(MPIR_KIND_COMM, (handler_function){.comm = function}, handler);
}

int MPIR_Comm_set_errhandler(MPIR_Comm *comm, MPIR_Errhandler *handler)
{
    return set(comm, handler);
}

int MPIR_Comm_get_errhandler(MPIR_Comm *comm, MPIR_Errhandler **handler)
{
    return get(comm, handler);
}

int MPIR_Comm_call_errhandler(MPIR_Comm *comm, int code)
{
    return call_handler(comm, code, "MPI_Comm_call_errhandler");
}

int MPIR_File_create_errhandler(MPI_File_errhandler_function *function, MPIR_Errhandler **handler)
{
    return create(MPIR_KIND_FILE, (handler_function){.file = function}, handler);
}

int MPIR_File_set_errhandler(MPIR_File *file, MPIR_Errhandler *handler)
{
    return set(file_or_null(file), handler);
}

int MPIR_File_get_errhandler(MPIR_File *file, MPIR_Errhandler **handler)
{
    return get(file_or_null(file), handler);
}

int MPIR_File_call_errhandler(MPIR_File *file, int code)
{
    return call_handler(file_or_null(file), code, "MPI_File_call_errhandler");
}

int MPIR_Session_create_errhandler(MPI_Session_errhandler_function *function,
                                   MPIR_Errhandler **handler)
{
    return create(MPIR_KIND_SESSION, (handler_function){.session = function}, handler);
}

int MPIR_Session_set_errhandler(MPIR_Session *session, MPIR_Errhandler *handler)
{
    return set(session, handler);
}

int MPIR_Session_get_errhandler(MPIR_Session *session, MPIR_Errhandler **handler)
{
    return get(session, handler);
}

int MPIR_Session_call_errhandler(MPIR_Session *session, int code)
{
    return call_handler(session, code, "MPI_Session_call_errhandler");
}

int MPIR_Win_create_errhandler(MPI_Win_errhandler_function *function, MPIR_Errhandler **handler)
{
    return create(MPIR_KIND_WIN, (handler_function){.win = function}, handler);
}

int MPIR_Win_set_errhandler(MPIR_Win *win, MPIR_Errhandler *handler)
{
    return set(win, handler);
}

int MPIR_Win_get_errhandler(MPIR_Win *win, MPIR_Errhandler **handler)
{
    return get(win, handler);
}

int MPIR_Win_call_errhandler(MPIR_Win *win, int code)
{
    return call_handler(win, code, "MPI_Win_call_errhandler");
}
