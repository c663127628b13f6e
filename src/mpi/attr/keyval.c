/* Keyvals: the program's callbacks, behind the device's. */
#include "generated/attr.h"
#include "mpi/attr/attr.h"
#include "mpi/errhan/errhan.h"

/* A keyval's state. Windows are never duplicated, and so need no copy callback. */
typedef struct callbacks {
    MPID_Attr_kind kind;
    union {
        MPI_Comm_copy_attr_function *comm;
        MPI_Type_copy_attr_function *type;
    } on_copy;
    union {
        MPI_Comm_delete_attr_function *comm;
        MPI_Type_delete_attr_function *type;
        MPI_Win_delete_attr_function *win;
    } on_delete;
    void *extra_state;
} callbacks;

#if MPIR_ABI_IS_MPICH
/* MPI_COMM_DUP_FN and its kin. In the standard ABI they are a constant that cannot be called. */
int MPIR_Dup_fn(MPI_Comm comm, int keyval, void *extra_state, void *in, void *out, int *flag)
{
    (void)comm, (void)keyval, (void)extra_state;
    *(void **)out = in;
    *flag = true;
    return MPI_SUCCESS;
}
#endif

int MPIR_Keyval_outcome(int code, const char *callback, int keyval)
{
    if (MPIR_Class_of(code) >= 0)
        return code;
    return MPIR_Error(MPI_ERR_OTHER, "the %s callback of keyval %d returned %d", callback, keyval,
                      code);
}

static int call_copy(void *object, int keyval, void *state, void **value, bool *is_copied)
{
    const callbacks *user = state;
    const bool is_comm = user->kind == MPID_ATTR_COMM;
    int code = MPI_SUCCESS;
    int flag =
        is_comm ? user->on_copy.comm == MPI_COMM_DUP_FN : user->on_copy.type == MPI_TYPE_DUP_FN;
    if (!flag) {
        const int depth = MPID_Lock_suspend();
        code = is_comm ? user->on_copy.comm(MPIR_HANDLE(MPI_Comm, object), keyval,
                                            user->extra_state, *value, value, &flag)
                       : user->on_copy.type(MPIR_HANDLE(MPI_Datatype, object), keyval,
                                            user->extra_state, *value, value, &flag);
        MPID_Lock_resume(depth);
    }
    *is_copied = flag;
    return MPIR_Keyval_outcome(code, "copy", keyval);
}

static int call_delete(void *object, int keyval, void *state, void *value)
{
    const callbacks *user = state;
    void *extra = user->extra_state;
    int code;
    const int depth = MPID_Lock_suspend();
    if (user->kind == MPID_ATTR_COMM)
        code = user->on_delete.comm(MPIR_HANDLE(MPI_Comm, object), keyval, value, extra);
    else if (user->kind == MPID_ATTR_DATATYPE)
        code = user->on_delete.type(MPIR_HANDLE(MPI_Datatype, object), keyval, value, extra);
    else
        code = user->on_delete.win(MPIR_HANDLE(MPI_Win, object), keyval, value, extra);
    MPID_Lock_resume(depth);
    return MPIR_Keyval_outcome(code, "delete", keyval);
}

static int create(const callbacks *user, bool copies, bool deletes, int *keyval)
{
    return MPID_Keyval_create(user->kind, copies ? call_copy : NULL, deletes ? call_delete : NULL,
                              user, sizeof *user, keyval);
}

int MPIR_Comm_create_keyval(MPI_Comm_copy_attr_function *on_copy,
                            MPI_Comm_delete_attr_function *on_delete, int *keyval,
                            void *extra_state)
{
    const callbacks user = {MPID_ATTR_COMM, {.comm = on_copy}, {.comm = on_delete}, extra_state};
    return create(&user, on_copy != NULL, on_delete != NULL, keyval);
}

int MPIR_Type_create_keyval(MPI_Type_copy_attr_function *on_copy,
                            MPI_Type_delete_attr_function *on_delete, int *keyval,
                            void *extra_state)
{
    const callbacks user = {
        MPID_ATTR_DATATYPE, {.type = on_copy}, {.type = on_delete}, extra_state};
    return create(&user, on_copy != NULL, on_delete != NULL, keyval);
}

int MPIR_Win_create_keyval(MPI_Win_copy_attr_function *on_copy,
                           MPI_Win_delete_attr_function *on_delete, int *keyval, void *extra_state)
{
    (void)on_copy;
    const callbacks user = {MPID_ATTR_WIN, {NULL}, {.win = on_delete}, extra_state};
    return create(&user, false, on_delete != NULL, keyval);
}

static const char *predefined_name(int keyval)
{
#define NAME(constant) \
    case constant:     \
        return #constant
    switch (keyval) {
        NAME(MPI_APPNUM);
        NAME(MPI_HOST);
        NAME(MPI_IO);
        NAME(MPI_LASTUSEDCODE);
        NAME(MPI_TAG_UB);
        NAME(MPI_UNIVERSE_SIZE);
        NAME(MPI_WTIME_IS_GLOBAL);
        NAME(MPI_WIN_BASE);
        NAME(MPI_WIN_CREATE_FLAVOR);
        NAME(MPI_WIN_DISP_UNIT);
        NAME(MPI_WIN_MODEL);
        NAME(MPI_WIN_SIZE);
    default:
        return NULL;
    }
}

bool MPIR_Keyval_is_predefined(int keyval)
{
    return predefined_name(keyval) != NULL;
}

int MPIR_Keyval_check(MPID_Attr_kind kind, int keyval)
{
    if (keyval == MPI_KEYVAL_INVALID)
        return MPIR_Error(MPI_ERR_KEYVAL, "keyval is MPI_KEYVAL_INVALID");
    const char *name = predefined_name(keyval);
    if (name)
        return MPIR_Error(MPI_ERR_KEYVAL,
                          "keyval is %s, which is predefined: it can only be read, and only on "
                          "the kind of object that it is for",
                          name);
    return MPID_Keyval_check(kind, keyval);
}

static int free_keyval(MPID_Attr_kind kind, int *keyval)
{
    TRY(MPIR_Keyval_check(kind, *keyval));
    TRY(MPID_Keyval_free(*keyval));
    *keyval = MPI_KEYVAL_INVALID;
    return MPI_SUCCESS;
}

int MPIR_Comm_free_keyval(int *keyval)
{
    return free_keyval(MPID_ATTR_COMM, keyval);
}

int MPIR_Type_free_keyval(int *keyval)
{
    return free_keyval(MPID_ATTR_DATATYPE, keyval);
}

int MPIR_Win_free_keyval(int *keyval)
{
    return free_keyval(MPID_ATTR_WIN, keyval);
}
