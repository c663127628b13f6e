/* Joining and leaving a job under a PMIx launcher, and exchanging values. */
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "pmi/libpmix/module.h"

pmi_fail_function *libpmix_fail;
pmix_proc_t libpmix_self;

enum { GET_DEADLINE_S = 60 };

static libpmix_completion fence;

/* ---- The job ---- */

/* Launchers disagree on the types of numbers. -1 if it is not known. */
static int known_number(pmix_rank_t rank, const char *key)
{
    pmix_value_t *value = libpmix_known(rank, key);
    long long number = -1;
    if (value && value->type == PMIX_UINT32)
        number = value->data.uint32;
    else if (value && (value->type == PMIX_INT || value->type == PMIX_INT32))
        number = value->data.int32;
    else if (value && value->type == PMIX_BOOL)
        number = value->data.flag;
    libpmix_free_value(value);
    return number <= INT_MAX ? (int)number : -1;
}

/* Such as "2,3". PMIx_Resolve_peers would ask the server for what it has already given us. */
static pmix_value_t *ranks_on(const char *node)
{
    pmix_proc_t job = libpmix_self;
    job.rank = PMIX_RANK_UNDEF;
    const pmix_info_t about[] = {libpmix_flag_info(PMIX_OPTIONAL),
                                 libpmix_flag_info(PMIX_NODE_INFO),
                                 libpmix_text_info(PMIX_HOSTNAME, node)};
    pmix_value_t *value = NULL;
    return PMIx_Get(&job, PMIX_LOCAL_PEERS, about, COUNT_OF(about), &value) == PMIX_SUCCESS ? value
                                                                                            : NULL;
}

/* Gives each rank of that node the number of the node's first rank, as its node's number. */
static void mark_node(const char *name, pmi_membership *member)
{
    pmix_value_t *ranks = ranks_on(name);
    char *rest = ranks && ranks->type == PMIX_STRING ? ranks->data.string : NULL;
    long first = -1;
    for (char *word, *end; (word = strsep(&rest, ","));) {
        const long rank = strtol(word, &end, 10);
        if (end == word || rank < 0 || rank >= member->size)
            continue;
        first = first < 0 ? rank : first;
        member->nodes[rank] = (int)first;
    }
    libpmix_free_value(ranks);
}

/* Slurm gives no node number for remote ranks, but every launcher lists each node's ranks. A rank
 * that none lists is taken to have a node of its own, which is slow but right. */
static int find_nodes(pmi_membership *member)
{
    if (known_number(PMIX_RANK_WILDCARD, PMIX_LOCAL_SIZE) == member->size)
        return PMI_OK;
    if (!(member->nodes = malloc((size_t)member->size * sizeof *member->nodes)))
        return libpmix_out_of_memory();
    for (int rank = 0; rank < member->size; rank++)
        member->nodes[rank] = rank;
    char *names = NULL;
    int status =
        libpmix_outcome(PMIx_Resolve_nodes(libpmix_self.nspace, &names), "list the job's nodes");
    for (char *rest = names, *name; (name = strsep(&rest, ","));)
        mark_node(name, member);
    free(names);
    return status;
}

/* libpmix can start again, so we leave in earnest, and the process may then end in any way. */
static int join(void)
{
    pmix_status_t status = PMIx_Init(&libpmix_self, NULL, 0);
    if (status != PMIX_SUCCESS)
        return libpmix_fail(PMI_ERR_UNREACH,
                            "PMIX_NAMESPACE says that a PMIx launcher started this process, but it "
                            "cannot be reached: %s",
                            PMIx_Error_string(status));
    libpmix_watch_connection();
    libpmix_watch_jobs_again();
    return PMI_OK;
}

static int connect_to_server(pmi_membership *member)
{
    TRY(join());
    sem_init(&fence.posted, 0, 0);

    snprintf(member->name, sizeof member->name, "%s", libpmix_self.nspace);
    member->rank = (int)libpmix_self.rank;
    member->size = known_number(PMIX_RANK_WILDCARD, PMIX_JOB_SIZE);
    if (member->rank < 0 || member->rank >= member->size)
        return libpmix_fail(PMI_ERR_UNREACH, "the PMIx launcher does not tell the job's size");
    member->appnum = known_number(libpmix_self.rank, PMIX_APPNUM);
    member->universe_size = known_number(PMIX_RANK_WILDCARD, PMIX_UNIV_SIZE);
    member->spawned = libpmix_was_spawned();
    return find_nodes(member);
}

static int leave(void)
{
    return libpmix_outcome(PMIx_Finalize(NULL, 0), "leave the job");
}

static int abort_job(int status, const char *message)
{
    return libpmix_outcome(PMIx_Abort(status, message, NULL, 0), "abort the job");
}

