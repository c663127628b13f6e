/* Resource blocks, which libpmix has from version 6. The function is looked up at run time, so the
 * headers may be older. */
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "pmi/libpmix/module.h"

#define QUERY_BLOCK_DEFINITION "pmix.qry.resdef" /* PMIX_QUERY_RES_BLOCK_DEF */

enum { FIRST_VERSION = 6, TYPE_RESOURCE_UNIT = 72 };

/* pmi_unit is laid out as pmix_resource_unit_t. */
typedef pmix_status_t resource_block_function(uint8_t directive, char *block, const pmi_unit *units,
                                              size_t unit_count, const pmix_info_t *info,
                                              size_t info_count, pmix_op_cbfunc_t done, void *data);
static resource_block_function *resource_block_nb;

bool libpmix_has_blocks(void)
{
    /* The address of one function leads to the library, which is not in the global scope. */
    Dl_info found;
    void *library = dladdr((void *)PMIx_Init, &found) ? dlopen(found.dli_fname, RTLD_NOW) : NULL;
    resource_block_nb =
        library ? (resource_block_function *)dlsym(library, "PMIx_Resource_block_nb") : NULL;
    const char *server = getenv("PMIX_VERSION");
    return resource_block_nb && server && strtol(server, NULL, 10) >= FIRST_VERSION;
}

/* ---- Blocks ---- */

/* Our info is all text, but PMIx wants a timeout as a number. */
static bool copy_request(const pmi_block_request *request, libpmix_call *to)
{
    to->name = strdup(request->name ? request->name : "");
    to->units = calloc(request->unit_count + 1, sizeof *to->units);
    bool complete = to->name && to->units;
    for (size_t i = 0; complete && i < request->unit_count; i++)
        to->units[i] = request->units[i];
    for (const pmi_info *each = request->info; complete && to->info_count < request->info_count;
         each++) {
        int seconds = strcmp(each->key, PMIX_TIMEOUT) == 0 ? (int)strtol(each->value, NULL, 10) : 0;
        if (seconds > 0)
            to->deadline_s = seconds;
        complete = seconds > 0 ? libpmix_call_add(to, each->key, &seconds, PMIX_INT)
                               : libpmix_call_add(to, each->key, each->value, PMIX_STRING);
    }
    return complete;
}

int libpmix_resource_block(const pmi_block_request *request)
{
    libpmix_call *made = libpmix_call_new(request->info_count, NULL);
    if (!made)
        return libpmix_out_of_memory();
    pmix_status_t started = PMIX_ERR_NOMEM;
    if (copy_request(request, made))
        started = resource_block_nb(request->directive, made->name,
                                    request->unit_count > 0 ? made->units : NULL,
                                    request->unit_count, made->info_count > 0 ? made->info : NULL,
                                    made->info_count, libpmix_complete, &made->completion);
    char what[PMI_MAX_BLOCK_NAME + 32];
    snprintf(what, sizeof what, "change resource block '%s'", request->name ? request->name : "");
    return libpmix_call_finish(made, started, what, NULL);
}

static int copy_units(const pmix_value_t *answer, pmi_unit units[PMI_MAX_UNITS], size_t *count)
{
    const pmix_data_array_t *array = answer->type == PMIX_DATA_ARRAY ? answer->data.darray : NULL;
    if (!array || (array->size > 0 && array->type != TYPE_RESOURCE_UNIT))
        return libpmix_fail(PMI_ERROR, "the launcher's answer does not list the block's units");
    if (array->size > PMI_MAX_UNITS)
        return libpmix_fail(PMI_ERROR, "the block has %zu units, and a query takes at most %d",
                            array->size, PMI_MAX_UNITS);
    for (*count = 0; *count < array->size; ++*count)
        units[*count] = ((const pmi_unit *)array->array)[*count];
    return PMI_OK;
}

/* The block may have changed since the last answer, which libpmix or the launcher may keep. */
int libpmix_query_block(const char *name, pmi_unit units[PMI_MAX_UNITS], size_t *unit_count)
{
    static char key[] = QUERY_BLOCK_DEFINITION, *keys[] = {key, NULL};
    libpmix_call *made = libpmix_call_new(2, key);
    if (!made)
        return libpmix_out_of_memory();
    pmix_status_t started = PMIX_ERR_NOMEM;
    if (libpmix_call_add(made, PMI_RESOURCE_BLOCK_NAME, name, PMIX_STRING) &&
        libpmix_call_add(made, PMIX_QUERY_REFRESH_CACHE, &(bool){true}, PMIX_BOOL))
        started =
            PMIx_Query_info_nb(libpmix_call_query(made, keys), 1, libpmix_call_answered, made);
    char what[PMI_MAX_BLOCK_NAME + 32];
    snprintf(what, sizeof what, "query resource block '%s'", name);
    pmix_value_t answer;
    TRY(libpmix_call_finish(made, started, what, &answer));
    const int status = copy_units(&answer, units, unit_count);
    PMIx_Value_destruct(&answer);
    return status;
}

/* ---- Who runs where ---- */

/* Names must live for good, so each is kept once. */
static const char *keep_name(const char *name)
{
    static struct kept {
        struct kept *next;
        char name[PMI_MAX_BLOCK_NAME];
    } * names;
    for (const struct kept *each = names; each; each = each->next)
        if (strncmp(each->name, name, sizeof each->name - 1) == 0)
            return each->name;
    struct kept *added = malloc(sizeof *added);
    if (!added)
        return NULL;
    snprintf(added->name, sizeof added->name, "%s", name);
    added->next = names;
    names = added;
    return added->name;
}

/* A host that runs a rank in a block says so among the rank's own values. */
const char *libpmix_block_of(int rank)
{
    pmix_value_t *value = libpmix_known((pmix_rank_t)rank, PMI_RESOURCE_BLOCK_NAME);
    static pthread_mutex_t names_lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&names_lock);
    const char *name = value && value->type == PMIX_STRING && value->data.string
                           ? keep_name(value->data.string)
                           : NULL;
    pthread_mutex_unlock(&names_lock);
    libpmix_free_value(value);
    return name;
}
