/* Attributes of communicators, datatypes and windows. The device stores them. */
#ifndef SLUICE_MPIR_ATTR_H
#define SLUICE_MPIR_ATTR_H

#include "mpi/core/object.h"

/* Fails unless the keyval is of that kind, and is not one of those that can only be read. */
int MPIR_Keyval_check(MPID_Attr_kind kind, int keyval);
bool MPIR_Keyval_is_predefined(int keyval);
/* The error for the `code` that a callback returned: the program gets it back, if it is one. */
int MPIR_Keyval_outcome(int code, const char *callback, int keyval);

/* MPI_Win_set_attr and its kin on any `object`, whose attributes are in `list`. They check the
 * keyval, and refuse the predefined ones, which the caller of MPIR_Attr_load looks for first.
 * MPID_Attr_clear(list, object) deletes all. */
int MPIR_Attr_store(void *object, MPID_Attr **list, int keyval, void *value);
int MPIR_Attr_load(const void *object, const MPID_Attr *list, int keyval, void *value_address,
                   int *flag);
int MPIR_Attr_remove(void *object, MPID_Attr **list, int keyval);

/* Runs the copy callbacks for a duplicate, which has no attribute after a failure. */
int MPIR_Attr_copy(void *object, MPID_Attr *const *list, void *duplicate, MPID_Attr **copies);

#endif
