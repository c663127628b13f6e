/* Starting and ending the tool interface, and what its kinds of variables have in common. */
#include "mpi/tool/tool.h"

#include <stdio.h>
#include <string.h>

#include "mpi/init/init.h"

static int users;

int MPIR_T_init_thread(int required, int *provided)
{
    if (users == 0 && !MPIR_Is_running() && MPID_Settings_read(false) != MPID_SUCCESS)
        return MPI_T_ERR_CANNOT_INIT;
    users++;
    *provided = required; /* every call takes the lock */
    return MPI_SUCCESS;
}

int MPIR_T_finalize(void)
{
    TRY(MPIR_T_Ready());
    if (--users == 0)
        MPIR_T_Free_sessions();
    return MPI_SUCCESS;
}

int MPIR_T_Ready(void)
{
    return users > 0 ? MPI_SUCCESS : MPI_T_ERR_NOT_INITIALIZED;
}

int MPIR_T_Count(MPIR_T_List *list, int *count)
{
    TRY(MPIR_T_Ready());
    for (*count = 0; list(*count);)
        ++*count;
    return MPI_SUCCESS;
}

int MPIR_T_At(MPIR_T_List *list, int index, const MPID_Variable **variable)
{
    TRY(MPIR_T_Ready());
    *variable = list(index);
    return *variable ? MPI_SUCCESS : MPI_T_ERR_INVALID_INDEX;
}

int MPIR_T_Find(MPIR_T_List *list, const char *name, int *index)
{
    TRY(MPIR_T_Ready());
    for (int i = 0; list(i); i++) {
        if (strcmp(list(i)->name, name) == 0) {
            *index = i;
            return MPI_SUCCESS;
        }
    }
    return MPI_T_ERR_INVALID_NAME;
}

void MPIR_T_String_out(const char *string, char *buffer, int *length)
{
    if (!length)
        return;
    if (buffer && *length > 0) {
        snprintf(buffer, (size_t)*length, "%s", string);
        string = buffer;
    }
    *length = (int)strlen(string) + 1;
}
