/* Objects, which all start with an MPIR_Object, and the table of their handles. A lookup ends by
 * comparing the handle with the object's own, so garbage and most stale handles find nothing. */
#ifndef SLUICE_MPIR_OBJECT_H
#define SLUICE_MPIR_OBJECT_H

#include "config.h"
#include "include/mpid.h"
#include "mpi/core/call.h"
#include "mpi/core/handle.h"
#include "util/basics.h"

typedef struct MPIR_Check MPIR_Check; /* an operation, as --check follows it */
typedef struct MPIR_Comm MPIR_Comm;
typedef struct MPIR_Datatype MPIR_Datatype;
typedef struct MPIR_Errhandler MPIR_Errhandler;
typedef struct MPIR_File MPIR_File;
typedef struct MPIR_Group MPIR_Group;
typedef struct MPIR_Info MPIR_Info;
typedef struct MPIR_Message MPIR_Message;
typedef struct MPIR_Op MPIR_Op;
typedef struct MPIR_Request MPIR_Request;
typedef struct MPIR_Session MPIR_Session;
typedef struct MPIR_Win MPIR_Win;

typedef struct MPIR_Object {
    MPIR_Handle handle;
    MPIR_Kind kind;
#if MPIR_ABI_IS_OPENMPI
    bool calls_fortran; /* of an operation or an error handler */
#endif
    /* They have 64 bits, since a program may ask for one group for ever and never free it. */
    int64_t references; /* the program's and the library's */
    int64_t owned;      /* how many of them the program holds, and may free */
    void (*destroy)(void *object);
    MPIR_Errhandler *errhandler; /* a reference, in the kinds that have one */
} MPIR_Object;

/* In which form a collective was called. */
typedef struct MPIR_Form {
    enum { MPIR_BLOCKING, MPIR_NONBLOCKING, MPIR_PERSISTENT } kind;
    MPIR_Coll_call call; /* MPIR_CALL_INTERNAL in a blocking one stands for MPIR_current_call */
    MPIR_Info *info;
    MPIR_Request **request; /* where the two forms that do not block put theirs */
} MPIR_Form;

/* Returns a zeroed object of `size` bytes with a handle and one reference, or NULL. With the last
 * reference `destroy` (if any) lets go of what the object holds, and then it is freed. */
void *MPIR_Object_new(MPIR_Kind kind, size_t size, void (*destroy)(void *object));
/* Gives a static object its predefined handle. It is never destroyed. */
void MPIR_Object_predefine(void *object, MPIR_Kind kind, intptr_t handle);
/* What MPIR_Release does with the last reference. An object with a `destroy` takes MPID_Lock for
 * it, which may let other threads into the caller's endpoint. */
void MPIR_Object_destroy(MPIR_Object *object);
/* Passes one of the caller's references to the program, and returns the object. */
void *MPIR_Give(void *object);
/* Checks that the program holds a reference that it may free, which is then the caller's to
 * release. `name` is the parameter's. */
int MPIR_Take_back(void *object, const char *name);
/* Makes the handle stale and gives the object another, for those who keep objects for reuse. */
void MPIR_Object_renew(MPIR_Object *object);

enum { MPIR_CHUNK_BITS = 14 };

/* Chunks never move, and a slot that is free holds NULL. */
typedef struct MPIR_Handle_table {
    MPIR_Object *predefined[1 << MPIR_PREDEFINED_BITS];
    MPIR_Object **chunks[1 << (MPIR_INDEX_BITS - MPIR_CHUNK_BITS)];
} MPIR_Handle_table;
extern MPIR_Handle_table MPIR_handles;

static inline MPIR_Object **MPIR_Predefined_slot(intptr_t handle)
{
    return &MPIR_handles.predefined[MPIR_Handle_hash(handle)];
}

/* The object of that kind and handle, or NULL. */
static inline void *MPIR_Object_find(MPIR_Kind kind, intptr_t handle)
{
    MPIR_Object *object;
    if (MPIR_Handle_is_predefined(handle)) {
        object = *MPIR_Predefined_slot(handle);
    } else {
        const uint32_t index = (uint32_t)handle % (1U << MPIR_INDEX_BITS);
        MPIR_Object **chunk = MPIR_handles.chunks[index >> MPIR_CHUNK_BITS];
        object = chunk ? chunk[index % (1U << MPIR_CHUNK_BITS)] : NULL;
    }
    return LIKELY(object && object->handle == handle && object->kind == kind) ? object : NULL;
}

static inline bool MPIR_Is_predefined(const void *object)
{
    return MPIR_Handle_is_predefined(((const MPIR_Object *)object)->handle);
}

/* Threads on different endpoints share datatypes and the like. The atomic orders each thread's use
 * of the object before its end: one without a `destroy` is freed under just one endpoint's lock. */
static inline int64_t MPIR_Add_references(MPIR_Object *object, int change)
{
    if (MPID_threads_enabled)
        return __atomic_add_fetch(&object->references, change, __ATOMIC_ACQ_REL);
    return object->references += change;
}

/* Both accept NULL, and need any endpoint's lock; for a communicator or window, its own.
 * MPIR_Retain returns its argument. */
static inline void *MPIR_Retain(void *object)
{
    if (object && !MPIR_Is_predefined(object))
        MPIR_Add_references(object, 1);
    return object;
}

static inline void MPIR_Release(void *object)
{
    if (object && !MPIR_Is_predefined(object) && MPIR_Add_references(object, -1) == 0)
        MPIR_Object_destroy(object);
}

/* The same without an atomic, for a communicator, window or file: its endpoint's lock guards it. */
static inline void *MPIR_Retain_guarded(void *object)
{
    if (object && !MPIR_Is_predefined(object))
        ((MPIR_Object *)object)->references++;
    return object;
}

static inline void MPIR_Release_guarded(void *object)
{
    if (object && !MPIR_Is_predefined(object) && --((MPIR_Object *)object)->references == 0)
        MPIR_Object_destroy(object);
}

/* MPIR_FIND(COMM, MPI_COMM_WORLD) and MPIR_HANDLE(MPI_Comm, comm) go from one to the other. */
#define MPIR_FIND(KIND, handle) MPIR_Object_find(MPIR_KIND_##KIND, (intptr_t)(handle))
#define MPIR_HANDLE(type, object) ((type)(intptr_t)((const MPIR_Object *)(object))->handle)

/* The handle of `object` for the callback of `caller`, which takes it by address. One in Fortran
 * reads an int there, which on a little-endian machine is the low half of a pointer. */
static inline intptr_t MPIR_Handle_for_callback(const MPIR_Object *caller,
                                                const MPIR_Object *object)
{
#if MPIR_ABI_IS_OPENMPI
    if (caller->calls_fortran)
        return MPIR_Handle_to_int(object->handle);
#endif
    (void)caller;
    return object->handle;
}

#endif
