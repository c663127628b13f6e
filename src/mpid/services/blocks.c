/* Resource blocks: those of SLUICE_BLOCKS at launch, and those that the program asks for. */
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "include/mpid.h"
#include "mpid/core/settings.h"
#include "mpid/services/launch.h"
#include "pmi/pmi.h"
#include "util/basics.h"
#include "wire/block_syntax.h"

#define RESULT_KEY "blocks"

_Static_assert((int)MPID_MAX_UNITS == (int)PMI_MAX_UNITS, "a query passes all units on");

static int outcome(int status)
{
    switch (status) {
    case PMI_OK:
        return MPID_SUCCESS;
    case PMI_ERR_NOT_SUPPORTED:
    case PMI_ERR_UNREACH:
        return MPID_Error(MPID_ERR_UNSUPPORTED_OPERATION, "%s", pmi_error_text());
    case PMI_ERR_BAD_PARAM:
    case PMI_ERR_EXISTS:
    case PMI_ERR_NOT_FOUND:
        return MPID_Error(MPID_ERR_ARG, "%s", pmi_error_text());
    default:
        return MPID_Error(MPID_ERR_OTHER, "%s", pmi_error_text());
    }
}

/* ---- At launch ---- */

/* mpiexec has already defined a block that ranks were to start in. */
static bool is_defined_so(const block_definition *block)
{
    block_definition known;
    return pmi_query_block(block->name, known.units, &known.unit_count) == PMI_OK &&
           block_same_units(block, &known);
}

/* Leaves `why` empty if the job can go on. */
static void define_all(const block_definition *blocks, size_t count, char why[BLOCK_WHY_SIZE])
{
    for (const block_definition *each = blocks; each < blocks + count; each++) {
        int status = is_defined_so(each)
                         ? PMI_OK
                         : pmi_resource_block(PMI_BLOCK_DEFINE, each->name, each->units,
                                              each->unit_count, NULL, 0);
        if (status == PMI_ERR_NOT_SUPPORTED || status == PMI_ERR_UNREACH)
            fprintf(stderr, "sluice: warning: SLUICE_BLOCKS is ignored: %s\n", pmi_error_text());
        else if (status != PMI_OK)
            snprintf(why, BLOCK_WHY_SIZE, "%s", pmi_error_text());
        if (status != PMI_OK)
            return;
    }
}

/* Gives every rank rank 0's `why`. */
static int share_result(int rank, char why[BLOCK_WHY_SIZE])
{
    if (rank == 0)
        TRY(pmi_put(RESULT_KEY, why, strlen(why)));
    TRY(pmi_fence(NULL));
    void *result;
    size_t length;
    TRY(pmi_get(0, RESULT_KEY, &result, &length));
    snprintf(why, BLOCK_WHY_SIZE, "%.*s", (int)length, (const char *)result);
    free(result);
    return PMI_OK;
}

static int define_listed(const pmi_job *job)
{
    block_definition *blocks = calloc(BLOCK_MAX_LIST, sizeof *blocks);
    if (!blocks)
        return MPID_Error(MPID_ERR_NO_MEM, "out of memory for SLUICE_BLOCKS");
    char why[BLOCK_WHY_SIZE] = "";
    size_t count;
    if (block_parse_list(settings.blocks, blocks, &count, why) && job->rank == 0)
        define_all(blocks, count, why);
    free(blocks);
    TRY(outcome(share_result(job->rank, why)));
    return why[0] ? MPID_Error(MPID_ERR_OTHER, "SLUICE_BLOCKS: %s", why) : MPID_SUCCESS;
}

int launch_define_blocks(void)
{
    static bool defined; /* blocks outlive MPID_Finalize */
    if (defined || !settings.blocks[0])
        return MPID_SUCCESS;
    const pmi_job *job;
    TRY(outcome(pmi_init(&job)));
    if (!job->spawned)
        TRY(define_listed(job));
    defined = true;
    return MPID_SUCCESS;
}

/* ---- Changes ---- */

/* A change in the client's terms, with its own copy of everything. */
typedef struct transaction {
    struct transaction *next; /* among the unanswered */
    MPID_Request *request;
    int error;
    atomic_bool answered; /* released by the client's thread after it has set `error` */
    const char *name;
    pmi_unit units[PMI_MAX_UNITS];
    size_t info_count;
    pmi_info info[]; /* followed by the strings */
} transaction;

