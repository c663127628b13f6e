/* Exercises the launcher's client under whatever started it. Each argument names a step. */
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

#include "pmi/pmi.h"
#include "support/signal_file.h"

#define CHECK_OK(call)                               \
    do {                                             \
        if ((call) != PMI_OK)                        \
            FAIL("%s: %s", #call, pmi_error_text()); \
    } while (0)

#define AWKWARD "a b=c%41\\ \"d\""

static const pmi_job *job;
static char *self;
static const pmi_unit one_core = {PMI_UNIT_CORE, 1};

/* ---- Values ---- */

static unsigned char byte_of(int rank, size_t index, int round)
{
    return (unsigned char)((size_t)rank * 7 + index * 13 + (size_t)round);
}

static void exchange(int round)
{
    static const size_t lengths[] = {0, 1, 255, 256, 257, 40000};
    static unsigned char bytes[40000];
    char key[32];
    for (size_t i = 0; i < sizeof bytes; i++)
        bytes[i] = byte_of(job->rank, i, round);
    for (int k = 0; k < COUNT_OF(lengths); k++) {
        snprintf(key, sizeof key, "key%d.%d", k, round);
        CHECK_OK(pmi_put(key, bytes, lengths[k]));
    }
    CHECK_OK(pmi_fence(NULL));
    for (int rank = 0; rank < job->size; rank++) {
        for (int k = 0; k < COUNT_OF(lengths); k++) {
            void *value;
            size_t length;
            snprintf(key, sizeof key, "key%d.%d", k, round);
            CHECK_OK(pmi_get(rank, key, &value, &length));
            CHECK_EQ(length, lengths[k]);
            for (size_t i = 0; i < length; i++)
                CHECK_EQ(((unsigned char *)value)[i], byte_of(rank, i, round));
            free(value);
        }
    }
}

static int idle_calls;

static const char *idle_signal(int rank)
{
    static char name[32];
    snprintf(name, sizeof name, "idle.%d", rank);
    return name;
}

static void get_while_idle(void)
{
    void *value;
    size_t length;
    CHECK_OK(pmi_get(0, "key1.0", &value, &length));
    free(value);
    if (idle_calls++ == 0 && job->rank != 0)
        signal_give(idle_signal(job->rank));
}

static void values(void)
{
    exchange(0);
    for (int other = 1; other < job->size && job->rank == 0; other++) {
        signal_await(idle_signal(other));
        CHECK(unlink(idle_signal(other)) == 0);
    }
    CHECK_OK(pmi_fence(get_while_idle));
    CHECK(job->rank == 0 || idle_calls > 0);
}

static void rejoin(void)
{
    CHECK_OK(pmi_finalize());
    CHECK_EQ(pmi_put("key", "", 0), PMI_ERR_INIT);
    CHECK_OK(pmi_init(&job));
    exchange(1);
}

static void memory(void)
{
    int fd, again;
    struct stat file;
    CHECK_OK(pmi_node_memory(&fd));
    CHECK(fstat(fd, &file) == 0 && file.st_size == 0);
    CHECK_OK(pmi_fence(NULL));
    CHECK(ftruncate(fd, 4096) == 0);
    atomic_int *sum = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    CHECK(sum != MAP_FAILED);
    atomic_fetch_add(sum, job->rank + 1);
    CHECK_OK(pmi_fence(NULL));
    int wanted = 0;
    for (int i = 0; i < job->local_size; i++)
        wanted += job->local_ranks[i] + 1;
    CHECK_EQ(atomic_load(sum), wanted);
    CHECK_OK(pmi_node_memory(&again));
    CHECK_EQ(again, fd);
}

static void describe(void)
{
    const char *block = pmi_block_of(job->rank);
    printf("rank=%d/%d node=%d/%d local=%d appnum=%d universe=%d cpus=%d block=%s\n", job->rank,
           job->size, pmi_node_of(job->rank), job->node_count, job->local_size, job->appnum,
           job->universe_size, job->cpus, block ? block : "-");
}

/* ---- Names and spawning ---- */

static void names(void)
{
    char *port;
    if (job->rank == 0) {
        CHECK_EQ(pmi_lookup(AWKWARD, &port), PMI_ERR_NOT_FOUND);
        CHECK_OK(pmi_publish(AWKWARD, AWKWARD));
        CHECK_EQ(pmi_publish(AWKWARD, "other"), PMI_ERR_EXISTS);
    }
    CHECK_OK(pmi_fence(NULL));
    CHECK_OK(pmi_lookup(AWKWARD, &port));
    CHECK(strcmp(port, AWKWARD) == 0);
    free(port);
    CHECK_OK(pmi_fence(NULL));
    if (job->rank == 0) {
        CHECK_OK(pmi_unpublish(AWKWARD));
        CHECK_EQ(pmi_unpublish(AWKWARD), PMI_ERR_NOT_FOUND);
    }
}

static void wait_for_children(void)
{
    char *port;
    while (pmi_lookup("children", &port) == PMI_ERR_NOT_FOUND)
        usleep(10000);
    free(port);
    CHECK_OK(pmi_publish("parent", "saw them"));
}

static void spawn(void)
{
    char *first[] = {"child", NULL}, *second[] = {"child", "second", NULL};
    pmi_program programs[] = {
        {.command = self, .arguments = first, .size = 1},
        {.command = self,
         .arguments = second,
         .size = 2,
         .directory = "/",
         .variables = "--chdir=/is/no/option\nA=1\nB=x=y"},
    };
    pmi_info preput = {"greeting", AWKWARD};
    if (job->rank == 0) {
        CHECK_EQ(pmi_spawn(&(pmi_program){.command = "./missing", .size = 1}, 1, preput),
                 PMI_ERR_NOT_FOUND);
        CHECK(strstr(pmi_error_text(), "./missing"));
        CHECK_OK(pmi_spawn(programs, 2, preput));
        wait_for_children();
    }
    CHECK_OK(pmi_fence(NULL));
}

static void child(void)
{
    char *greeting;
    CHECK(job->spawned && job->size == 3);
    CHECK_OK(pmi_get_preput("greeting", &greeting));
    CHECK(strcmp(greeting, AWKWARD) == 0);
    free(greeting);
    memory();
    if (job->rank == 0) { /* names may go with their publisher, so it stays until it is seen */
        CHECK_OK(pmi_publish("children", "are here"));
        char *seen = NULL;
        for (int tries = 0; tries < 100 && pmi_lookup("parent", &seen) != PMI_OK; tries++)
            usleep(10000);
        free(seen);
        printf("children ran, in a universe of %d\n", job->universe_size);
    }
}

static void second(void)
{
    char here[8];
    const char *a = getenv("A"), *b = getenv("B");
    CHECK(job->rank > 0 && getcwd(here, sizeof here) && strcmp(here, "/") == 0);
    CHECK(a && b && strcmp(a, "1") == 0 && strcmp(b, "x=y") == 0);
}

/* ---- Resource blocks ---- */

typedef struct outcome {
    sem_t posted;
    int status, calls;
} outcome;

static void note(int status, void *data)
{
    outcome *noted = data;
    noted->status = status;
    noted->calls++;
    sem_post(&noted->posted);
}

/* Both forms fail so, and the callback does not run. */
static void expect_refusal(int status)
{
    outcome noted = {.calls = 0};
    CHECK_EQ(pmi_resource_block(PMI_BLOCK_DEFINE, "a", &one_core, 1, NULL, 0), status);
    CHECK_EQ(pmi_resource_block_nb(PMI_BLOCK_DEFINE, "a", &one_core, 1, NULL, 0, note, &noted),
             status);
    pmi_progress_stop();
    CHECK_EQ(noted.calls, 0);
}

static void no_server(void)
{
    expect_refusal(PMI_ERR_UNREACH);
}

static void unsupported(void)
{
    expect_refusal(PMI_ERR_NOT_SUPPORTED);
}

static void stopped(void)
{
    pmi_progress_stop();
    expect_refusal(PMI_ERR_NOT_AVAILABLE);
}

static void blocks(void)
{
    const pmi_unit units[] = {{PMI_UNIT_HWT, 1}, {PMI_UNIT_MEMORY, 4096}};
    const pmi_info named = {PMI_RESOURCE_BLOCK_NAME, "b"};
    CHECK_OK(pmi_resource_block(PMI_BLOCK_DEFINE, "a", NULL, 3, NULL, 3));
    CHECK_EQ(pmi_resource_block(PMI_BLOCK_DEFINE, "a", NULL, 0, NULL, 0), PMI_ERR_EXISTS);
    CHECK_EQ(pmi_resource_block(PMI_BLOCK_DEFINE, NULL, NULL, 0, NULL, 0), PMI_ERR_BAD_PARAM);
    CHECK_EQ(pmi_resource_block(5, "a", NULL, 0, NULL, 0), PMI_ERR_BAD_PARAM);
    CHECK_EQ(pmi_resource_block(PMI_BLOCK_EXTERNAL + 1, "a", NULL, 0, NULL, 0),
             PMI_ERR_NOT_SUPPORTED);
    CHECK_OK(pmi_allocation_request(PMI_ALLOC_NEW, "a"));
    CHECK_OK(pmi_allocation_request(PMI_ALLOC_RELEASE, "a"));

    static const uint8_t steps[] = {PMI_BLOCK_DEFINE, PMI_BLOCK_REMOVE, PMI_BLOCK_EXTEND,
                                    PMI_BLOCK_DELETE, PMI_BLOCK_DELETE};
    outcome noted[COUNT_OF(steps)] = {0};
    for (int i = 0; i < COUNT_OF(steps); i++) {
        sem_init(&noted[i].posted, 0, 0);
        CHECK_OK(pmi_resource_block_nb(steps[i], NULL, units, 2, &named, 1, note, &noted[i]));
    }
    sem_wait(&noted[0].posted);
    pmi_progress_stop(); /* which finishes the rest */
    for (int i = 0; i < COUNT_OF(steps); i++) {
        CHECK_EQ(noted[i].calls, 1);
        CHECK_EQ(noted[i].status, i + 1 < COUNT_OF(steps) ? PMI_OK : PMI_ERR_NOT_FOUND);
    }
}

/* ---- Under pmix_host.c ---- */

static void queries(void)
{
    pmi_unit units[PMI_MAX_UNITS];
    size_t count;
    for (const char *name = "abc"; *name; name++) {
        CHECK_OK(pmi_query_block(name, units, &count));
        CHECK(count == 2 && units[0].type == PMI_UNIT_CORE && units[1].count == 4096);
        CHECK_EQ(units[0].count, strlen(name));
    }
    CHECK_EQ(pmi_query_block("unknown", units, &count), PMI_ERR_NOT_FOUND);
}

static void spawn_in_block(char *name)
{
    const pmi_program one = {
        .command = self, .arguments = (char *[]){name, NULL}, .size = 1, .block = "a"};
    for (int i = 0; i < 2; i++)
        CHECK_OK(pmi_allocation_request(PMI_ALLOC_NEW, "a"));
    CHECK_OK(pmi_spawn((pmi_program[]){one, one}, 2, (pmi_info){"k", "v"}));
    for (int i = 0; i < 2; i++)
        CHECK_OK(pmi_allocation_request(PMI_ALLOC_RELEASE, "a"));
}

static void allocations(void)
{
    enum { END_JOB = 130, ALL_RELEASED = 131 };
    spawn_in_block("lasting");
    CHECK_OK(pmi_resource_block(END_JOB, "other", NULL, 0, NULL, 0));
    CHECK_EQ(pmi_resource_block(ALL_RELEASED, "", NULL, 0, NULL, 0), PMI_ERROR);
    CHECK_OK(pmi_resource_block(END_JOB, "lasting", NULL, 0, NULL, 0));
    while (pmi_resource_block(ALL_RELEASED, "", NULL, 0, NULL, 0) != PMI_OK)
        usleep(1000);
    spawn_in_block("brief");
    while (pmi_resource_block(ALL_RELEASED, "", NULL, 0, NULL, 0) != PMI_OK)
        usleep(1000);
}

/* The server answers none, and neither further requests nor other calls wait for it. */
static void unanswered(void)
{
    static outcome noted;
    static const pmi_info patience = {"pmix.timeout", "1000"};
    for (int i = 0; i < 1000; i++) {
        CHECK_OK(
            pmi_resource_block_nb(PMI_BLOCK_DEFINE, "a", &one_core, 1, &patience, 1, note, &noted));
        if (i == 0)
            usleep(100000);
    }
    CHECK(pmi_block_of(0) != NULL);
    CHECK_OK(pmi_put("key", "", 0));
    _exit(0);
}

static void launcher(void)
{
    char path[32], name[32] = "";
    snprintf(path, sizeof path, "/proc/%d/comm", pmi_launcher_pid());
    FILE *file = fopen(path, "r");
    CHECK(file && fgets(name, sizeof name, file));
    fclose(file);
    printf("launcher=%s", name);
}

/* Prints the status of one request, to which the server may never answer. */
static void define(void)
{
    const pmi_info deadline = {"pmix.timeout", getenv("DEADLINE")};
    int status =
        pmi_resource_block(PMI_BLOCK_DEFINE, "a", &one_core, 1, &deadline, deadline.value != NULL);
    printf("status %d: %s\n", status, pmi_error_text());
    fflush(stdout);
    _exit(0);
}

static void on_tick(int signal)
{
    (void)signal;
}

/* The server never answers, and the program's timer must not bring the deadline forward. */
static void interrupted(void)
{
    const pmi_info deadline = {"pmix.timeout", "2"};
    struct timespec start, end;
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = on_tick, .sa_flags = SA_RESTART}, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 10000}, {0, 10000}}, NULL);
    clock_gettime(CLOCK_MONOTONIC, &start);
    CHECK_EQ(pmi_resource_block(PMI_BLOCK_DEFINE, "a", &one_core, 1, &deadline, 1),
             PMI_ERR_TIMEOUT);
    clock_gettime(CLOCK_MONOTONIC, &end);
    CHECK(end.tv_sec - start.tv_sec >= 2);
    _exit(0);
}

