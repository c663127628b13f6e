/* Predefined classes, and the classes, codes and strings that a program adds and removes. */
// test: ranks=1
#include "support/check.h"

static int class_of(int code)
{
    int error_class = -1;
    MPI_Error_class(code, &error_class);
    return error_class;
}

static const char *string_of(int code)
{
    static char text[MPI_MAX_ERROR_STRING];
    int length;
    CHECK_EQ(MPI_Error_string(code, text, &length), MPI_SUCCESS);
    CHECK_EQ(length, strlen(text));
    return text;
}

static int last_used_code(void)
{
    int *value, found;
    MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_LASTUSEDCODE, &value, &found);
    CHECK(found);
    return *value;
}

static void added_codes_come_and_go(void)
{
    const int before = last_used_code();
    int error_class, code, io_code;
    MPI_Add_error_class(&error_class);
    CHECK(error_class > before && last_used_code() == error_class);
    MPI_Add_error_code(error_class, &code);
    MPI_Add_error_code(MPI_ERR_IO, &io_code);
    CHECK_EQ(last_used_code(), io_code);
    CHECK_EQ(class_of(error_class), error_class);
    CHECK_EQ(class_of(code), error_class);
    CHECK_EQ(class_of(io_code), MPI_ERR_IO);
    CHECK(strcmp(string_of(code), "") == 0);
    MPI_Add_error_string(code, "first");
    MPI_Add_error_string(code, "second");
    CHECK(strcmp(string_of(code), "second") == 0);

    CHECK_ERROR(MPI_Remove_error_class(error_class), MPI_ERR_ARG, "codes must be removed first");
    CHECK_ERROR(MPI_Remove_error_code(code), MPI_ERR_ARG, "string must be removed first");
    CHECK_ERROR(MPI_Remove_error_code(error_class), MPI_ERR_ARG, "errorcode is");
    CHECK_EQ(MPI_Remove_error_string(code), MPI_SUCCESS);
    CHECK_ERROR(MPI_Remove_error_string(code), MPI_ERR_ARG, "no string");
    CHECK_EQ(MPI_Remove_error_code(code), MPI_SUCCESS);
    CHECK_EQ(MPI_Remove_error_class(error_class), MPI_SUCCESS);
    CHECK_EQ(class_of(code), -1);
    CHECK_EQ(class_of(io_code), MPI_ERR_IO);
    CHECK_EQ(MPI_Remove_error_code(io_code), MPI_SUCCESS);
    CHECK_EQ(last_used_code(), before);
}

static void bad_input(void)
{
    int code;
    CHECK_ERROR(MPI_Error_class(-5, &code), MPI_ERR_ARG, "errorcode is -5");
    CHECK_ERROR(MPI_Add_error_code(MPI_SUCCESS, &code), MPI_ERR_ARG, "no error class");
    CHECK_ERROR(MPI_Add_error_string(MPI_ERR_TAG, "mine"), MPI_ERR_ARG, "program has added");
    CHECK_ERROR(MPI_Remove_error_class(MPI_ERR_TAG), MPI_ERR_ARG, "program has added");
}

static void an_old_code_keeps_its_class(void)
{
    int size;
    const int code = MPI_Comm_size(MPI_COMM_NULL, &size);
#ifdef OPEN_MPI
    CHECK(strcmp(string_of(code),
                 "MPI_Comm_size on rank 0: comm is MPI_COMM_NULL (the latest of its class)") == 0);
#else
    CHECK(strcmp(string_of(code), "MPI_Comm_size on rank 0: comm is MPI_COMM_NULL") == 0);
#endif
    for (int i = 0; i < 1000; i++)
        MPI_Group_size(MPI_GROUP_NULL, &size);
    CHECK_EQ(class_of(code), MPI_ERR_COMM);
    CHECK(strcmp(string_of(code), "invalid communicator") == 0);
}

int main(void)
{
    const int classes[] = {MPI_SUCCESS, MPI_ERR_BUFFER, MPI_ERR_REQUEST,   MPI_ERR_SESSION,
                           MPI_ERR_ABI, MPI_ERR_WIN,    MPI_T_ERR_INVALID, MPI_ERR_PROC_ABORTED};
    for (int i = 0; i < COUNT_OF(classes); i++)
        CHECK(class_of(classes[i]) == classes[i] && *string_of(classes[i]));
    int early_class;
    MPI_Add_error_class(&early_class);
    MPI_Init(NULL, NULL);
    CHECK_EQ(last_used_code(), early_class);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    added_codes_come_and_go();
    bad_input();
    an_old_code_keeps_its_class();
    return MPI_Finalize();
}
