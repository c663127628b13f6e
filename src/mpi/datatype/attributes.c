/* The attributes of datatypes. */
#include "generated/attr.h"
#include "mpi/attr/attr.h"
#include "mpi/datatype/datatype.h"

int MPIR_Type_set_attr(MPIR_Datatype *type, int keyval, void *value)
{
    return MPIR_Attr_store(type, &type->attributes, keyval, value);
}

int MPIR_Type_get_attr(MPIR_Datatype *type, int keyval, void *value_address, int *flag)
{
    return MPIR_Attr_load(type, type->attributes, keyval, value_address, flag);
}

int MPIR_Type_delete_attr(MPIR_Datatype *type, int keyval)
{
    return MPIR_Attr_remove(type, &type->attributes, keyval);
}

int MPIR_Attr_copy_type(MPIR_Datatype *type, MPIR_Datatype *duplicate)
{
    return MPIR_Attr_copy(type, &type->attributes, duplicate, &duplicate->attributes);
}

int MPIR_Attr_clear_type(MPIR_Datatype *type)
{
    return MPID_Attr_clear(&type->attributes, type);
}
