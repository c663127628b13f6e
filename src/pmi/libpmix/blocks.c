/* Resource blocks, which libpmix has from version 6. The function is looked up at run time, so the
 * headers may be older. Its blocking form hangs if the server dies, so we wait ourselves. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "pmi/libpmix/module.h"

#define ALLOCATION_BLOCK "pmix.alloc.blk"
#define ALLOCATION_COUNT "pmix.alloc.nblks"

enum { FIRST_VERSION = 6, DEFAULT_DEADLINE_S = 30, CHECK_MS = 100 };

/* pmi_unit is laid out as pmix_resource_unit_t. */
typedef pmix_status_t resource_block_function(uint8_t directive, char *block, const pmi_unit *units,
                                              size_t unit_count, const pmix_info_t *info,
                                              size_t info_count, pmix_op_cbfunc_t done, void *data);
static resource_block_function *resource_block_nb;

/* A call with its own copy of all its arguments. If we give up on it, it is never freed, since
 * libpmix may still read them and complete it. */
typedef struct call {
    libpmix_completion completion;
    char *name;
    pmi_unit *units;
    size_t info_count;
    pmix_info_t info[];
} call;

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

/* ---- Calls with a deadline ---- */

static void call_free(call *ended)
{
    for (size_t i = 0; i < ended->info_count; i++)
        PMIx_Value_destruct(&ended->info[i].value);
    sem_destroy(&ended->completion.posted);
    free(ended->name);
    free(ended->units);
    free(ended);
}

static call *call_new(size_t max_info)
{
    call *added = calloc(1, sizeof *added + max_info * sizeof(pmix_info_t));
    if (added)
        sem_init(&added->completion.posted, 0, 0);
    return added;
}

static bool add_info(call *to, const char *key, const void *value, pmix_data_type_t type)
{
    return PMIx_Info_load(&to->info[to->info_count++], key, value, type) == PMIX_SUCCESS;
}

/* `started` is what the nonblocking function returned. */
static int finish(call *made, pmix_status_t started, int deadline_s, const char *what)
{
    for (long waited_ms = 0;
         started == PMIX_SUCCESS && !libpmix_await(&made->completion, CHECK_MS);) {
        if (libpmix_check() != PMI_OK)
            return PMI_ERR_UNREACH;
        if ((waited_ms += CHECK_MS) >= 1000L * deadline_s)
            return libpmix_fail(PMI_ERR_TIMEOUT, "cannot %s: the launcher did not answer in %d s",
                                what, deadline_s);
    }
    int status = libpmix_outcome(started == PMIX_SUCCESS ? made->completion.status : started, what);
    call_free(made);
    return status;
}

/* ---- Blocks ---- */

/* Our info is all text, but PMIx wants a timeout as a number. */
static bool copy_request(const pmi_block_request *request, call *to, int *deadline_s)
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
            *deadline_s = seconds;
        complete = seconds > 0 ? add_info(to, each->key, &seconds, PMIX_INT)
                               : add_info(to, each->key, each->value, PMIX_STRING);
    }
    return complete;
}

int libpmix_resource_block(const pmi_block_request *request)
{
    int deadline_s = DEFAULT_DEADLINE_S;
    call *made = call_new(request->info_count);
    if (!made)
        return libpmix_out_of_memory();
    pmix_status_t started = PMIX_ERR_NOMEM;
    if (copy_request(request, made, &deadline_s))
        started = resource_block_nb(request->directive, made->name,
                                    request->unit_count > 0 ? made->units : NULL,
                                    request->unit_count, made->info_count > 0 ? made->info : NULL,
                                    made->info_count, libpmix_complete, &made->completion);
    char what[PMI_MAX_BLOCK_NAME + 32];
    snprintf(what, sizeof what, "change resource block '%s'", request->name ? request->name : "");
    return finish(made, started, deadline_s, what);
}

static void complete_allocation(pmix_status_t status, pmix_info_t *results, size_t count,
                                void *completion, pmix_release_cbfunc_t release, void *data)
{
    (void)results, (void)count;
    if (release)
        release(data);
    libpmix_complete(status, completion);
}

int libpmix_allocation_request(uint8_t directive, const char *block)
{
    call *made = call_new(2);
    if (!made)
        return libpmix_out_of_memory();
    pmix_status_t started = PMIX_ERR_NOMEM;
    if (add_info(made, ALLOCATION_BLOCK, block, PMIX_STRING) &&
        add_info(made, ALLOCATION_COUNT, &(uint64_t){1}, PMIX_UINT64))
        started = PMIx_Allocation_request_nb(directive, made->info, made->info_count,
                                             complete_allocation, &made->completion);
    return finish(made, started, DEFAULT_DEADLINE_S, "allocate a resource block");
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
    const char *name = value && value->type == PMIX_STRING && value->data.string
                           ? keep_name(value->data.string)
                           : NULL;
    libpmix_free_value(value);
    return name;
}