/* ---- The launcher's process ---- */

/* Whether a file of /proc has a record, ended by `separator`, that starts so. Gives the number
 * which follows. */
static bool find_record(int pid, const char *file, int separator, const char *start, long *number)
{
    char path[48], *record = NULL;
    snprintf(path, sizeof path, "/proc/%d/%s", pid, file);
    FILE *stream = fopen(path, "re");
    if (!stream)
        return false;
    size_t size = 0;
    bool found = false;
    while (!found && getdelim(&record, &size, separator, stream) > 0)
        found = strncmp(record, start, strlen(start)) == 0;
    if (found)
        *number = strtol(record + strlen(start), NULL, 10);
    free(record);
    fclose(stream);
    return found;
}

/* A wrapper was started with our rank in its environment, and the launcher was not. */
static int launcher_pid(void)
{
    long pid = getppid(), rank;
    while (find_record((int)pid, "environ", '\0', "PMIX_RANK=", &rank) &&
           rank == (long)libpmix_self.rank && find_record((int)pid, "status", '\n', "PPid:", &pid))
        continue;
    return (int)pid;
}

/* ---- Values ---- */

/* libpmix drops an empty value, so one byte is added to each. */
static int put(const char *key, const void *value, size_t length)
{
    char *padded = calloc(length + 1, 1);
    if (!padded)
        return libpmix_out_of_memory();
    if (length > 0)
        memcpy(padded, value, length);
    pmix_value_t bytes = {.type = PMIX_BYTE_OBJECT, .data.bo = {padded, length + 1}};
    pmix_status_t status = PMIx_Put(PMIX_GLOBAL, key, &bytes);
    free(padded);
    return libpmix_outcome(status, "give the launcher a value");
}

/* libpmix waits for a value that is not there, in case it is still to come. */
static int get(int rank, const char *key, void **value, size_t *length)
{
    pmix_proc_t owner = libpmix_self;
    owner.rank = (pmix_rank_t)rank;
    pmix_info_t deadline = {.key = PMIX_TIMEOUT,
                            .value = {PMIX_INT, .data.integer = GET_DEADLINE_S}};
    pmix_value_t *found = NULL;
    int status = libpmix_outcome(PMIx_Get(&owner, key, &deadline, 1, &found), "get a value");
    if (status != PMI_OK)
        return status;
    if (found->type != PMIX_BYTE_OBJECT || found->data.bo.size == 0) {
        libpmix_free_value(found);
        return libpmix_fail(PMI_ERROR, "the launcher returned a damaged value");
    }
    *value = found->data.bo.bytes;
    *length = found->data.bo.size - 1;
    free(found);
    return PMI_OK;
}

static int fence_start(void)
{
    static pmix_info_t collect; /* in use until the fence ends */
    collect = libpmix_flag_info(PMIX_COLLECT_DATA);
    pmix_status_t status = PMIx_Commit();
    if (status == PMIX_SUCCESS)
        status = PMIx_Fence_nb(NULL, 0, &collect, 1, libpmix_complete, &fence);
    if (status == PMIX_OPERATION_SUCCEEDED)
        libpmix_complete(PMIX_SUCCESS, &fence);
    return libpmix_outcome(status, "meet the other ranks");
}

static int fence_wait(int timeout_ms, bool *done)
{
    *done = libpmix_await(&fence, timeout_ms);
    return *done ? libpmix_outcome(fence.status, "meet the other ranks") : libpmix_check();
}

/* ---- The module ---- */

static pmi_backend calls = {
    .launcher = "this PMIx launcher and library (resource blocks need version 6 of both)",
    .connect = connect_to_server,
    .is_concurrent = true,
    .leave = leave,
    .rejoin = join,
    .launcher_pid = launcher_pid,
    .check = libpmix_check,
    .abort = abort_job,
    .put = put,
    .get = get,
    .fence_start = fence_start,
    .fence_wait = fence_wait,
    .spawn = libpmix_spawn,
    .get_preput = libpmix_get_preput,
    .publish = libpmix_publish,
    .lookup = libpmix_lookup,
    .unpublish = libpmix_unpublish,
};

static int open_module(pmi_fail_function *fail, const pmi_backend **backend)
{
    libpmix_fail = fail;
    if (libpmix_has_blocks()) {
        calls.launcher = "PMIx";
        calls.resource_block = libpmix_resource_block;
        calls.query_block = libpmix_query_block;
        calls.allocation_request = libpmix_allocation_request;
        calls.block_of = libpmix_block_of;
    }
    *backend = &calls;
    return PMI_OK;
}

const pmi_module sluice_pmix_module = {open_module};