/* Does not flush, and waits for input that may never come. */
static void prompt(void)
{
    printf("line\nprompt? ");
    CHECK_EQ(getchar(), 'y');
}

static void abort_job(void)
{
    if (job->rank == job->size - 1)
        pmi_abort(7, "giving up");
    pmi_fence(NULL);
    pause();
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } steps[] = {
        {"values", values},         {"rejoin", rejoin},
        {"memory", memory},         {"describe", describe},
        {"names", names},           {"spawn", spawn},
        {"child", child},           {"second", second},
        {"no_server", no_server},   {"unsupported", unsupported},
        {"blocks", blocks},         {"stopped", stopped},
        {"define", define},         {"interrupted", interrupted},
        {"abort", abort_job},       {"prompt", prompt},
        {"queries", queries},       {"allocations", allocations},
        {"unanswered", unanswered}, {"launcher", launcher},
    };
    self = argv[0];
    CHECK_EQ(pmi_resource_block(PMI_BLOCK_DEFINE, "a", NULL, 0, NULL, 0), PMI_ERR_INIT);
    CHECK_OK(pmi_init(&job));
    for (int i = 1; i < argc; i++) {
        int step = 0;
        while (strcmp(steps[step].name, argv[i]) != 0)
            CHECK(++step < COUNT_OF(steps));
        steps[step].run();
    }
    CHECK_OK(pmi_finalize());
    return 0;
}
