/* Control variables: the settings, which can be written while MPI is not running. A handle is the
 * address of the device's description of one. */
#include <stdio.h>
#include <string.h>

#include "mpi/init/init.h"
#include "mpi/tool/tool.h"

static MPI_Datatype datatype_of(const MPID_Variable *setting)
{
    if (setting->kind == MPID_VARIABLE_TEXT)
        return MPI_CHAR;
    const bool is_int =
        setting->kind == MPID_VARIABLE_FLAG || setting->kind == MPID_VARIABLE_NUMBER;
    return is_int ? MPI_INT : MPI_UNSIGNED_LONG_LONG;
}

static int index_of(MPI_T_cvar_handle handle, int *index)
{
    TRY(MPIR_T_Ready());
    for (*index = 0; MPID_Setting(*index); ++*index)
        if ((MPI_T_cvar_handle)MPID_Setting(*index) == handle)
            return MPI_SUCCESS;
    return MPI_T_ERR_INVALID_HANDLE;
}

int MPIR_T_cvar_get_num(int *num_cvar)
{
    return MPIR_T_Count(MPID_Setting, num_cvar);
}

int MPIR_T_cvar_get_index(const char *name, int *cvar_index)
{
    return MPIR_T_Find(MPID_Setting, name, cvar_index);
}

int MPIR_T_cvar_get_info(int cvar_index, char *name, int *name_len, int *verbosity,
                         MPI_Datatype datatype[], MPI_T_enum *enumtype, char *desc, int *desc_len,
                         int *bind, int *scope)
{
    const MPID_Variable *setting;
    TRY(MPIR_T_At(MPID_Setting, cvar_index, &setting));
    MPIR_T_String_out(setting->name, name, name_len);
    MPIR_T_String_out(setting->help, desc, desc_len);
    MPIR_T_OUT(verbosity, MPI_T_VERBOSITY_TUNER_BASIC);
    MPIR_T_OUT(datatype, datatype_of(setting));
    MPIR_T_OUT(enumtype, MPI_T_ENUM_NULL);
    MPIR_T_OUT(bind, MPI_T_BIND_NO_OBJECT);
    MPIR_T_OUT(scope, MPI_T_SCOPE_ALL_EQ);
    return MPI_SUCCESS;
}

int MPIR_T_cvar_handle_alloc(int cvar_index, void *obj_handle, MPI_T_cvar_handle *handle,
                             int *count)
{
    (void)obj_handle;
    const MPID_Variable *setting;
    TRY(MPIR_T_At(MPID_Setting, cvar_index, &setting));
    *handle = (MPI_T_cvar_handle)setting;
    *count = setting->kind == MPID_VARIABLE_TEXT ? MPID_MAX_SETTING : 1;
    return MPI_SUCCESS;
}

int MPIR_T_cvar_handle_free(MPI_T_cvar_handle *handle)
{
    int index;
    TRY(index_of(*handle, &index));
    *handle = MPI_T_CVAR_HANDLE_NULL;
    return MPI_SUCCESS;
}

int MPIR_T_cvar_read(MPI_T_cvar_handle handle, void *buf)
{
    int index;
    TRY(index_of(handle, &index));
    const MPID_Variable *setting = MPID_Setting(index);
    if (setting->kind == MPID_VARIABLE_FLAG) {
        *(int *)buf = *(const bool *)setting->value;
    } else if (setting->kind == MPID_VARIABLE_NUMBER) {
        *(int *)buf = *(const int *)setting->value;
    } else if (setting->kind == MPID_VARIABLE_SIZE) {
        *(unsigned long long *)buf = *(const size_t *)setting->value;
    } else if (setting->kind == MPID_VARIABLE_TIME) {
        *(unsigned long long *)buf = *(const uint64_t *)setting->value;
    } else {
        const char *text = *(const char *const *)setting->value;
        memcpy(buf, text, strlen(text) + 1);
    }
    return MPI_SUCCESS;
}

int MPIR_T_cvar_write(MPI_T_cvar_handle handle, const void *buf)
{
    int index;
    TRY(index_of(handle, &index));
    if (!buf)
        return MPI_T_ERR_INVALID;
    if (MPIR_Is_running())
        return MPI_T_ERR_CVAR_SET_NOT_NOW;
    const MPID_Variable *setting = MPID_Setting(index);
    char number[32];
    if (datatype_of(setting) == MPI_INT)
        snprintf(number, sizeof number, "%d", *(const int *)buf);
    else if (datatype_of(setting) == MPI_UNSIGNED_LONG_LONG)
        snprintf(number, sizeof number, "%llu%s", *(const unsigned long long *)buf,
                 setting->kind == MPID_VARIABLE_TIME ? "ns" : "");
    const char *text = setting->kind == MPID_VARIABLE_TEXT ? buf : number;
    return MPID_Setting_override(index, text) == MPID_SUCCESS ? MPI_SUCCESS : MPI_T_ERR_INVALID;
}
