/* Keyvals, attributes and their callbacks, on communicators and datatypes. */
// test: ranks=2 layouts=shm
#include "support/check.h"

#define VALUE(letter) ((void *)(intptr_t)(letter))

static char deleted[32]; /* the values, in the order of their deletion */
static int refusal;      /* what the callbacks return */

static void check_deleted(const char *wanted)
{
    if (strcmp(deleted, wanted) != 0)
        FAIL("deleted \"%s\", not \"%s\"", deleted, wanted);
    memset(deleted, 0, sizeof deleted);
}

static int note(void *value)
{
    if (!refusal)
        deleted[strlen(deleted)] = (char)(intptr_t)value;
    return refusal;
}

static int note_comm(MPI_Comm comm, int keyval, void *value, void *state)
{
    (void)keyval, (void)state;
    int size, is_finalized;
    CHECK_EQ(MPI_Comm_size(comm, &size), MPI_SUCCESS);
    MPI_Finalized(&is_finalized);
    CHECK(!is_finalized);
    return note(value);
}

static int note_type(MPI_Datatype type, int keyval, void *value, void *state)
{
    (void)type, (void)keyval, (void)state;
    return note(value);
}

static int copy_as_capital(MPI_Comm comm, int keyval, void *state, void *in, void *out, int *flag)
{
    (void)comm, (void)keyval;
    CHECK(state == &refusal);
    *(void **)out = VALUE((intptr_t)in - 'a' + 'A');
    *flag = true;
    return refusal;
}

static intptr_t value_of(MPI_Comm comm, int keyval)
{
    void *value;
    int found;
    CHECK_EQ(MPI_Comm_get_attr(comm, keyval, &value, &found), MPI_SUCCESS);
    return found ? (intptr_t)value : 0;
}

static int new_keyval(MPI_Comm_copy_attr_function *copy)
{
    int keyval;
    MPI_Comm_create_keyval(copy, note_comm, &keyval, &refusal);
    return keyval;
}

/* Sets an attribute whose keyval then lives on through it alone. */
static int attach(MPI_Comm comm, MPI_Comm_copy_attr_function *copy, char letter)
{
    const int keyval = new_keyval(copy);
    int freed = keyval;
    MPI_Comm_set_attr(comm, keyval, VALUE(letter));
    MPI_Comm_free_keyval(&freed);
    CHECK_EQ(freed, MPI_KEYVAL_INVALID);
    return keyval;
}

static void duplicates_get_copies(void)
{
    MPI_Comm comm, copy, part;
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    const int a = attach(comm, MPI_COMM_DUP_FN, 'a'), b = attach(comm, MPI_COMM_NULL_COPY_FN, 'b');
    const int c = attach(comm, copy_as_capital, 'c');
    MPI_Comm_dup(comm, &copy);
    CHECK(value_of(copy, a) == 'a' && value_of(copy, b) == 0 && value_of(copy, c) == 'C');
    MPI_Comm_free(&copy);
    check_deleted("Ca");

    MPI_Request request;
    MPI_Comm_idup(comm, &copy, &request);
    MPI_Comm_set_attr(comm, a, VALUE('d'));
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    check_deleted("a");
    CHECK_EQ(value_of(copy, a), 'a');
    MPI_Comm_free(&copy);
    check_deleted("Ca");

    MPI_Comm_split(comm, 0, 0, &part);
    MPI_Comm_free(&part);
    check_deleted("");
    MPI_Comm_free(&comm);
    check_deleted("dcb");
    CHECK_ERROR(MPI_Comm_set_attr(MPI_COMM_WORLD, a, NULL), MPI_ERR_KEYVAL, "freed");
}

static void a_failing_callback_loses_nothing(void)
{
    MPI_Comm comm, copy;
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    const int keyval = attach(comm, copy_as_capital, 'a');
    refusal = MPI_ERR_IO;
    CHECK_EQ(MPI_Comm_dup(comm, &copy), MPI_ERR_IO);
    CHECK_EQ(MPI_Comm_set_attr(comm, keyval, VALUE('b')), MPI_ERR_IO);
    CHECK_EQ(MPI_Comm_free(&comm), MPI_ERR_IO);
    refusal = -7;
    CHECK_ERROR(MPI_Comm_delete_attr(comm, keyval), MPI_ERR_OTHER, "returned -7");
    refusal = MPI_SUCCESS;
    CHECK_EQ(MPI_Comm_free(&comm), MPI_SUCCESS);
    check_deleted("a");
}

