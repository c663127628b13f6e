/* The smallest host of a libpmix 6 server: runs one rank, and prints the requests for resource
 * blocks that reach it. Usage: pmix_host serve|absent|silent|die PROGRAM [ARGUMENT...] */
#include <pmix.h>
#include <pmix_server.h>
#include <semaphore.h>
#include <signal.h>
#include <sys/wait.h>

#include "support/check.h"

/* The headers may be those of 4.2, whose table of upcalls is shorter. */
enum { BLOCK_UPCALL = 31, UPCALL_SLOTS = 48 };

typedef struct unit {
    uint64_t type;
    size_t count;
} unit;

static const char *manner;
static sem_t registered;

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
    CHECK(count >= 2);
    printf("rank %u: allocation %d of %s=%s %s=%d\n", client->rank, directive, info[0].key,
           info[0].value.data.string, info[1].key, (int)info[1].value.data.uint64);
    done(PMIX_SUCCESS, NULL, 0, data, NULL, NULL);
    return PMIX_SUCCESS;
}

static void start_server(void)
{
    static union {
        pmix_server_module_t named;
        void (*slots[UPCALL_SLOTS])(void);
    } upcalls;
    upcalls.named.allocate = serve_allocation;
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

static void register_job(const pmix_proc_t *rank)
{
    static pmix_info_t own[2], job[5];
    static pmix_data_array_t own_array = {PMIX_INFO, 2, own};
    PMIx_Info_load(&own[0], PMIX_RANK, &rank->rank, PMIX_PROC_RANK);
    PMIx_Info_load(&own[1], "pmix.resblkname", "home", PMIX_STRING);
    PMIx_Info_load(&job[0], PMIX_JOB_SIZE, &(uint32_t){1}, PMIX_UINT32);
    PMIx_Info_load(&job[1], PMIX_LOCAL_SIZE, &(uint32_t){1}, PMIX_UINT32);
    PMIx_Info_load(&job[2], PMIX_UNIV_SIZE, &(uint32_t){1}, PMIX_UINT32);
    PMIx_Info_load(&job[3], PMIX_LOCAL_PEERS, "0", PMIX_STRING);
    PMIx_Info_load(&job[4], "pmix.pdata", &own_array, PMIX_DATA_ARRAY);
    sem_init(&registered, 0, 0);
    if (PMIx_server_register_nspace(rank->nspace, 1, job, 5, note_registered, NULL) == PMIX_SUCCESS)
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
