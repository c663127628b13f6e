/* Performance variables. The device's counters never stop or go back, so a handle keeps what has
 * been counted while it was started, and sessions do not disturb each other. A level is simply
 * read: it cannot be stopped, written or reset. */
#include <search.h>
#include <stdlib.h>

#include "mpi/coll/coll.h"
#include "mpi/tool/tool.h"
#include "util/list.h"

typedef struct tool_session {
    MPID_Link meters;
    void *handles; /* the same meters, as a tree of tsearch */
} tool_session;

/* What a handle points to. */
typedef struct meter {
    MPID_Link link; /* first, so that the meter's address is the link's */
    int index;      /* of the counter */
    bool is_started;
    uint64_t offset; /* the value, less the device's counter while it is started */
} meter;

static void *sessions; /* a tree of tsearch */

#if MPIR_ABI_IS_MPICH
static meter stand_in;
struct MPIR_T_pvar_handle_s *const MPI_T_PVAR_ALL_HANDLES = (MPI_T_pvar_handle)&stand_in;
#endif

const MPID_Variable *MPIR_T_Counter(int index)
{
    if (index < 0)
        return NULL;
    return index < MPIR_COLL_COUNTERS ? MPIR_Coll_counter(index)
                                      : MPID_Counter(index - MPIR_COLL_COUNTERS);
}

static bool is_level(const MPID_Variable *counter)
{
    return counter->kind == MPID_VARIABLE_LEVEL;
}

static int class_of(const MPID_Variable *counter)
{
    return is_level(counter) ? MPI_T_PVAR_CLASS_LEVEL : MPI_T_PVAR_CLASS_COUNTER;
}

/* The device adds up its endpoints' counts when it is asked for the counter. */
static uint64_t count_of(const meter *self)
{
    return *(const uint64_t *)MPIR_T_Counter(self->index)->value;
}

static uint64_t meter_read(const meter *self)
{
    return self->offset + (self->is_started ? count_of(self) : 0);
}

static void meter_set(meter *self, bool is_started, uint64_t value)
{
    self->is_started = is_started;
    self->offset = value - (is_started ? count_of(self) : 0);
}

static void meter_start(meter *self)
{
    meter_set(self, true, meter_read(self));
}

static void meter_stop(meter *self)
{
    meter_set(self, false, meter_read(self));
}

static void meter_reset(meter *self)
{
    meter_set(self, self->is_started, 0);
}

static int by_address(const void *a, const void *b)
{
    return ((uintptr_t)a > (uintptr_t)b) - ((uintptr_t)a < (uintptr_t)b);
}

/* Handles are looked for, not followed, so that a stale one gets an error. */
static void *member(void *const *tree, const void *handle)
{
    void *const *node = tfind(handle, tree, by_address);
    return node ? *node : NULL;
}

/* Allocates one and enters it in the tree, or returns NULL. */
static void *new_member(void **tree, size_t size)
{
    void *made = calloc(1, size);
    if (made && tsearch(made, tree, by_address))
        return made;
    free(made);
    return NULL;
}

static int find_session(MPI_T_pvar_session session, tool_session **found)
{
    TRY(MPIR_T_Ready());
    *found = member(&sessions, session);
    return *found ? MPI_SUCCESS : MPI_T_ERR_INVALID_SESSION;
}

static int find_meter(MPI_T_pvar_session session, MPI_T_pvar_handle handle, meter **found)
{
    tool_session *owner;
    TRY(find_session(session, &owner));
    *found = member(&owner->handles, handle);
    return *found ? MPI_SUCCESS : MPI_T_ERR_INVALID_HANDLE;
}

/* Does it to one handle, or to all that are not levels. A level on its own gets `refusal`. */
static int apply(void (*action)(meter *), MPI_T_pvar_session session, MPI_T_pvar_handle handle,
                 int refusal)
{
    if (handle == MPI_T_PVAR_ALL_HANDLES) {
        tool_session *owner;
        TRY(find_session(session, &owner));
        LIST_FOR_EACH (link, &owner->meters)
            if (!is_level(MPIR_T_Counter(((meter *)link)->index)))
                action((meter *)link);
        return MPI_SUCCESS;
    }
    meter *one;
    TRY(find_meter(session, handle, &one));
    if (is_level(MPIR_T_Counter(one->index)))
        return refusal;
    action(one);
    return MPI_SUCCESS;
}

int MPIR_T_pvar_get_num(int *num_pvar)
{
    return MPIR_T_Count(MPIR_T_Counter, num_pvar);
}

int MPIR_T_pvar_get_index(const char *name, int var_class, int *pvar_index)
{
    int index;
    TRY(MPIR_T_Find(MPIR_T_Counter, name, &index));
    if (class_of(MPIR_T_Counter(index)) != var_class)
        return MPI_T_ERR_INVALID_NAME;
    *pvar_index = index;
    return MPI_SUCCESS;
}

