#include "mpiexec/server/server.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#include "mpiexec/failure/ending.h"
#include "mpiexec/job/boards.h"
#include "mpiexec/server/request.h"
#include "mpiexec/streams/loop.h"

static name_store services;

/* ---- Joining and leaving ---- */

/* The job's ranks share a memfd, which we hold only until all have it. A script that runs MPI
 * programs one after another gets a fresh one for each. */
static int give_memory(request *asked)
{
    job *own = asked->from->job;
    int run = ++asked->from->runs;
    if (run > 1)
        board_forget_program(asked->from);
    if (run > own->memory_run) {
        if (own->memory >= 0)
            close(own->memory);
        own->memory = memfd_create("sluice", MFD_CLOEXEC);
        if (own->memory < 0)
            return refuse_errno("create the node's shared memory");
        own->memory_run = run;
        own->memory_takers = 0;
    }
    if (run < own->memory_run || own->memory < 0)
        return refuse(PMI_ERROR, "other ranks have gone on to their next MPI program");
    asked->passed.fds[asked->passed.count++] = own->memory;
    own->memory_takers++;
    return PMI_OK;
}

static void drop_memory_if_taken(job *own)
{
    if (own->memory >= 0 && own->memory_takers == own->size) {
        close(own->memory);
        own->memory = -1;
    }
}

/* A pipe that closes when we die. Nothing is ever written to it. */
static int give_lifeline(request *asked)
{
    static int lifeline[2] = {-1, -1};
    if (lifeline[0] < 0 && pipe2(lifeline, O_CLOEXEC) != 0)
        return refuse_errno("make a pipe");
    asked->passed.fds[asked->passed.count++] = lifeline[0];
    return PMI_OK;
}

/* Only to a library that lays them out as we do. */
static void give_boards(request *asked)
{
    const bool agrees = wire_get_int(&asked->message, "board", 0) == HANG_BOARD_VERSION;
    const int boards = agrees ? boards_descriptor(asked->from->job) : -1;
    if (boards >= 0)
        asked->passed.fds[asked->passed.count++] = boards;
}

static int appnum_of(const rank *member)
{
    return (int)(member->app - member->job->programs.items);
}

/* Adds such as "blocks=6:solver,8:viz,": the end of each program's ranks, and its block. */
static void describe_blocks(const job *own, wire_writer *answer)
{
    char *list = text_of("%s", "");
    int end = 0;
    for (size_t i = 0; i < own->programs.count; i++) {
        const program *app = &own->programs.items[i];
        end += app->size;
        if (!app->block && i + 1 == own->programs.count)
            break;
        char *longer = text_of("%s%d:%s,", list, end, app->block ? app->block : "");
        free(list);
        list = longer;
    }
    wire_add(answer, "blocks=%s", list);
    free(list);
}

static int serve_rejoin(request *asked)
{
    asked->from->state = RANK_JOINED;
    return PMI_OK;
}

/* Our own client learns all that it needs from this one answer. */
static int serve_init(request *asked)
{
    job *own = asked->from->job;
    wire_add(&asked->answer, "pmi_version=1 pmi_subversion=1");
    if (wire_get_int(&asked->message, "pmi_version", 1) != 1)
        return refuse(PMI_ERR_NOT_SUPPORTED, "mpiexec serves version 1 of PMI");
    if (asked->from->state == RANK_JOINED)
        session_fail(EXIT_FAILURE, "%s started an MPI program before its last had finalized",
                     rank_title(asked->from));
    asked->from->state = RANK_JOINED;
    server_check_absent(own);

    asked->from->connection->ours = wire_get(&asked->message, "sluice") != NULL;
    if (!asked->from->connection->ours)
        return PMI_OK;
    int status = give_memory(asked);
    wire_add(&asked->answer, "sluice=1 kvsname=%s.%d appnum=%d universe=%d cpus=%d pid=%d",
             own->name, own->memory_run, appnum_of(asked->from), own->universe_size, own->cpus,
             getpid());
    describe_blocks(own, &asked->answer);
    TRY(status);
    TRY(give_lifeline(asked));
    give_boards(asked);
    return PMI_OK;
}

static int serve_finalize(request *asked)
{
    asked->from->state = RANK_LEFT;
    return PMI_OK;
}

static int serve_abort(request *asked)
{
    int code = wire_get_int(&asked->message, "exitcode", EXIT_FAILURE), status = code & 0xff;
    const char *why = wire_unescape(wire_get(&asked->message, "msg"));
    session_blame(asked->from, FAILED_BY_ABORT, status != 0 ? status : EXIT_FAILURE,
                  "aborted with status %d%s%s", code, why && why[0] ? ": " : "", why ? why : "");
    return PMI_OK;
}