static int delete_others_and_self(MPI_Comm comm, int keyval, void *value, void *other)
{
    MPI_Comm_delete_attr(comm, *(int *)other);
    MPI_Comm_delete_attr(comm, keyval);
    MPI_Comm_free_keyval(&keyval);
    return note(value);
}

static void a_callback_may_change_the_list(void)
{
    MPI_Comm comm;
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    attach(comm, NULL, 'a');
    int other = attach(comm, NULL, 'b'), keyval;
    MPI_Comm_create_keyval(NULL, delete_others_and_self, &keyval, &other);
    MPI_Comm_set_attr(comm, keyval, VALUE('c'));
    MPI_Comm_free(&comm);
    check_deleted("bca");
}

static int set_b_when_a_goes(MPI_Comm comm, int keyval, void *value, void *state)
{
    (void)state;
    if (value == VALUE('a'))
        MPI_Comm_set_attr(comm, keyval, VALUE('b'));
    return note(value);
}

static void a_deleter_may_set_its_own_keyval(void)
{
    MPI_Comm comm;
    int keyval;
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    MPI_Comm_create_keyval(NULL, set_b_when_a_goes, &keyval, NULL);
    MPI_Comm_set_attr(comm, keyval, VALUE('a'));
    MPI_Comm_set_attr(comm, keyval, VALUE('c'));
    CHECK_EQ(value_of(comm, keyval), 'c');
    MPI_Comm_free_keyval(&keyval);
    MPI_Comm_free(&comm);
    check_deleted("acb");
}

static void datatypes_have_attributes(void)
{
    MPI_Datatype type, copy;
    int keyval, found;
    void *value;
    MPI_Type_create_keyval(MPI_TYPE_DUP_FN, note_type, &keyval, NULL);
    MPI_Type_contiguous(2, MPI_INT, &type);
    MPI_Type_set_attr(type, keyval, VALUE('t'));
    MPI_Type_dup(type, &copy);
    MPI_Type_delete_attr(type, keyval);
    MPI_Type_free(&type);
    check_deleted("t");
    MPI_Type_get_attr(copy, keyval, &value, &found);
    CHECK(found && value == VALUE('t'));
    CHECK_ERROR(MPI_Comm_set_attr(MPI_COMM_WORLD, keyval, NULL), MPI_ERR_KEYVAL, "for datatypes");
    CHECK_ERROR(MPI_Comm_free_keyval(&keyval), MPI_ERR_KEYVAL, "for datatypes");
    int again = keyval;
    MPI_Type_free_keyval(&keyval);
    CHECK_EQ(MPI_Type_free_keyval(&again), MPI_SUCCESS); /* an attribute keeps it alive */
    CHECK_ERROR(MPI_Type_free_keyval(&keyval), MPI_ERR_KEYVAL, "MPI_KEYVAL_INVALID");
    MPI_Type_free(&copy);
    check_deleted("t");
}

static void the_deprecated_forms_are_the_same(void)
{
    int keyval, found;
    void *value;
    MPI_Keyval_create(MPI_DUP_FN, note_comm, &keyval, NULL);
    MPI_Attr_put(MPI_COMM_WORLD, keyval, VALUE('o'));
    CHECK_EQ(value_of(MPI_COMM_WORLD, keyval), 'o');
    MPI_Attr_delete(MPI_COMM_WORLD, keyval);
    check_deleted("o");
    MPI_Attr_get(MPI_COMM_WORLD, keyval, &value, &found);
    CHECK(!found);
    MPI_Keyval_free(&keyval);
}

int main(void)
{
    MPI_Init(NULL, NULL);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    duplicates_get_copies();
    a_failing_callback_loses_nothing();
    a_callback_may_change_the_list();
    a_deleter_may_set_its_own_keyval();
    datatypes_have_attributes();
    the_deprecated_forms_are_the_same();

    attach(MPI_COMM_SELF, NULL, '1');
    attach(MPI_COMM_SELF, NULL, '2');
    attach(MPI_COMM_WORLD, NULL, 'w');
    attach(MPI_COMM_SELF, NULL, '3');
    MPI_Finalize();
    check_deleted("321w");
    return 0;
}
