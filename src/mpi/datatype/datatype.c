/* The life of a datatype, and what can be asked of it. */
#include "mpi/datatype/datatype.h"

#include <stdlib.h>

#include "generated/datatype.h"
#include "mpi/core/error.h"
#include "mpi/core/name.h"
#include "mpi/datatype/recipe.h"

/* Datatypes may nest deeper than the stack. So one that dies with its parent waits in this list,
 * and the outermost call of `destroy` releases them one by one. */
static MPIR_Datatype *doomed;

static void let_go(MPIR_Datatype *type)
{
    if (MPIR_Is_predefined(type) || type->object.references > 1) {
        MPIR_Release(type);
    } else {
        type->next_doomed = doomed;
        doomed = type;
    }
}

static void release_doomed(void)
{
    static bool is_under_way;
    if (is_under_way)
        return;
    is_under_way = true;
    while (doomed) {
        MPIR_Datatype *first = doomed;
        doomed = first->next_doomed;
        MPIR_Release(first);
    }
    is_under_way = false;
}

static void destroy(void *object)
{
    MPIR_Datatype *type = object;
    for (size_t i = 0; i < type->member_count; i++)
        let_go(type->members[i].type);
    for (MPI_Count i = 0; type->recipe && i < type->recipe->type_count; i++)
        let_go(type->recipe->types[i]);
    free(type->members);
    free(type->recipe);
    MPID_Layout_release(type->layout);
    release_doomed();
}

MPIR_Datatype *MPIR_Datatype_new(void)
{
    return MPIR_Object_new(MPIR_KIND_DATATYPE, sizeof(MPIR_Datatype), destroy);
}

/* The constructors have compiled the layout already, each from those of its parts. */
int MPIR_Type_commit(MPIR_Datatype **datatype)
{
    if (!(*datatype)->committed) /* or else other threads may be reading it, without a lock */
        (*datatype)->committed = true;
    return MPI_SUCCESS;
}

int MPIR_Type_free(MPIR_Datatype **datatype)
{
    MPIR_Datatype *type = *datatype;
    if (type->recipe && MPIR_Recipe_is_predefined(type->recipe))
        return MPIR_Bad_object(MPI_ERR_TYPE, "datatype", -1, type,
                               "is predefined and cannot be freed");
    if (type->attributes && type->object.owned == 1)
        TRY(MPIR_Attr_clear_type(type));
    TRY(MPIR_Take_back(type, "datatype"));
    MPIR_Release(type);
    *datatype = NULL;
    return MPI_SUCCESS;
}

int MPIR_Type_size(MPIR_Datatype *datatype, MPI_Count *size)
{
    *size = datatype->size;
    return MPI_SUCCESS;
}

int MPIR_Type_get_extent(MPIR_Datatype *datatype, MPI_Count *lb, MPI_Count *extent)
{
    *lb = datatype->lb;
    *extent = datatype->extent;
    return MPI_SUCCESS;
}

int MPIR_Type_get_true_extent(MPIR_Datatype *datatype, MPI_Count *true_lb, MPI_Count *true_extent)
{
    *true_lb = datatype->true_lb;
    *true_extent = datatype->true_extent;
    return MPI_SUCCESS;
}

const char *MPIR_Datatype_describe(const MPIR_Datatype *type)
{
    return type->name[0] ? type->name : "a derived datatype";
}

int MPIR_Type_get_name(MPIR_Datatype *datatype, char *type_name, int *resultlen)
{
    MPIR_Name_get(datatype ? datatype->name : "MPI_DATATYPE_NULL", type_name, resultlen);
    return MPI_SUCCESS;
}

int MPIR_Type_set_name(MPIR_Datatype *datatype, const char *type_name)
{
    MPIR_Name_set(datatype->name, type_name);
    return MPI_SUCCESS;
}

int MPIR_Get_address(const void *location, MPI_Aint *address)
{
    *address = (MPI_Aint)location;
    return MPI_SUCCESS;
}

MPI_Aint MPIR_Aint_add(MPI_Aint base, MPI_Aint disp)
{
    return (MPI_Aint)((uintptr_t)base + (uintptr_t)disp);
}

MPI_Aint MPIR_Aint_diff(MPI_Aint addr1, MPI_Aint addr2)
{
    return (MPI_Aint)((uintptr_t)addr1 - (uintptr_t)addr2);
}