/* ---- Questions about the job ---- */

static int serve_maxes(request *asked)
{
    wire_add(&asked->answer, "kvsname_max=256 keylen_max=64 vallen_max=1024");
    return PMI_OK;
}

static int serve_appnum(request *asked)
{
    wire_add(&asked->answer, "appnum=%d", appnum_of(asked->from));
    return PMI_OK;
}

static int serve_universe_size(request *asked)
{
    wire_add(&asked->answer, "size=%d", asked->from->job->universe_size);
    return PMI_OK;
}

static int serve_job_name(request *asked)
{
    wire_add(&asked->answer, "kvsname=%s", asked->from->job->name);
    return PMI_OK;
}

/* ---- Values and names, which are kept as they were sent ---- */

static int keep(name_store *store, const char *key, const char *value)
{
    if (!key || !value)
        return refuse(PMI_ERR_BAD_PARAM, "a field is missing");
    return store_put(store, key, value, strlen(value))
               ? PMI_OK
               : refuse(PMI_ERR_NOMEM, "mpiexec is out of memory");
}

static int fetch(const name_store *store, const char *key, wire_writer *answer, const char *field)
{
    const char *value = key ? store_get(store, key, NULL) : NULL;
    if (!value)
        return refuse(PMI_ERR_NOT_FOUND, "not found");
    wire_add(answer, "%s=%s", field, value);
    return PMI_OK;
}

static int serve_put(request *asked)
{
    return keep(&asked->from->job->values, wire_get(&asked->message, "key"),
                wire_get(&asked->message, "value"));
}

static int serve_get(request *asked)
{
    const job *own = asked->from->job;
    if (!wire_has(&asked->message, "key", "PMI_process_mapping"))
        return fetch(&own->values, wire_get(&asked->message, "key"), &asked->answer, "value");
    wire_add(&asked->answer, "value=(vector,(0,1,%d))", own->size);
    return PMI_OK;
}

static int serve_publish(request *asked)
{
    const char *service = wire_get(&asked->message, "service");
    if (service && store_get(&services, service, NULL))
        return refuse(PMI_ERR_EXISTS, "already published");
    return keep(&services, service, wire_get(&asked->message, "port"));
}

static int serve_lookup(request *asked)
{
    return fetch(&services, wire_get(&asked->message, "service"), &asked->answer, "port");
}

static int serve_unpublish(request *asked)
{
    const char *service = wire_get(&asked->message, "service");
    return service && store_remove(&services, service) ? PMI_OK
                                                       : refuse(PMI_ERR_NOT_FOUND, "not found");
}

/* ---- Fences ---- */

static void end_fence(job *own)
{
    own->in_fence = 0;
    for (int i = 0; i < own->size; i++) {
        connection *link = own->ranks[i].connection;
        if (link) {
            wire_writer answer = wire_begin("barrier_out");
            wire_send(&answer, link->fd, NULL);
            link->in_fence = false;
        }
    }
}

static int serve_barrier(request *asked)
{
    job *own = asked->from->job;
    if (asked->from->ended) /* it no longer counts among those that a fence waits for */
        return PMI_OK;
    own->in_fence += !asked->from->connection->in_fence;
    asked->from->connection->in_fence = true;
    server_check_absent(own);
    return PMI_OK;
}

/* Our own client is in a fence as it exits, and then need not wait for ranks that have gone. */
void server_check_absent(job *own)
{
    const rank *joined = NULL, *stranger = NULL, *gone = NULL;
    bool needs_all = false;
    for (const rank *each = own->ranks + own->size;
         own->running < own->size && each-- > own->ranks;) {
        joined = each->state == RANK_JOINED ? each : joined;
        stranger = each->ended && each->state == RANK_OUTSIDE ? each : stranger;
        gone = each->ended ? each : gone;
        needs_all |= each->connection && each->connection->in_fence && !each->connection->ours;
    }
    if (joined && stranger)
        session_fail(EXIT_FAILURE, "%s exited without calling MPI_Init, which rank %d has called",
                     rank_title(stranger), joined->number);
    else if (gone && needs_all)
        session_fail(EXIT_FAILURE, "%s has exited, and other ranks wait for it to initialize MPI",
                     rank_title(gone));
    else if (own->in_fence > 0 && own->in_fence == own->running)
        end_fence(own);
}

/* ---- Requests ---- */

