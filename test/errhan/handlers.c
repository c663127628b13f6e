/* Which handler an error reaches, and with which object and code. */
// test: ranks=2 layouts=shm
#include "support/check.h"

static int calls, last_code;
static MPI_Comm last_comm;
static MPI_Session last_session;
static MPI_Win last_win;

static void on_comm_error(MPI_Comm *comm, int *code, ...)
{
    calls++, last_comm = *comm, last_code = *code;
}

static void on_session_error(MPI_Session *session, int *code, ...)
{
    calls++, last_session = *session, last_code = *code;
}

static void on_win_error(MPI_Win *win, int *code, ...)
{
    calls++, last_win = *win, last_code = *code;
}

static void on_file_error(MPI_File *file, int *code, ...)
{
    CHECK(*file == MPI_FILE_NULL);
    calls++, last_code = *code;
}

static void check_one_call(int code)
{
    CHECK_EQ(calls, 1);
    CHECK_EQ(last_code, code);
    calls = 0;
}

static void a_handler_is_inherited_and_outlives_its_handle(void)
{
    MPI_Errhandler handler, found;
    MPI_Comm parent, child;
    MPI_Comm_dup(MPI_COMM_WORLD, &parent);
    MPI_Comm_get_errhandler(parent, &found);
    CHECK(found == MPI_ERRORS_ARE_FATAL);
    MPI_Errhandler_free(&found);
    MPI_Comm_create_errhandler(on_comm_error, &handler);
    MPI_Comm_set_errhandler(parent, handler);
    MPI_Comm_split(parent, 0, 0, &child);
    MPI_Comm_get_errhandler(child, &found);
    CHECK(found == handler);
    MPI_Errhandler_free(&found);
    MPI_Errhandler_free(&handler);
    MPI_Comm_free(&parent);

    const int code = MPI_Send(NULL, 0, MPI_INT, 5, 0, child);
    check_one_call(code);
    CHECK(last_comm == child);
    CHECK_ERROR(code, MPI_ERR_RANK,
                world_rank() ? "MPI_Send on rank 1: dest is 5" : "MPI_Send on rank 0: dest is 5");
    CHECK_EQ(MPI_Comm_call_errhandler(child, MPI_ERR_IO), MPI_SUCCESS);
    check_one_call(MPI_ERR_IO);
    MPI_Comm_free(&child);
}

static void errors_without_an_object_prefer_self(void)
{
    MPI_Errhandler handler;
    int size;
    MPI_Comm_create_errhandler(on_comm_error, &handler);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, handler);
    check_one_call(MPI_Group_size(MPI_GROUP_NULL, &size));
    CHECK(last_comm == MPI_COMM_WORLD);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, handler);
    check_one_call(MPI_Group_size(MPI_GROUP_NULL, &size));
    CHECK(last_comm == MPI_COMM_SELF);
    MPI_Errhandler_free(&handler);
}

static void sessions_have_handlers(void)
{
    MPI_Errhandler handler, found;
    MPI_Session session;
    MPI_Group group;
    MPI_Session_create_errhandler(on_session_error, &handler);
    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_RETURN, &session);
    MPI_Session_set_errhandler(session, handler);
    MPI_Session_get_errhandler(session, &found);
    CHECK(found == handler);
    MPI_Errhandler_free(&found);
    check_one_call(MPI_Group_from_session_pset(session, "mpi://NOBODY", &group));
    CHECK(last_session == session);
    MPI_Session_call_errhandler(session, MPI_ERR_IO);
    check_one_call(MPI_ERR_IO);
    MPI_Session_finalize(&session);

    MPI_Info info;
    MPI_Info_create(&info);
    MPI_Info_set(info, "thread_level", "plenty");
    check_one_call(MPI_Session_init(info, handler, &session));
    CHECK(last_session == MPI_SESSION_NULL);
    CHECK_ERROR(last_code, MPI_ERR_ARG, "plenty");
    MPI_Info_free(&info);

    check_one_call(MPI_Comm_set_errhandler(MPI_COMM_SELF, handler));
    CHECK_ERROR(last_code, MPI_ERR_ARG, "another kind of object");
    MPI_Errhandler_free(&handler);
}

static void windows_have_handlers(void)
{
    MPI_Errhandler handler;
    MPI_Win win;
    MPI_Win_create_dynamic(MPI_INFO_NULL, MPI_COMM_WORLD, &win);
    MPI_Win_get_errhandler(win, &handler);
    CHECK(handler == MPI_ERRORS_ARE_FATAL);
#if !defined MPI_ABI_VERSION && !defined OPEN_MPI
    /* The world's handler stands in, and must not be given a window for a communicator. */
    check_one_call(MPI_Win_delete_attr(win, MPI_WIN_BASE));
    CHECK(last_comm == MPI_COMM_WORLD);
#endif
    MPI_Win_create_errhandler(on_win_error, &handler);
    MPI_Win_set_errhandler(win, handler);
    MPI_Errhandler_free(&handler);
    check_one_call(MPI_Win_delete_attr(win, MPI_WIN_BASE));
    CHECK(last_win == win);
    MPI_Win_call_errhandler(win, MPI_ERR_IO);
    check_one_call(MPI_ERR_IO);
    MPI_Win_free(&win);
}

static void the_null_file_has_a_handler(void)
{
    MPI_Errhandler handler;
    MPI_File_get_errhandler(MPI_FILE_NULL, &handler);
    CHECK(handler == MPI_ERRORS_RETURN);
    MPI_File_create_errhandler(on_file_error, &handler);
    MPI_File_set_errhandler(MPI_FILE_NULL, handler);
    MPI_Errhandler_free(&handler);
    MPI_File_call_errhandler(MPI_FILE_NULL, MPI_ERR_IO);
    check_one_call(MPI_ERR_IO);
    MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_RETURN);
}

static void the_removed_calls_work_in_mpichs_abi(void)
{
#ifndef MPI_ABI_VERSION
    MPI_Errhandler handler, found;
    MPI_Errhandler_create(on_comm_error, &handler);
    MPI_Errhandler_set(MPI_COMM_WORLD, handler);
    MPI_Errhandler_get(MPI_COMM_WORLD, &found);
    CHECK(found == handler);
    MPI_Errhandler_free(&found);
    MPI_Errhandler_free(&handler);
#endif
}

int main(void)
{
    MPI_Init(NULL, NULL);
    a_handler_is_inherited_and_outlives_its_handle();
    errors_without_an_object_prefer_self();
    sessions_have_handlers();
    windows_have_handlers();
    the_null_file_has_a_handler();
    the_removed_calls_work_in_mpichs_abi();
    return MPI_Finalize();
}
