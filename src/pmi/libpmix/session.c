/* Joining and leaving a job under a PMIx launcher, and exchanging values. */
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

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

/* A node goes by its first rank. */
static void mark_node(const char *name, pmi_membership *member)
{
    pmix_proc_t *peers = NULL;
    size_t count = 0;
    if (PMIx_Resolve_peers(name, libpmix_self.nspace, &peers, &count) != PMIX_SUCCESS)
        return;
    for (size_t i = 0; i < count; i++)
        if (peers[0].rank < (pmix_rank_t)member->size && peers[i].rank < (pmix_rank_t)member->size)
            member->nodes[peers[i].rank] = (int)peers[0].rank;
    free(peers);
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

static int connect_to_server(pmi_membership *member)
{
    pmix_status_t status = PMIx_Init(&libpmix_self, NULL, 0);
    if (status != PMIX_SUCCESS)
        return libpmix_fail(PMI_ERR_UNREACH,
                            "PMIX_NAMESPACE says that a PMIx launcher started this process, but it "
                            "cannot be reached: %s",
                            PMIx_Error_string(status));
    libpmix_watch_connection();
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
    .leave = leave,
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
        calls.allocation_request = libpmix_allocation_request;
        calls.block_of = libpmix_block_of;
    }
    *backend = &calls;
    return PMI_OK;
}

const pmi_module sluice_pmix_module = {open_module};
