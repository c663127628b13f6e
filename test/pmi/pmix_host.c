/* The smallest host of a libpmix 6 server: runs one rank, and prints the requests for resource
 * blocks that reach it. It only pretends to spawn, and to have the further nodes that NODES asks
 * for, each with two ranks. Usage: pmix_host serve|absent|silent|die PROGRAM [ARGUMENT...] */
#include <pmix.h>
#include <pmix_server.h>
#include <semaphore.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support/check.h"

/* The headers may be those of 4.2, whose table of upcalls is shorter. */
enum { BLOCK_UPCALL = 31, UPCALL_SLOTS = 48, TYPE_RESOURCE_UNIT = 72 };

/* The directives by which the rank has us end the job of that name, and asks how many of its
 * allocations are left. */
enum { END_JOB = 130, ALL_RELEASED = 131 };

typedef struct unit {
    uint64_t type;
    size_t count;
} unit;

static const char *manner;
static sem_t registered;
static int allocated, released;

static const char *text_in(const pmix_info_t *info, size_t count, const char *key)
{
    for (size_t i = 0; i < count; i++)
        if (strcmp(info[i].key, key) == 0)
            return info[i].value.type == PMIX_STRING ? info[i].value.data.string : "yes";
    return "none";
}

static void ignore_outcome(pmix_status_t status, void *unused)
{
    (void)status, (void)unused;
}

static void end_job(const char *name)
{
    pmix_info_t *info = calloc(1, sizeof *info); /* libpmix reads it later */
    pmix_proc_t ended = {.rank = PMIX_RANK_WILDCARD};
    snprintf(ended.nspace, sizeof ended.nspace, "%s", name);
    PMIx_Info_load(info, PMIX_EVENT_AFFECTED_PROC, &ended, PMIX_PROC);
    printf("rank 0: job %s ends\n", name);
    PMIx_Notify_event(PMIX_EVENT_JOB_END, NULL, PMIX_RANGE_LOCAL, info, 1, ignore_outcome, NULL);
}

/* Knows the blocks "a" to "z", by their first letters. */
static pmix_status_t judge(uint8_t directive, const char *name)
{
    static bool defined[26];
    bool *known = &defined[name[0] - 'a'];
    if (directive >= 128)
        return PMIX_ERR_NOT_SUPPORTED;
    if (*known == (directive == 1))
        return *known ? PMIX_ERR_EXISTS : PMIX_ERR_NOT_FOUND;
    *known = directive != 4;
    return PMIX_SUCCESS;
}

static pmix_status_t serve_block(const pmix_proc_t *client, uint8_t directive, char *name,
                                 const unit *units, size_t unit_count, const pmix_info_t *info,
                                 size_t info_count, pmix_op_cbfunc_t done, void *data)
{
    if (directive == END_JOB)
        end_job(name);
    if (directive == END_JOB || directive == ALL_RELEASED) {
        done(directive == END_JOB || released == allocated ? PMIX_SUCCESS : PMIX_ERROR, data);
        return PMIX_SUCCESS;
    }
    printf("rank %u: directive %d on %s,", client->rank, directive, name);
    for (size_t i = 0; i < unit_count; i++)
        printf(" 0x%x:%zu", (unsigned)units[i].type, units[i].count);
    for (size_t i = 0; i < info_count; i++)
        printf(" %s", info[i].key);
    putchar('\n');
    fflush(stdout);
    if (strcmp(manner, "die") == 0)
        raise(SIGKILL);
    if (strcmp(manner, "silent") != 0)
        done(judge(directive, name), data);
    return PMIX_SUCCESS;
}

static pmix_status_t serve_allocation(const pmix_proc_t *client, pmix_alloc_directive_t directive,
                                      const pmix_info_t info[], size_t count,
                                      pmix_info_cbfunc_t done, void *data)
{
    static pmix_info_t answer;
    char id[16];
    if (directive == PMIX_ALLOC_NEW) {
        snprintf(id, sizeof id, "id%d", ++allocated);
        printf("rank %u: %s is %s=%s %s=%d\n", client->rank, id, info[0].key,
               info[0].value.data.string, info[1].key, (int)info[1].value.data.uint64);
        PMIx_Info_load(&answer, PMIX_ALLOC_ID, id, PMIX_STRING);
    } else {
        released++;
        printf("rank %u: releases %s\n", client->rank, text_in(info, count, PMIX_ALLOC_ID));
    }
    const bool has_answer = directive == PMIX_ALLOC_NEW;
    done(PMIX_SUCCESS, has_answer ? &answer : NULL, has_answer, data, NULL, NULL);
    return PMIX_SUCCESS;
}

/* A block has as many cores as its name has letters. */
static pmix_status_t serve_query(pmix_proc_t *client, pmix_query_t *queries, size_t count,
                                 pmix_info_cbfunc_t done, void *data)
{
    static pmix_info_t answer;
    (void)client, (void)count;
    const char *name = text_in(queries->qualifiers, queries->nqual, "pmix.resblkname");
    printf("query %s about %s\n", queries->keys[0], name);
    if (strcmp(queries->keys[0], "pmix.qry.resdef") != 0)
        return PMIX_ERR_NOT_SUPPORTED;
    if (strcmp(name, "unknown") == 0)
        return PMIX_ERR_NOT_FOUND;
    unit units[] = {{0x80, strlen(name)}, {0x40, 4096}};
    PMIx_Info_load(&answer, queries->keys[0], &(pmix_data_array_t){TYPE_RESOURCE_UNIT, 2, units},
                   PMIX_DATA_ARRAY);
    done(PMIX_SUCCESS, &answer, 1, data, NULL, NULL);
    return PMIX_SUCCESS;
}

