/* Categories. There is one, the device, and it holds every variable. */
#include <string.h>

#include "mpi/tool/tool.h"

static const char category_name[] = "device";

static int check_index(int cat_index)
{
    TRY(MPIR_T_Ready());
    return cat_index == 0 ? MPI_SUCCESS : MPI_T_ERR_INVALID_INDEX;
}

/* `list` is NULL for what the category has none of. */
static int list_members(int cat_index, MPIR_T_List *list, int len, int indices[])
{
    TRY(check_index(cat_index));
    for (int i = 0; i < len && list && list(i); i++)
        indices[i] = i;
    return len < 0 ? MPI_T_ERR_INVALID : MPI_SUCCESS;
}

int MPIR_T_category_get_num(int *num_cat)
{
    TRY(MPIR_T_Ready());
    *num_cat = 1;
    return MPI_SUCCESS;
}

int MPIR_T_category_get_index(const char *name, int *cat_index)
{
    TRY(MPIR_T_Ready());
    if (strcmp(name, category_name) != 0)
        return MPI_T_ERR_INVALID_NAME;
    *cat_index = 0;
    return MPI_SUCCESS;
}

int MPIR_T_category_get_info(int cat_index, char *name, int *name_len, char *desc, int *desc_len,
                             int *num_cvars, int *num_pvars, int *num_categories)
{
    TRY(check_index(cat_index));
    MPIR_T_String_out(category_name, name, name_len);
    MPIR_T_String_out("The settings and counters of Sluice's device.", desc, desc_len);
    if (num_cvars)
        TRY(MPIR_T_Count(MPID_Setting, num_cvars));
    if (num_pvars)
        TRY(MPIR_T_Count(MPIR_T_Counter, num_pvars));
    MPIR_T_OUT(num_categories, 0);
    return MPI_SUCCESS;
}

int MPIR_T_category_get_num_events(int cat_index, int *num_events)
{
    TRY(check_index(cat_index));
    return MPIR_T_event_get_num(num_events);
}

int MPIR_T_category_get_cvars(int cat_index, int len, int indices[])
{
    return list_members(cat_index, MPID_Setting, len, indices);
}

int MPIR_T_category_get_pvars(int cat_index, int len, int indices[])
{
    return list_members(cat_index, MPIR_T_Counter, len, indices);
}

int MPIR_T_category_get_events(int cat_index, int len, int indices[])
{
    return list_members(cat_index, NULL, len, indices);
}

int MPIR_T_category_get_categories(int cat_index, int len, int indices[])
{
    return list_members(cat_index, NULL, len, indices);
}

int MPIR_T_category_changed(int *update_number)
{
    TRY(MPIR_T_Ready());
    *update_number = 0;
    return MPI_SUCCESS;
}
