/* Attributes.
 *
 * An object keeps its attributes in an `MPID_Attr *`, NULL at first. The calls take that list and
 * the `object` to show to callbacks. Callbacks may use any attribute call, and an error that one
 * returns is passed on. A keyval is an int from MPID_KEYVAL_QOS up. */
#ifndef SLUICE_MPID_ATTR_H
#define SLUICE_MPID_ATTR_H

#include "mpid_core.h"

typedef enum MPID_Attr_kind { MPID_ATTR_COMM, MPID_ATTR_DATATYPE, MPID_ATTR_WIN } MPID_Attr_kind;

/* Either may be NULL. A copy is made only if the first sets *is_copied. */
typedef int MPID_Attr_copier(void *object, int keyval, void *state, void **value, bool *is_copied);
typedef int MPID_Attr_deleter(void *object, int keyval, void *state, void *value);

/* The callbacks get a copy of the `state_size` bytes at `state`. */
int MPID_Keyval_create(MPID_Attr_kind kind, MPID_Attr_copier *copier, MPID_Attr_deleter *deleter,
                       const void *state, size_t state_size, int *keyval);
/* Fails unless the keyval exists and is of that kind. The calls below trust theirs. */
int MPID_Keyval_check(MPID_Attr_kind kind, int keyval);
/* The keyval lives on until its last attribute is deleted, and may be freed again till then. */
int MPID_Keyval_free(int keyval);

bool MPID_Attr_get(const MPID_Attr *list, int keyval, void **value);
/* Deletes any earlier value first. An attribute whose deleter fails stays. */
int MPID_Attr_set(MPID_Attr **list, void *object, int keyval, void *value);
int MPID_Attr_delete(MPID_Attr **list, void *object, int keyval);
/* Deletes all, the last one set first, and stops at the first failure. */
int MPID_Attr_clear(MPID_Attr **list, void *object);
/* Fills a duplicate's empty list. After a failure the caller clears it. */
int MPID_Attr_copy(MPID_Attr *const *list, void *object, MPID_Attr **copies);

/* Fortran's attributes are integers. Once a value that was cast from one is marked so, it is shown
 * by its address, except to the callbacks of a keyval that uses integers. */
void MPID_Attr_mark_integer(MPID_Attr *list, int keyval);
bool MPID_Attr_is_integer(const MPID_Attr *list, int keyval);
void MPID_Keyval_use_integers(int keyval);

/* The device's own keyval, for communicators. Its value is an MPID_Qos cast to a pointer. */
enum { MPID_KEYVAL_QOS = 4096 };

/* A device that acts on attributes defines these macros, and the layer above calls those that are
 * defined: before a value is set (an error refuses it), after MPID_Attr_delete, and after
 * MPID_Attr_copy. */
#define MPID_Dev_comm_attr_set_hook(comm, keyval, value) MPID_Qos_set(comm, keyval, value)
#define MPID_Dev_comm_attr_delete_hook(comm, keyval) MPID_Qos_delete(comm, keyval)
#define MPID_Dev_comm_attr_copy_hook(comm, duplicate) MPID_Qos_copy(comm, duplicate)
int MPID_Qos_set(MPID_Comm *comm, int keyval, void *value);
void MPID_Qos_delete(MPID_Comm *comm, int keyval);
void MPID_Qos_copy(const MPID_Comm *comm, MPID_Comm *duplicate);

#endif