static const struct command {
    const char *name;
    const char *answer; /* NULL if it has none, or none at once */
    command_handler *serve;
} commands[] = {
    /* PMI-1, as MPICH speaks it */
    {"init", "response_to_init", serve_init},
    {"finalize", "finalize_ack", serve_finalize},
    {"abort", NULL, serve_abort},
    {"get_maxes", "maxes", serve_maxes},
    {"get_appnum", "appnum", serve_appnum},
    {"get_universe_size", "universe_size", serve_universe_size},
    {"get_my_kvsname", "my_kvsname", serve_job_name},
    {"put", "put_result", serve_put},
    {"get", "get_result", serve_get},
    {"barrier_in", NULL, serve_barrier},
    {"publish_name", "publish_result", serve_publish},
    {"lookup_name", "lookup_result", serve_lookup},
    {"unpublish_name", "unpublish_result", serve_unpublish},
    {"spawn", "spawn_result", serve_spawn},
    /* Ours */
    {"leave", NULL, serve_finalize},
    {"rejoin", NULL, serve_rejoin},
    {"resource_block", "resource_block_result", serve_resource_block},
    {"query_block", "query_block_result", serve_query_block},
    {"allocation_request", "allocation_result", serve_allocation_request},
};

void add_outcome(wire_writer *answer, int status)
{
    wire_add(answer, "rc=%d", status == PMI_OK ? 0 : -1);
    if (status != PMI_OK) {
        wire_add(answer, "status=%d", status);
        wire_add_text(answer, "msg", refusal());
    }
}

static void send_answer(request *asked, int status)
{
    add_outcome(&asked->answer, status);
    int error = wire_send(&asked->answer, asked->from->connection->fd, &asked->passed);
    if (error && error != EPIPE && error != ECONNRESET)
        session_fail(EXIT_FAILURE, "cannot answer %s: %s", rank_title(asked->from),
                     strerror(error));
    drop_memory_if_taken(asked->from->job);
}

static void serve(request *asked)
{
    for (const struct command *each = commands; each < commands + COUNT_OF(commands); each++) {
        if (!wire_has(&asked->message, "cmd", each->name) &&
            !wire_has(&asked->message, "mcmd", each->name))
            continue;
        if (each->answer)
            asked->answer = wire_begin(each->answer);
        int status = each->serve(asked);
        if (each->answer && !asked->answer_later)
            send_answer(asked, status);
        free(asked->answer.bytes);
        return;
    }
    session_fail(EXIT_FAILURE,
                 "%s sent '%.60s' to PMI_FD, which is not a request that mpiexec knows",
                 rank_title(asked->from), asked->message.fields);
}

static void close_connection(rank *client)
{
    connection *link = client->connection;
    client->job->in_fence -= link->in_fence;
    release_allocations(link);
    programs_free(&link->spawning);
    wire_reader_free(&link->reader);
    close(link->fd);
    client->connection = link->covered;
    free(link);
}

/* Returns whether there may be more to read at once. */
static bool receive(rank *client)
{
    connection *link = client->connection;
    int error = wire_receive(&link->reader, link->fd, NULL);
    for (wire_message message; wire_next(&link->reader, &message);)
        serve(&(request){.from = client, .message = message});
    if (error == EMSGSIZE)
        session_fail(EXIT_FAILURE, "%s sent a request of over %d bytes", rank_title(client),
                     WIRE_MAX_MESSAGE);
    if (error && error != EAGAIN)
        close_connection(client);
    return !error;
}

static void on_readable(void *client)
{
    receive(client);
}

/* The socket does not block, so that a rank which reads no answers cannot stop us. So it must
 * take the longest answer at once. Linux doubles the size, after capping it at 208 KiB by default.
 */
void server_connect(rank *client, int fd)
{
    fcntl(fd, F_SETFL, O_NONBLOCK);
    setsockopt(fd, SOL_SOCKET, SO_SNDBUF, &(int){WIRE_MAX_MESSAGE}, sizeof(int));
    client->connection = allocate(1, sizeof *client->connection);
    client->connection->fd = fd;
}

void server_watch(void)
{
    for (job *each = jobs; each; each = each->next)
        for (rank *client = each->ranks; client < each->ranks + each->size; client++)
            if (client->connection)
                loop_watch(client->connection->fd, POLLIN, on_readable, client);
    door_watch(); /* last, since it may close what the others use */
}

/* When a connection that came by the door closes, PMI_FD's takes its place and is read too. */
void catch_up_with(rank *client)
{
    for (bool has_more = true; has_more && client->connection;) {
        const bool covers = client->connection->covered != NULL;
        has_more =
            receive(client) || (covers && client->connection && !client->connection->covered);
    }
}

void server_disconnect(rank *client)
{
    catch_up_with(client);
    while (client->connection)
        close_connection(client);
}
