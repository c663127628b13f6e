/* Error classes, codes and their strings. A code is one of three things:
 *
 *     a predefined class           classes.def
 *     a class with a message       from MPID_Error
 *     one that the program added   above MPI_ERR_LASTCODE and the device's short codes */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "generated/errhan.h"
#include "mpi/errhan/errhan.h"

enum { FIRST_WITH_MESSAGE = 128 };
enum {
    FIRST_ADDED = 1 + (MPIR_ABI_IS_OPENMPI ? MPID_LAST_SHORT_CODE : MPI_ERR_LASTCODE),
    MOST_ADDED = 1 << 24
};
_Static_assert(FIRST_ADDED - 1 >= MPID_LAST_LONG_CODE ||
                   (FIRST_ADDED - 1 >= MPID_LAST_SHORT_CODE &&
                    FIRST_ADDED + MOST_ADDED <= MPID_FIRST_LONG_CODE),
               "added codes are none of the device's");

typedef struct predefined_class {
    int value;
    const char *name, *meaning;
} predefined_class;

static const predefined_class predefined[] = {
#define CLASS(NAME, meaning) {MPI_##NAME, "MPI_" #NAME, meaning},
#include "mpi/errhan/classes.def"
#undef CLASS
};

typedef struct added_code {
    int error_class; /* a class is its own; MPI_SUCCESS once it is removed */
    int members;     /* of a class: how many codes were added to it */
    char *string;
} added_code;

/* By code. The last one is never a removed one. */
static added_code *added;
static int added_count, added_capacity;

static const predefined_class *find_predefined(int code)
{
    for (size_t i = 0; i < COUNT_OF(predefined); i++)
        if (predefined[i].value == code)
            return &predefined[i];
    return NULL;
}

static added_code *find_added(int code)
{
    if (code < FIRST_ADDED || code - FIRST_ADDED >= added_count)
        return NULL;
    added_code *entry = &added[code - FIRST_ADDED];
    return entry->error_class != MPI_SUCCESS ? entry : NULL;
}

static bool is_from_device(int code)
{
    return (code >= FIRST_WITH_MESSAGE && code <= MPID_LAST_SHORT_CODE) ||
           (code >= MPID_FIRST_LONG_CODE && code <= MPID_LAST_LONG_CODE);
}

int MPIR_Class_of(int code)
{
    if (find_predefined(code))
        return code;
    if (is_from_device(code)) {
        const int device_class = MPID_Error_class(code);
        const int error_class = MPIR_Class_from_device(device_class);
        const bool is_class = MPIR_Class_to_device(error_class) == device_class;
        return is_class && error_class != MPI_SUCCESS ? error_class : -1;
    }
    const added_code *entry = find_added(code);
    return entry ? entry->error_class : -1;
}

const char *MPIR_Class_name(int error_class)
{
    const predefined_class *entry = find_predefined(error_class);
    return entry ? entry->name : NULL;
}

/* The last code that MPIR_Code_to_give has hidden from this thread. Another thread's would explain
 * an error that this one never saw. MPI_ERR_IN_STATUS has the second place, so that it leaves the
 * error in the status alone. */
static _Thread_local int latest_hidden[2];

int MPIR_Code_to_give(int code)
{
    const int error_class = MPIR_ABI_IS_OPENMPI && is_from_device(code) ? MPIR_Class_of(code) : -1;
    if (error_class < 0)
        return code;
    latest_hidden[error_class == MPI_ERR_IN_STATUS] = code;
    return error_class;
}

static bool describe_latest(int code, char text[MPI_MAX_ERROR_STRING])
{
    static const char remark[] = " (the latest of its class)";
    const int hidden = latest_hidden[code == MPI_ERR_IN_STATUS];
    if (!hidden || MPIR_Class_of(hidden) != code ||
        !MPID_Error_text(hidden, text, MPI_MAX_ERROR_STRING))
        return false;
    const size_t used = strlen(text);
    snprintf(text + used, MPI_MAX_ERROR_STRING - used, "%s", remark);
    return true;
}

void MPIR_Describe(int code, char text[MPI_MAX_ERROR_STRING])
{
    const added_code *entry = find_added(code);
    const predefined_class *error_class = find_predefined(MPIR_Class_of(code));
    if (entry)
        snprintf(text, MPI_MAX_ERROR_STRING, "%s", entry->string ? entry->string : "");
    else if (!error_class)
        snprintf(text, MPI_MAX_ERROR_STRING, "unknown error code %d", code);
    else if (!MPID_Error_text(code, text, MPI_MAX_ERROR_STRING) && !describe_latest(code, text))
        snprintf(text, MPI_MAX_ERROR_STRING, "%s", error_class->meaning);
}

