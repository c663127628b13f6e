/* The standard lets a library offer no enumerations, events or sources of events, and Sluice has
 * none: their number is 0, and so no index, name or handle of one is valid. */
#include "mpi/tool/tool.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"
// NOLINTBEGIN(misc-unused-parameters)

static int refuse(int error)
{
    TRY(MPIR_T_Ready());
    return error;
}

int MPIR_T_event_get_num(int *num_events)
{
    TRY(MPIR_T_Ready());
    *num_events = 0;
    return MPI_SUCCESS;
}

int MPIR_T_source_get_num(int *num_sources)
{
    return MPIR_T_event_get_num(num_sources);
}

int MPIR_T_enum_get_info(MPI_T_enum enumtype, int *num, char *name, int *name_len)
{
    return refuse(MPI_T_ERR_INVALID_HANDLE);
}

int MPIR_T_enum_get_item(MPI_T_enum enumtype, int index, int *value, char *name, int *name_len)
{
    return refuse(MPI_T_ERR_INVALID_HANDLE);
}

int MPIR_T_source_get_info(int source_index, char *name, int *name_len, char *desc, int *desc_len,
                           MPI_T_source_order *ordering, MPI_Count *ticks_per_second,
                           MPI_Count *max_ticks, MPIR_Info **info)
{
    return refuse(MPI_T_ERR_INVALID_INDEX);
}

int MPIR_T_source_get_timestamp(int source_index, MPI_Count *timestamp)
{
    return refuse(MPI_T_ERR_INVALID_INDEX);
}

int MPIR_T_event_get_info(int event_index, char *name, int *name_len, int *verbosity,
                          MPI_Datatype array_of_datatypes[], MPI_Aint array_of_displacements[],
                          int *num_elements, MPI_T_enum *enumtype, MPIR_Info **info, char *desc,
                          int *desc_len, int *bind)
{
    return refuse(MPI_T_ERR_INVALID_INDEX);
}

int MPIR_T_event_get_index(const char *name, int *event_index)
{
    return refuse(MPI_T_ERR_INVALID_NAME);
}

int MPIR_T_event_handle_alloc(int event_index, void *obj_handle, MPIR_Info *info,
                              MPI_T_event_registration *event_registration)
{
    return refuse(MPI_T_ERR_INVALID_INDEX);
}

int MPIR_T_event_handle_set_info(MPI_T_event_registration event_registration, MPIR_Info *info)
{
    return refuse(MPI_T_ERR_INVALID_HANDLE);
}

int MPIR_T_event_handle_get_info(MPI_T_event_registration event_registration, MPIR_Info **info_used)
{
    return refuse(MPI_T_ERR_INVALID_HANDLE);
}

int MPIR_T_event_handle_free(MPI_T_event_registration event_registration, void *user_data,
                             MPI_T_event_free_cb_function *free_cb_function)
{
    return refuse(MPI_T_ERR_INVALID_HANDLE);
}

int MPIR_T_event_register_callback(MPI_T_event_registration event_registration,
                                   MPI_T_cb_safety cb_safety, MPIR_Info *info, void *user_data,
                                   MPI_T_event_cb_function *event_cb_function)
{
    return refuse(MPI_T_ERR_INVALID_HANDLE);
}

int MPIR_T_event_callback_set_info(MPI_T_event_registration event_registration,
                                   MPI_T_cb_safety cb_safety, MPIR_Info *info)
{
    return refuse(MPI_T_ERR_INVALID_HANDLE);
}

int MPIR_T_event_callback_get_info(MPI_T_event_registration event_registration,
                                   MPI_T_cb_safety cb_safety, MPIR_Info **info_used)
{
    return refuse(MPI_T_ERR_INVALID_HANDLE);
}

int MPIR_T_event_set_dropped_handler(MPI_T_event_registration event_registration,
                                     MPI_T_event_dropped_cb_function *dropped_cb_function)
{
    return refuse(MPI_T_ERR_INVALID_HANDLE);
}

int MPIR_T_event_read(MPI_T_event_instance event_instance, int element_index, void *buffer)
{
    return refuse(MPI_T_ERR_INVALID_HANDLE);
}

int MPIR_T_event_copy(MPI_T_event_instance event_instance, void *buffer)
{
    return refuse(MPI_T_ERR_INVALID_HANDLE);
}

int MPIR_T_event_get_timestamp(MPI_T_event_instance event_instance, MPI_Count *event_timestamp)
{
    return refuse(MPI_T_ERR_INVALID_HANDLE);
}

int MPIR_T_event_get_source(MPI_T_event_instance event_instance, int *source_index)
{
    return refuse(MPI_T_ERR_INVALID_HANDLE);
}
// NOLINTEND(misc-unused-parameters)
