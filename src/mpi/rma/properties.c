/* What can be asked of a window, or noted on it: memory, group, hints, name and attributes. */
#include "generated/rma.h"
#include "mpi/attr/attr.h"
#include "mpi/core/name.h"
#include "mpi/info/info.h"
#include "mpi/rma/win.h"

/* For MPI_PROC_NULL: the lowest rank that has memory, if any has. */
static const MPIR_Target *first_with_memory(const MPIR_Win *win)
{
    for (int rank = 0; rank < win->size; rank++)
        if (win->targets[rank].size > 0)
            return &win->targets[rank];
    return MPIR_Win_self(win);
}

int MPIR_Win_shared_query(MPIR_Win *win, int rank, MPI_Aint *size, MPI_Aint *disp_unit,
                          void *baseptr)
{
    if (win->flavor == MPI_WIN_FLAVOR_DYNAMIC)
        return MPIR_Bad_object(MPI_ERR_RMA_FLAVOR, "win", -1, win, "is a dynamic window");
    const MPIR_Target *target =
        rank == MPI_PROC_NULL ? first_with_memory(win) : &win->targets[rank];
    *size = target->is_mapped ? target->size : 0;
    *disp_unit = target->disp_unit;
    *(void **)baseptr = (void *)target->base;
    return MPI_SUCCESS;
}

int MPIR_Win_get_group(MPIR_Win *win, MPIR_Group **group)
{
    *group = MPIR_Give(MPIR_Retain(win->comm->group));
    return MPI_SUCCESS;
}

/* ---- Hints ----
 * Most are promises that would let a window do less. Ours need none, and only report them. */

static const struct Hint {
    const char *key, *initial;
    bool is_fixed; /* it describes how the window was made */
} HINTS[] = {
    {"no_locks", "false", false},
    {"accumulate_ordering", "rar,raw,war,waw", false},
    {"accumulate_ops", "same_op_no_op", false},
    {"mpi_accumulate_granularity", "0", false},
    {"same_size", "false", false},
    {"same_disp_unit", "false", false},
    {"alloc_shared_noncontig", "false", true},
    {"mpi_minimum_memory_alignment", NULL, true},
};

int MPIR_Win_init_hints(MPIR_Win *win, MPIR_Info *info)
{
    win->hints = MPIR_Info_new();
    if (!win->hints)
        return MPIR_No_memory("a window");
    for (const struct Hint *hint = HINTS; hint < HINTS + COUNT_OF(HINTS); hint++) {
        const char *value = MPIR_Info_value(info, hint->key);
        if (value || hint->initial)
            TRY(MPIR_Info_set(win->hints, hint->key, value ? value : hint->initial));
    }
    return MPI_SUCCESS;
}

int MPIR_Win_set_info(MPIR_Win *win, MPIR_Info *info)
{
    for (const struct Hint *hint = HINTS; hint < HINTS + COUNT_OF(HINTS); hint++) {
        const char *value = MPIR_Info_value(info, hint->key);
        if (value && !hint->is_fixed)
            TRY(MPIR_Info_set(win->hints, hint->key, value));
    }
    return MPI_SUCCESS;
}

int MPIR_Win_get_info(MPIR_Win *win, MPIR_Info **info_used)
{
    TRY(MPIR_Info_set_memory_kinds(win->hints));
    return MPIR_Info_dup(win->hints, info_used);
}

/* ---- Names ---- */

int MPIR_Win_get_name(MPIR_Win *win, char *win_name, int *resultlen)
{
    MPIR_Name_get(win ? win->name : "MPI_WIN_NULL", win_name, resultlen);
    return MPI_SUCCESS;
}

int MPIR_Win_set_name(MPIR_Win *win, const char *win_name)
{
    MPIR_Name_set(win->name, win_name);
    return MPI_SUCCESS;
}

/* ---- Attributes ---- */

static bool find_predefined(MPIR_Win *win, int keyval, void **value)
{
    static int model = MPI_WIN_UNIFIED;
    switch (keyval) {
    case MPI_WIN_BASE:
        *value = (void *)MPIR_Win_self(win)->base;
        return true;
    case MPI_WIN_SIZE:
        *value = &MPIR_Win_self(win)->size;
        return true;
    case MPI_WIN_DISP_UNIT:
        *value = &win->disp_unit;
        return true;
    case MPI_WIN_CREATE_FLAVOR:
        *value = &win->flavor;
        return true;
    case MPI_WIN_MODEL:
        *value = &model;
        return true;
    default:
        return false;
    }
}

int MPIR_Win_get_attr(MPIR_Win *win, int win_keyval, void *attribute_val, int *flag)
{
    if (!find_predefined(win, win_keyval, attribute_val))
        return MPIR_Attr_load(win, win->attributes, win_keyval, attribute_val, flag);
    *flag = true;
    return MPI_SUCCESS;
}

int MPIR_Win_set_attr(MPIR_Win *win, int win_keyval, void *attribute_val)
{
    return MPIR_Attr_store(win, &win->attributes, win_keyval, attribute_val);
}

int MPIR_Win_delete_attr(MPIR_Win *win, int win_keyval)
{
    return MPIR_Attr_remove(win, &win->attributes, win_keyval);
}