/* The job is named by its argument. "brief" ends before its parent hears that it has started. */
static pmix_status_t serve_spawn(const pmix_proc_t *client, const pmix_info_t info[],
                                 size_t info_count, const pmix_app_t apps[], size_t count,
                                 pmix_spawn_cbfunc_t done, void *data)
{
    pmix_nspace_t name;
    snprintf(name, sizeof name, "%s", apps->argv[1]);
    for (size_t i = 0; i < count; i++)
        printf("rank %u: spawns %s in %s, notice %s\n", client->rank, name,
               text_in(apps[i].info, apps[i].ninfo, PMIX_ALLOC_ID),
               text_in(info, info_count, PMIX_NOTIFY_COMPLETION));
    if (strcmp(name, "brief") == 0)
        end_job(name);
    done(PMIX_SUCCESS, name, data);
    return PMIX_SUCCESS;
}

static void start_server(void)
{
    static union {
        pmix_server_module_t named;
        void (*slots[UPCALL_SLOTS])(void);
    } upcalls;
    upcalls.named.allocate = serve_allocation;
    upcalls.named.query = serve_query;
    upcalls.named.spawn = serve_spawn;
    if (strcmp(manner, "absent") != 0)
        upcalls.slots[BLOCK_UPCALL] = (void (*)(void))serve_block;
    CHECK_EQ(PMIx_server_init(&upcalls.named, NULL, 0), PMIX_SUCCESS);
}

static void note_registered(pmix_status_t status, void *unused)
{
    (void)unused;
    CHECK_EQ(status, PMIX_SUCCESS);
    sem_post(&registered);
}

/* The rank is alone on its node. */
static void describe_nodes(int others, pmix_info_t maps[2])
{
    char *nodes, *ranks, *regex, here[64];
    size_t length;
    CHECK(gethostname(here, sizeof here) == 0);
    FILE *node_list = open_memstream(&nodes, &length), *rank_list = open_memstream(&ranks, &length);
    fputs(here, node_list);
    fputs("0", rank_list);
    for (int i = 1; i <= others; i++) {
        fprintf(node_list, ",n%d", i);
        fprintf(rank_list, ";%d,%d", i, others + i);
    }
    fclose(node_list);
    fclose(rank_list);
    CHECK_EQ(PMIx_generate_regex(nodes, &regex), PMIX_SUCCESS);
    PMIx_Info_load(&maps[0], PMIX_NODE_MAP, regex, PMIX_REGEX);
    CHECK_EQ(PMIx_generate_ppn(ranks, &regex), PMIX_SUCCESS);
    PMIx_Info_load(&maps[1], PMIX_PROC_MAP, regex, PMIX_REGEX);
}

static void register_job(const pmix_proc_t *rank)
{
    static pmix_info_t own[2], job[7];
    const char *nodes = getenv("NODES");
    const int others = nodes ? (int)strtol(nodes, NULL, 10) : 0;
    if (others > 0)
        describe_nodes(others, &job[5]);
    static pmix_data_array_t own_array = {PMIX_INFO, 2, own};
    PMIx_Info_load(&own[0], PMIX_RANK, &rank->rank, PMIX_PROC_RANK);
    PMIx_Info_load(&own[1], "pmix.resblkname", "home", PMIX_STRING);
    PMIx_Info_load(&job[0], PMIX_JOB_SIZE, &(uint32_t){1 + 2 * (uint32_t)others}, PMIX_UINT32);
    PMIx_Info_load(&job[1], PMIX_LOCAL_SIZE, &(uint32_t){1}, PMIX_UINT32);
    PMIx_Info_load(&job[2], PMIX_UNIV_SIZE, &(uint32_t){1}, PMIX_UINT32);
    PMIx_Info_load(&job[3], PMIX_LOCAL_PEERS, "0", PMIX_STRING);
    PMIx_Info_load(&job[4], "pmix.pdata", &own_array, PMIX_DATA_ARRAY);
    sem_init(&registered, 0, 0);
    if (PMIx_server_register_nspace(rank->nspace, 1, job, others > 0 ? 7 : 5, note_registered,
                                    NULL) == PMIX_SUCCESS)
        sem_wait(&registered);
    if (PMIx_server_register_client(rank, getuid(), getgid(), NULL, note_registered, NULL) ==
        PMIX_SUCCESS)
        sem_wait(&registered);
}

int main(int argc, char **argv)
{
    CHECK(argc > 2);
    manner = argv[1];
    const pmix_proc_t rank = {"job", 0};
    char **variables = NULL;
    start_server();
    register_job(&rank);
    CHECK_EQ(PMIx_server_setup_fork(&rank, &variables), PMIX_SUCCESS);
    pid_t child = fork();
    if (child == 0) {
        for (; *variables; variables++)
            putenv(*variables);
        execv(argv[2], argv + 2);
        _exit(127);
    }
    int status;
    CHECK(waitpid(child, &status, 0) == child);
    fflush(stdout);
    _exit(WIFEXITED(status) ? WEXITSTATUS(status) : 1);
}