static const char *copy_to(char **room, const char *text)
{
    char *copy = *room;
    *room = stpcpy(copy, text) + 1;
    return copy;
}

static transaction *transaction_new(const MPID_Block_change *change)
{
    size_t strings = 0, text_size = change->name ? strlen(change->name) + 1 : 0;
    for (; change->info && change->info[strings]; strings += 2)
        text_size += strlen(change->info[strings]) + strlen(change->info[strings + 1]) + 2;
    transaction *added = calloc(1, sizeof *added + strings / 2 * sizeof(pmi_info) + text_size);
    if (!added)
        return NULL;
    added->info_count = strings / 2;
    char *room = (char *)&added->info[added->info_count];
    added->name = change->name ? copy_to(&room, change->name) : NULL;
    for (size_t i = 0; i < strings; i += 2) {
        added->info[i / 2].key = copy_to(&room, change->info[i]);
        added->info[i / 2].value = copy_to(&room, change->info[i + 1]);
    }
    for (size_t i = 0; i < change->unit_count; i++)
        added->units[i] = (pmi_unit){change->units[i].type, change->units[i].count};
    return added;
}

/* Runs on the client's thread, which may not touch the device. */
static void note_answer(int status, void *data)
{
    transaction *sent = data;
    sent->error = outcome(status);
    atomic_store_explicit(&sent->answered, true, memory_order_release);
}

/* Answers come in the order of the requests, so a poll looks only at the oldest. */
static transaction *unanswered, **unanswered_end = &unanswered;

/* Nothing wakes a sleeper for an answer: one that is so late is found when the sleep times out. */
static bool look_for_answers(MPID_Hook *hook)
{
    bool found = false;
    while (unanswered && atomic_load_explicit(&unanswered->answered, memory_order_acquire)) {
        transaction *sent = unanswered;
        if (!(unanswered = sent->next)) {
            unanswered_end = &unanswered;
            MPID_Hook_remove(hook);
        }
        MPID_Outside_work(-1);
        sent->request->status.error = sent->error;
        MPID_Request_complete(sent->request);
        free(sent);
        found = true;
    }
    return found;
}

static int start(transaction *sent, uint8_t directive, size_t unit_count, MPID_Request *request)
{
    static MPID_Hook hook = {.run = look_for_answers};
    const int status = pmi_resource_block_nb(directive, sent->name, sent->units, unit_count,
                                             sent->info, sent->info_count, note_answer, sent);
    if (status != PMI_OK) {
        free(sent);
        return outcome(status);
    }
    MPID_Request_begin(request);
    sent->request = request;
    if (!unanswered)
        MPID_Hook_add(&hook);
    *unanswered_end = sent;
    unanswered_end = &sent->next;
    MPID_Outside_work(1);
    return MPID_SUCCESS;
}

int MPID_Block_apply(const MPID_Block_change *change, MPID_Request *request)
{
    if (change->directive < 0 || change->directive > UINT8_MAX)
        return MPID_Error(MPID_ERR_ARG, "%d is not a directive for resource blocks",
                          change->directive);
    if (change->unit_count > PMI_MAX_UNITS)
        return MPID_Error(MPID_ERR_COUNT, "a request has at most %d units, not %zu", PMI_MAX_UNITS,
                          change->unit_count);
    transaction *sent = transaction_new(change);
    if (!sent)
        return MPID_Error(MPID_ERR_NO_MEM, "out of memory for a resource block");

    uint8_t directive = (uint8_t)change->directive;
    if (request)
        return start(sent, directive, change->unit_count, request);
    int depth = MPID_Lock_suspend();
    int status = pmi_resource_block(directive, sent->name, sent->units, change->unit_count,
                                    sent->info, sent->info_count);
    MPID_Lock_resume(depth);
    free(sent);
    return outcome(status);
}

/* ---- Queries ---- */

int MPID_Block_query(const char *name, MPID_Unit units[MPID_MAX_UNITS], size_t *unit_count)
{
    pmi_unit found[PMI_MAX_UNITS];
    size_t count = 0;
    int depth = MPID_Lock_suspend();
    int error = outcome(pmi_query_block(name, found, &count));
    MPID_Lock_resume(depth);
    TRY(error);
    for (size_t i = 0; i < count; i++)
        units[i] = (MPID_Unit){found[i].type, found[i].count};
    *unit_count = count;
    return MPID_SUCCESS;
}

const char *MPID_Block_of(int rank)
{
    return pmi_block_of(rank);
}
