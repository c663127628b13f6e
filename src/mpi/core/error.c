/* Error classes in the device's terms, and the messages for bad arguments. */
#include "mpi/core/error.h"

#include <link.h>
#include <stdio.h>
#include <string.h>

#define CLASS_PAIR(error_class, device_class) {error_class, device_class},
static const struct {
    int error_class, device_class;
} classes[] = {MPIR_ERROR_CLASSES(CLASS_PAIR)};

int MPIR_Class_to_device(int error_class)
{
    for (size_t i = 0; i < COUNT_OF(classes); i++)
        if (classes[i].error_class == error_class)
            return classes[i].device_class;
    return MPID_ERR_OTHER;
}

int MPIR_Class_from_device(int device_class)
{
    for (size_t i = 0; i < COUNT_OF(classes); i++)
        if (classes[i].device_class == device_class)
            return classes[i].error_class;
    return MPI_ERR_UNKNOWN;
}

#define KIND(NAME, noun, error_class) \
    [MPIR_KIND_##NAME] = {noun, "MPI_" #NAME "_NULL", (intptr_t)MPI_##NAME##_NULL, error_class}
static const struct {
    const char *noun, *null_name;
    intptr_t null;
    int error_class;
} kinds[] = {
    KIND(COMM, "communicator", MPI_ERR_COMM),
    KIND(DATATYPE, "datatype", MPI_ERR_TYPE),
    KIND(ERRHANDLER, "error handler", MPI_ERR_ERRHANDLER),
    KIND(FILE, "file", MPI_ERR_FILE),
    KIND(GROUP, "group", MPI_ERR_GROUP),
    KIND(INFO, "info object", MPI_ERR_INFO),
    KIND(MESSAGE, "message", MPI_ERR_REQUEST),
    KIND(OP, "operation", MPI_ERR_OP),
    KIND(REQUEST, "request", MPI_ERR_REQUEST),
    KIND(SESSION, "session", MPI_ERR_SESSION),
    KIND(WIN, "window", MPI_ERR_WIN),
};

int MPIR_Kind_error_class(MPIR_Kind kind)
{
    return kinds[kind].error_class;
}

typedef struct {
    char text[96];
} label;

static label label_of(const char *name, MPI_Count index)
{
    label result;
    snprintf(result.text, sizeof result.text, index < 0 ? "%s" : "%s[%lld]", name,
             (long long)index);
    return result;
}

int MPIR_Bad_null(const char *name)
{
    return MPIR_Error(MPI_ERR_ARG, "%s is NULL, but must point to something", name);
}

int MPIR_Bad_value(int error_class, const char *name, MPI_Count index, MPI_Count value,
                   const char *expectation)
{
    return MPIR_Error(error_class, "%s is %lld, but %s", label_of(name, index).text,
                      (long long)value, expectation);
}

int MPIR_Bad_rank(int error_class, const char *name, int rank, int size)
{
    return MPIR_Error(error_class, "%s is %d, but the ranks go from 0 to %d", name, rank, size - 1);
}

/* Counts the libraries of an MPI, whoever made them, apart from those for other languages. */
static int count_mpi(struct dl_phdr_info *library, size_t size, void *count)
{
    (void)size;
    *(int *)count +=
        strstr(library->dlpi_name, "/libmpi.so.") || strstr(library->dlpi_name, "/libmpi_abi.so.");
    return 0;
}

/* A library or a Python module may be built for another ABI than the rest of the program. */
static const char *likely_cause_of_bad_handle(void)
{
    int count = 0;
    dl_iterate_phdr(count_mpi, &count);
    return count > 1 ? "; parts of the program were built for different MPIs, as ldd shows"
                     : ", or one that was freed";
}

int MPIR_Bad_handle(MPIR_Kind kind, const char *name, MPI_Count index, intptr_t handle)
{
    const label where = label_of(name, index);
    if (handle == kinds[kind].null)
        return MPIR_Error(kinds[kind].error_class, "%s is %s", where.text, kinds[kind].null_name);
    const unsigned long shown = handle == (int)handle ? (unsigned)handle : (unsigned long)handle;
    return MPIR_Error(kinds[kind].error_class, "%s is %#lx, which is no %s%s", where.text, shown,
                      kinds[kind].noun, likely_cause_of_bad_handle());
}

int MPIR_Bad_object(int error_class, const char *name, MPI_Count index, const void *object,
                    const char *fault)
{
    return MPIR_Error(error_class, "%s (%#x) %s", label_of(name, index).text,
                      MPIR_HANDLE(unsigned, object), fault);
}

int MPIR_Bad_in_place(const char *name)
{
    return MPIR_Error(MPI_ERR_BUFFER, "%s is MPI_IN_PLACE, which is not allowed here", name);
}
