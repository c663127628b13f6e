/* Registers data representations, and converts values to and from them. */
#include "mpi/io/datarep.h"

#include <limits.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "generated/io.h"
#include "mpi/core/error.h"
#include "mpi/datatype/external32.h"
#include "mpi/io/storage.h"

static const Datarep PREDEFINED[] = {{.name = "native", .kind = DATAREP_NATIVE},
                                     {.name = "internal", .kind = DATAREP_NATIVE},
                                     {.name = "external32", .kind = DATAREP_EXTERNAL32}};
static void *registered; /* a tree by name */

/* ---- Registering ---- */

/* A representation starts with its name. */
static int compare_names(const void *a, const void *b)
{
    return strcmp(a, b);
}

const Datarep *MPIR_Datarep_find(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(PREDEFINED); i++)
        if (strcmp(PREDEFINED[i].name, name) == 0)
            return &PREDEFINED[i];
    const Datarep **found = (const Datarep **)tfind(name, &registered, compare_names);
    return found ? *found : NULL;
}

static int add(const char *name, Converter read, Converter write,
               MPI_Datarep_extent_function *extent, void *extra_state)
{
    const size_t length = strlen(name);
    if (length == 0 || length >= MPI_MAX_DATAREP_STRING)
        return MPIR_Error(MPI_ERR_ARG, "datarep has %zu characters, but must have from 1 to %d",
                          length, MPI_MAX_DATAREP_STRING - 1);
    if (MPIR_Datarep_find(name))
        return MPIR_Error(MPI_ERR_DUP_DATAREP, "a data representation \"%s\" exists", name);
    Datarep *datarep = malloc(sizeof *datarep);
    if (!datarep)
        return MPIR_No_memory("a data representation");
    *datarep = (Datarep){"", DATAREP_REGISTERED, read, write, extent, extra_state};
    memcpy(datarep->name, name, length + 1);
    if (tsearch(datarep, &registered, compare_names))
        return MPI_SUCCESS;
    free(datarep);
    return MPIR_No_memory("a data representation");
}

int MPIR_Register_datarep(const char *datarep, MPI_Datarep_conversion_function *read,
                          MPI_Datarep_conversion_function *write,
                          MPI_Datarep_extent_function *extent, void *extra_state)
{
    return add(datarep, (Converter){.small = read}, (Converter){.small = write}, extent,
               extra_state);
}

int MPIR_Register_datarep_c(const char *datarep, MPI_Datarep_conversion_function_c *read,
                            MPI_Datarep_conversion_function_c *write,
                            MPI_Datarep_extent_function *extent, void *extra_state)
{
    return add(datarep, (Converter){.large = read}, (Converter){.large = write}, extent,
               extra_state);
}

/* ---- Calling the program's functions ---- */

static int conversion_error(const Datarep *datarep, const char *fault)
{
    return MPIR_Error(MPI_ERR_CONVERSION, "the data representation \"%s\" %s", datarep->name,
                      fault);
}

int MPIR_Datarep_value_size(const Datarep *datarep, const MPIR_Datatype *value, MPI_Count *size)
{
    if (datarep->kind != DATAREP_REGISTERED) {
        *size = datarep->kind == DATAREP_NATIVE ? value->size : value->external_size;
        return MPI_SUCCESS;
    }
    MPI_Aint extent = 0;
    const int depth = MPID_Lock_suspend();
    const int error =
        datarep->extent(MPIR_HANDLE(MPI_Datatype, value), &extent, datarep->extra_state);
    MPID_Lock_resume(depth);
    if (!error && extent == MPI_UNDEFINED)
        return MPIR_Error(MPI_ERR_VALUE_TOO_LARGE, "the extent of %s in \"%s\" is undefined",
                          MPIR_Datatype_describe(value), datarep->name);
    if (error || extent <= 0)
        return conversion_error(datarep, "has an extent function that failed");
    *size = extent;
    return MPI_SUCCESS;
}

static bool exists(Converter converter)
{
    return converter.small || converter.large;
}

/* One call of a conversion function: `values` single values, from the element `first` on. */
typedef struct Lot {
    const Conversion *conversion;
    Direction direction;
    MPI_Count first, values;
    int error;
} Lot;

static Converter converter_of(const Lot *lot)
{
    const Datarep *datarep = lot->conversion->datarep;
    return lot->direction == READ ? datarep->read : datarep->write;
}

/* The lot's first element is at `source` for a write, and at `target` for a read. */
static void call_on_host(void *source, void *target, void *argument)
{
    Lot *lot = argument;
    const Conversion *conversion = lot->conversion;
    const Converter converter = converter_of(lot);
    const uintptr_t element = (uintptr_t)(lot->direction == READ ? target : source);
    void *buffer = (void *)(element - (uintptr_t)(lot->first * conversion->type->extent));
    MPI_Datatype type = MPIR_HANDLE(MPI_Datatype, conversion->type);
    void *state = conversion->datarep->extra_state;
    char *encoded = conversion->encoded + lot->first * conversion->size_in_file;
    const MPI_Offset position = lot->first * conversion->type->elements;
    lot->error = converter.small
                     ? converter.small(buffer, type, (int)lot->values, encoded, position, state)
                     : converter.large(buffer, type, lot->values, encoded, position, state);
}

