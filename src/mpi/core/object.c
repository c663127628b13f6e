/* The table of handles, and the counting of references. */
#include "mpi/core/object.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "mpi/core/error.h"
#include "mpi/core/search.h"

enum { CHUNK_SLOTS = 1 << MPIR_CHUNK_BITS, INDEX_COUNT = 1 << MPIR_INDEX_BITS };

MPIR_Handle_table MPIR_handles;

/* A program that is not threaded may still make info objects and error handlers from any thread. */
static pthread_mutex_t table_mutex = PTHREAD_MUTEX_INITIALIZER;
static uint32_t indices_used;
/* A stack of freed handles. It has room for every index in use, so that freeing cannot fail. */
static uint32_t *freed;
static uint32_t freed_count;

static MPIR_Object **slot_of(uint32_t handle)
{
    const uint32_t index = handle % INDEX_COUNT;
    return &MPIR_handles.chunks[index / CHUNK_SLOTS][index % CHUNK_SLOTS];
}

static uint32_t next_generation(uint32_t handle)
{
    return (handle + INDEX_COUNT) | MPIR_HANDLE_MARK;
}

static bool add_chunk(void)
{
    if (indices_used == INDEX_COUNT)
        return false;
    uint32_t *larger = realloc(freed, (indices_used + CHUNK_SLOTS) * sizeof *freed);
    if (!larger)
        return false;
    freed = larger;
    MPIR_Object **chunk = calloc(CHUNK_SLOTS, sizeof(MPIR_Object *));
    MPIR_handles.chunks[indices_used / CHUNK_SLOTS] = chunk;
    return chunk != NULL;
}

static bool assign_handle(MPIR_Object *object)
{
    uint32_t handle = 0;
    pthread_mutex_lock(&table_mutex);
    if (freed_count > 0)
        handle = next_generation(freed[--freed_count]);
    else if (indices_used % CHUNK_SLOTS != 0 || add_chunk())
        handle = MPIR_HANDLE_MARK | indices_used++;
    object->handle = (int)handle;
    if (handle != 0)
        *slot_of(handle) = object;
    pthread_mutex_unlock(&table_mutex);
    return handle != 0;
}

static void withdraw_handle(const MPIR_Object *object)
{
    pthread_mutex_lock(&table_mutex);
    *slot_of((uint32_t)object->handle) = NULL;
    freed[freed_count++] = (uint32_t)object->handle;
    pthread_mutex_unlock(&table_mutex);
}

OUT_OF_LINE void *MPIR_Object_new(MPIR_Kind kind, size_t size, void (*destroy)(void *object))
{
    /* glibc's calloc passes the thread's cache by, and so takes several times as long. */
    MPIR_Object *object = malloc(size);
    if (!object)
        return NULL;
    memset(object + 1, 0, size - sizeof *object);
    *object = (MPIR_Object){.handle = -1, .kind = kind, .references = 1, .destroy = destroy};
    if (kind != MPIR_KIND_PART && !assign_handle(object)) {
        free(object);
        return NULL;
    }
    return object;
}

void MPIR_Object_predefine(void *object, MPIR_Kind kind, intptr_t handle)
{
    MPIR_Object *header = object;
    header->handle = (MPIR_Handle)handle;
    header->kind = kind;
    *MPIR_Predefined_slot(handle) = header;
}

/* Returns false past the last index. One of another kind gives NULL. */
static bool object_at(uint32_t index, MPIR_Kind kind, MPIR_Object **found)
{
    const uint32_t predefined = COUNT_OF(MPIR_handles.predefined);
    pthread_mutex_lock(&table_mutex);
    const bool exists = index < predefined + indices_used;
    MPIR_Object *object = index < predefined ? MPIR_handles.predefined[index]
                          : exists           ? *slot_of(index - predefined)
                                             : NULL;
    *found = object && object->kind == kind ? object : NULL;
    pthread_mutex_unlock(&table_mutex);
    return exists;
}

void *MPIR_Object_search(MPIR_Kind kind, bool (*is_wanted)(const void *object, const void *key),
                         const void *key)
{
    MPIR_Object *object;
    for (uint32_t index = 0; object_at(index, kind, &object); index++)
        if (object && is_wanted(object, key))
            return object;
    return NULL;
}

void MPIR_Object_renew(MPIR_Object *object)
{
    object->handle = (int)next_generation((uint32_t)object->handle);
}

static void dispose(MPIR_Object *object)
{
    if (object->destroy)
        object->destroy(object);
    if (object->kind != MPIR_KIND_PART)
        withdraw_handle(object);
    MPIR_Release(object->errhandler);
    free(object);
}

OUT_OF_LINE void MPIR_Object_destroy(MPIR_Object *object)
{
    if (!object->destroy) {
        dispose(object);
        return;
    }
    MPID_Lock();
    dispose(object);
    MPID_Unlock();
}

void *MPIR_Give(void *object)
{
    if (object && !MPIR_Is_predefined(object))
        ((MPIR_Object *)object)->owned++;
    return object;
}

int MPIR_Take_back(void *object, const char *name)
{
    MPIR_Object *header = object;
    const int error_class = MPIR_Kind_error_class(header->kind);
    if (MPIR_Is_predefined(header))
        return MPIR_Bad_object(error_class, name, -1, header, "is predefined and cannot be freed");
    if (header->owned == 0)
        return MPIR_Bad_object(error_class, name, -1, header, "has already been freed");
    header->owned--;
    return MPI_SUCCESS;
}