static int check_code(int code)
{
    if (MPIR_Class_of(code) < 0)
        return MPIR_Bad_value(MPI_ERR_ARG, "errorcode", -1, code, "there is no such code");
    return MPI_SUCCESS;
}

int MPIR_Error_class(int code, int *error_class)
{
    TRY(check_code(code));
    *error_class = MPIR_Class_of(code);
    return MPI_SUCCESS;
}

int MPIR_Error_string(int code, char *string, int *length)
{
    TRY(check_code(code));
    MPIR_Describe(code, string);
    *length = (int)strlen(string);
    return MPI_SUCCESS;
}

void MPIR_Publish_last_code(void)
{
    MPIR_Process.attrs.lastusedcode =
        added_count > 0 ? FIRST_ADDED + added_count - 1 : MPI_ERR_LASTCODE;
}

static int make_room(void)
{
    if (added_count == MOST_ADDED)
        return MPIR_Error(MPI_ERR_OTHER, "at most %d error classes and codes can be added",
                          MOST_ADDED);
    if (added_count < added_capacity)
        return MPI_SUCCESS;
    const int capacity = added_capacity > 0 ? 2 * added_capacity : 16;
    added_code *larger = reallocarray(added, capacity, sizeof *added);
    if (!larger)
        return MPIR_No_memory("an error code");
    added = larger;
    added_capacity = capacity;
    return MPI_SUCCESS;
}

static int add(int error_class, int *code)
{
    TRY(make_room());
    added[added_count] = (added_code){.error_class = error_class};
    *code = FIRST_ADDED + added_count++;
    MPIR_Publish_last_code();
    return MPI_SUCCESS;
}

int MPIR_Add_error_class(int *error_class)
{
    return add(FIRST_ADDED + added_count, error_class);
}

int MPIR_Add_error_code(int error_class, int *code)
{
    if (error_class <= MPI_SUCCESS || MPIR_Class_of(error_class) != error_class)
        return MPIR_Bad_value(MPI_ERR_ARG, "errorclass", -1, error_class, "that is no error class");
    TRY(add(error_class, code));
    added_code *added_class = find_added(error_class);
    if (added_class)
        added_class->members++;
    return MPI_SUCCESS;
}

static int not_added(const char *name, int code)
{
    return MPIR_Error(MPI_ERR_ARG, "%s is %d, which is not one that the program has added", name,
                      code);
}

int MPIR_Add_error_string(int code, const char *string)
{
    added_code *entry = find_added(code);
    if (!entry)
        return not_added("errorcode", code);
    if (strlen(string) >= MPI_MAX_ERROR_STRING)
        return MPIR_Error(MPI_ERR_ARG, "string has %zu characters, but at most %d fit",
                          strlen(string), MPI_MAX_ERROR_STRING - 1);
    char *copy = strdup(string);
    if (!copy)
        return MPIR_No_memory("an error string");
    free(entry->string);
    entry->string = copy;
    return MPI_SUCCESS;
}

int MPIR_Remove_error_string(int code)
{
    added_code *entry = find_added(code);
    if (!entry)
        return not_added("errorcode", code);
    if (!entry->string)
        return MPIR_Bad_value(MPI_ERR_ARG, "errorcode", -1, code, "it has no string");
    free(entry->string);
    entry->string = NULL;
    return MPI_SUCCESS;
}

static int withdraw(added_code *entry, const char *name, int code)
{
    if (entry->string)
        return MPIR_Bad_value(MPI_ERR_ARG, name, -1, code, "its string must be removed first");
    entry->error_class = MPI_SUCCESS;
    while (added_count > 0 && added[added_count - 1].error_class == MPI_SUCCESS)
        added_count--;
    MPIR_Publish_last_code();
    return MPI_SUCCESS;
}

int MPIR_Remove_error_code(int code)
{
    added_code *entry = find_added(code);
    if (!entry || entry->error_class == code)
        return not_added("errorcode", code);
    added_code *added_class = find_added(entry->error_class);
    TRY(withdraw(entry, "errorcode", code));
    if (added_class)
        added_class->members--;
    return MPI_SUCCESS;
}

int MPIR_Remove_error_class(int error_class)
{
    added_code *entry = find_added(error_class);
    if (!entry || entry->error_class != error_class)
        return not_added("errorclass", error_class);
    if (entry->members > 0)
        return MPIR_Bad_value(MPI_ERR_ARG, "errorclass", -1, error_class,
                              "its codes must be removed first");
    return withdraw(entry, "errorclass", error_class);
}
