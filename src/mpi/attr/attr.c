/* Setting, reading, copying and deleting attributes. */
#include "mpi/attr/attr.h"

#include <string.h>

static int check_keyval(const MPIR_Object *object, int keyval)
{
    return MPIR_Keyval_check(object->kind == MPIR_KIND_COMM       ? MPID_ATTR_COMM
                             : object->kind == MPIR_KIND_DATATYPE ? MPID_ATTR_DATATYPE
                                                                  : MPID_ATTR_WIN,
                             keyval);
}

int MPIR_Attr_store(void *object, MPID_Attr **list, int keyval, void *value)
{
    TRY(check_keyval(object, keyval));
    return MPID_Attr_set(list, object, keyval, value);
}

int MPIR_Attr_load(const void *object, const MPID_Attr *list, int keyval, void *value_address,
                   int *flag)
{
    TRY(check_keyval(object, keyval));
    void *value;
    *flag = MPID_Attr_get(list, keyval, &value);
    if (*flag)
        memcpy(value_address, &value, sizeof value);
    return MPI_SUCCESS;
}

int MPIR_Attr_remove(void *object, MPID_Attr **list, int keyval)
{
    TRY(check_keyval(object, keyval));
    return MPID_Attr_delete(list, object, keyval);
}

int MPIR_Attr_copy(void *object, MPID_Attr *const *list, void *duplicate, MPID_Attr **copies)
{
    const int error = MPID_Attr_copy(list, object, copies);
    if (error)
        MPID_Attr_clear(copies, duplicate);
    return error;
}