/* Like a user's operation, the function gets a copy on the host of what is on a GPU. */
static int call(Lot lot)
{
    const Datarep *datarep = lot.conversion->datarep;
    const MPIR_Datatype *type = lot.conversion->type;
    if (converter_of(&lot).small && lot.values > INT_MAX)
        return conversion_error(datarep, "needs MPI_Register_datarep_c for so large a datatype");
    const uintptr_t first =
        (uintptr_t)lot.conversion->buffer + (uintptr_t)(lot.first * type->extent);
    const MPID_Data elements =
        MPIR_Elements((void *)first, (lot.values - 1) / type->elements + 1, type);
    const MPID_Data nothing = MPID_Data_host(NULL, 0);
    const int depth = MPID_Lock_suspend();
    const int error = lot.direction == READ
                          ? MPID_Reduce_on_host(call_on_host, &lot, &nothing, &elements)
                          : MPID_Reduce_on_host(call_on_host, &lot, &elements, &nothing);
    MPID_Lock_resume(depth);
    return lot.error ? conversion_error(datarep, "has a conversion function that failed") : error;
}

static MPID_Data data_of(const Conversion *conversion)
{
    return MPIR_Data(conversion->buffer, conversion->count, conversion->type);
}

/* Converts the first `count` elements, in lots whose values an int can count. */
static int call_on_elements(const Conversion *conversion, Direction direction, MPI_Count count)
{
    const MPI_Count values = conversion->type->elements;
    const MPID_Data data = data_of(conversion);
    MPI_Count most = values < INT_MAX ? INT_MAX / values : 1;
    if (MPID_Data_is_on_gpu(&data))
        most = MPIR_Elements_a_stage(conversion->type);
    for (MPI_Count first = 0; first < count; first += most)
        TRY(call((Lot){conversion, direction, first,
                       (MPI_Count)size_min(most, count - first) * values, 0}));
    return MPI_SUCCESS;
}

/* Without a conversion function, the file has what memory has. */
static int check_unconverted(const Conversion *conversion)
{
    if (conversion->size_in_file == conversion->type->size)
        return MPI_SUCCESS;
    return conversion_error(conversion->datarep, "changes sizes but has no conversion function");
}

/* ---- Converting ---- */

int MPIR_Datarep_encode(const Conversion *conversion)
{
    const Datarep *datarep = conversion->datarep;
    if (datarep->kind == DATAREP_EXTERNAL32)
        return MPIR_External32_encode(conversion->buffer, conversion->count, conversion->type,
                                      conversion->encoded);
    if (exists(datarep->write))
        return call_on_elements(conversion, WRITE, conversion->count);
    TRY(check_unconverted(conversion));
    const MPID_Data data = data_of(conversion);
    return MPID_Pack(&data, 0, conversion->encoded, data.bytes);
}

/* Decodes the element `last`, which the file's end cut to `left` bytes, a value at a time. Adds
 * the sizes of its values to `decoded`. */
static int decode_cut_element(const Conversion *conversion, MPI_Count last, MPI_Count left,
                              size_t *decoded)
{
    const Datarep *datarep = conversion->datarep;
    const MPID_Data data = data_of(conversion);
    const char *next = conversion->encoded + last * conversion->size_in_file;
    MPI_Count values = 0;
    for (MPI_Count size; left > 0; left -= size, next += size, values++) {
        const MPIR_Datatype *value =
            MPIR_Datatype_value_at(conversion->type, (MPI_Count)*decoded, &(MPI_Count){1});
        TRY(MPIR_Datarep_value_size(datarep, value, &size));
        if (size > left)
            break;
        if (datarep->kind == DATAREP_EXTERNAL32) {
            long double widest[2];
            TRY(MPIR_External32_decode(widest, 1, value, next));
            TRY(MPID_Unpack(&data, *decoded, widest, (size_t)value->size));
        }
        *decoded += (size_t)value->size;
    }
    if (values > 0 && exists(datarep->read))
        return call((Lot){conversion, READ, last, values, 0});
    return MPI_SUCCESS;
}

int MPIR_Datarep_decode(const Conversion *conversion, size_t *bytes)
{
    const Datarep *datarep = conversion->datarep;
    const MPI_Count whole = (MPI_Count)*bytes / conversion->size_in_file;
    const MPI_Count left = (MPI_Count)*bytes % conversion->size_in_file;
    if (datarep->kind == DATAREP_EXTERNAL32) {
        TRY(MPIR_External32_decode(conversion->buffer, whole, conversion->type,
                                   conversion->encoded));
    } else if (exists(datarep->read)) {
        TRY(call_on_elements(conversion, READ, whole));
    } else {
        TRY(check_unconverted(conversion));
        const MPID_Data data = data_of(conversion);
        return MPID_Unpack(&data, 0, conversion->encoded, *bytes);
    }
    *bytes = (size_t)(whole * conversion->type->size);
    return decode_cut_element(conversion, whole, left, bytes);
}