int MPIR_T_pvar_get_info(int pvar_index, char *name, int *name_len, int *verbosity, int *var_class,
                         MPI_Datatype datatype[], MPI_T_enum *enumtype, char *desc, int *desc_len,
                         int *bind, int *readonly, int *continuous, int *atomic)
{
    const MPID_Variable *counter;
    TRY(MPIR_T_At(MPIR_T_Counter, pvar_index, &counter));
    MPIR_T_String_out(counter->name, name, name_len);
    MPIR_T_String_out(counter->help, desc, desc_len);
    MPIR_T_OUT(verbosity, MPI_T_VERBOSITY_TUNER_BASIC);
    MPIR_T_OUT(var_class, class_of(counter));
    MPIR_T_OUT(datatype, MPI_UNSIGNED_LONG_LONG);
    MPIR_T_OUT(enumtype, MPI_T_ENUM_NULL);
    MPIR_T_OUT(bind, MPI_T_BIND_NO_OBJECT);
    MPIR_T_OUT(readonly, is_level(counter));
    MPIR_T_OUT(continuous, is_level(counter));
    MPIR_T_OUT(atomic, !is_level(counter));
    return MPI_SUCCESS;
}

int MPIR_T_pvar_session_create(MPI_T_pvar_session *session)
{
    TRY(MPIR_T_Ready());
    tool_session *made = new_member(&sessions, sizeof *made);
    if (!made)
        return MPI_T_ERR_OUT_OF_SESSIONS;
    list_init(&made->meters);
    *session = (MPI_T_pvar_session)made;
    return MPI_SUCCESS;
}

static void free_session(void *old)
{
    tdestroy(((tool_session *)old)->handles, free);
    free(old);
}

int MPIR_T_pvar_session_free(MPI_T_pvar_session *session)
{
    tool_session *old;
    TRY(find_session(*session, &old));
    tdelete(old, &sessions, by_address);
    free_session(old);
    *session = MPI_T_PVAR_SESSION_NULL;
    return MPI_SUCCESS;
}

void MPIR_T_Free_sessions(void)
{
    tdestroy(sessions, free_session);
    sessions = NULL;
}

int MPIR_T_pvar_handle_alloc(MPI_T_pvar_session session, int pvar_index, void *obj_handle,
                             MPI_T_pvar_handle *handle, int *count)
{
    (void)obj_handle;
    tool_session *owner;
    const MPID_Variable *counter;
    TRY(find_session(session, &owner));
    TRY(MPIR_T_At(MPIR_T_Counter, pvar_index, &counter));
    meter *made = new_member(&owner->handles, sizeof *made);
    if (!made)
        return MPI_T_ERR_OUT_OF_HANDLES;
    *made = (meter){.index = pvar_index, .is_started = is_level(counter)};
    list_append(&owner->meters, &made->link);
    *handle = (MPI_T_pvar_handle)made;
    *count = 1;
    return MPI_SUCCESS;
}

int MPIR_T_pvar_handle_free(MPI_T_pvar_session session, MPI_T_pvar_handle *handle)
{
    meter *old;
    TRY(find_meter(session, *handle, &old));
    tdelete(old, &((tool_session *)session)->handles, by_address);
    list_remove(&old->link);
    free(old);
    *handle = MPI_T_PVAR_HANDLE_NULL;
    return MPI_SUCCESS;
}

int MPIR_T_pvar_start(MPI_T_pvar_session session, MPI_T_pvar_handle handle)
{
    return apply(meter_start, session, handle, MPI_T_ERR_PVAR_NO_STARTSTOP);
}

int MPIR_T_pvar_stop(MPI_T_pvar_session session, MPI_T_pvar_handle handle)
{
    return apply(meter_stop, session, handle, MPI_T_ERR_PVAR_NO_STARTSTOP);
}

int MPIR_T_pvar_reset(MPI_T_pvar_session session, MPI_T_pvar_handle handle)
{
    return apply(meter_reset, session, handle, MPI_T_ERR_PVAR_NO_WRITE);
}

int MPIR_T_pvar_read(MPI_T_pvar_session session, MPI_T_pvar_handle handle, void *buf)
{
    meter *one;
    TRY(find_meter(session, handle, &one));
    *(unsigned long long *)buf = meter_read(one);
    return MPI_SUCCESS;
}

int MPIR_T_pvar_write(MPI_T_pvar_session session, MPI_T_pvar_handle handle, const void *buf)
{
    meter *one;
    TRY(find_meter(session, handle, &one));
    if (!buf)
        return MPI_T_ERR_INVALID;
    if (is_level(MPIR_T_Counter(one->index)))
        return MPI_T_ERR_PVAR_NO_WRITE;
    meter_set(one, one->is_started, *(const unsigned long long *)buf);
    return MPI_SUCCESS;
}

int MPIR_T_pvar_readreset(MPI_T_pvar_session session, MPI_T_pvar_handle handle, void *buf)
{
    TRY(MPIR_T_pvar_read(session, handle, buf));
    return MPIR_T_pvar_reset(session, handle);
}
