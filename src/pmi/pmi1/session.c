/* Joining and leaving over the wire. Sluice's mpiexec tells all about the job in its answer to
 * "init"; other servers are asked one thing at a time. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#include "pmi/pmi1/keeper.h"
#include "pmi/pmi1/link.h"
#include "pmi/pmi1/mapping.h"
#include "util/text.h"
#include "wire/door.h"
#include "wire/hang_board.h"

enum { LEAST_MAX_VALUE = 8, STANDARD_MAX_VALUE = 1024, OUR_MAX_VALUE = 64 * 1024 };
enum { ABORT_PATIENCE_MS = 1000 };

static wire_message greeting;
static wire_descriptors gifts; /* from our mpiexec: the node's memory, its lifeline, any boards */

static int read_rank_and_size(pmi_membership *member)
{
    if (!text_parse_int(getenv("PMI_SIZE"), 1, INT_MAX, &member->size) ||
        !text_parse_int(getenv("PMI_RANK"), 0, member->size - 1, &member->rank))
        return pmi_fail(PMI_ERR_UNREACH, "PMI_FD is set, but PMI_RANK and PMI_SIZE are not valid");
    member->spawned = text_parse_int(getenv("PMI_SPAWNED"), 1, 1, &(int){0});
    the_link.rank = member->rank;
    return PMI_OK;
}

static int keep_job_name(const char *name, pmi_membership *member)
{
    if (!name ||
        snprintf(the_link.job, sizeof the_link.job, "%s", name) >= (int)sizeof the_link.job)
        return pmi_fail(PMI_ERROR, "the launcher gave the job no usable name");
    snprintf(member->name, sizeof member->name, "%s", name);
    return PMI_OK;
}

/* The server has made the socket. */
static int server_pid(void)
{
    struct ucred peer;
    socklen_t size = sizeof peer;
    return getsockopt(the_link.fd, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 ? peer.pid : 0;
}

/* ---- Under Sluice's mpiexec ---- */

/* The kernel kills mpiexec's own children when it dies, but not a rank that a script started. The
 * lifeline is a pipe that only mpiexec can write to: such a rank asks for SIGKILL when it closes.
 * The owner belongs to the open file, so the rank opens the pipe anew, and keeps it for good. */
static void die_with_mpiexec(int lifeline)
{
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", lifeline);
    int own = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (own >= 0 && fcntl(own, F_SETOWN, getpid()) == 0 && fcntl(own, F_SETSIG, SIGKILL) == 0)
        fcntl(own, F_SETFL, O_NONBLOCK | O_ASYNC);
}

/* A job runs as well without a board, so nothing here is an error. */
static void map_hang_board(int boards, pmi_membership *member)
{
    void *board = mmap(NULL, sizeof(hang_board), PROT_READ | PROT_WRITE, MAP_SHARED, boards,
                       (off_t)member->rank * HANG_BOARD_SPACING);
    member->hang_board = board == MAP_FAILED ? NULL : board;
    close(boards);
    /* The kernel gives mpiexec's number as our namespace has it. The store orders nothing. */
    if (member->hang_board && server_pid() == wire_get_int(&greeting, "pid", 0))
        atomic_store_explicit(&member->hang_board->member, getpid(), memory_order_relaxed);
}

static int connect_ours(pmi_membership *member)
{
    if (gifts.count < 2)
        return pmi_fail(PMI_ERR_OUT_OF_RESOURCE, "cannot receive the node's shared memory: %s",
                        strerror(EMFILE));
    member->node_memory = gifts.fds[0];
    if (getppid() != wire_get_int(&greeting, "pid", 0))
        die_with_mpiexec(gifts.fds[1]);
    close(gifts.fds[1]);

    the_link.max_value = OUR_MAX_VALUE;
    member->appnum = wire_get_int(&greeting, "appnum", -1);
    member->universe_size = wire_get_int(&greeting, "universe", -1);
    member->cpus = wire_get_int(&greeting, "cpus", 0);
    TRY(read_rank_and_size(member));
    if (gifts.count > 2)
        map_hang_board(gifts.fds[2], member);
    TRY(keep_job_name(wire_get(&greeting, "kvsname"), member));
    return pmi1_keep_blocks(wire_get(&greeting, "blocks"));
}

static int leave_ours(void)
{
    wire_writer request = wire_begin("leave");
    return pmi1_tell(&request);
}

static int rejoin_ours(void)
{
    wire_writer request = wire_begin("rejoin");
    return pmi1_tell(&request);
}

static int abort_ours(int status, const char *message)
{
    wire_writer request = wire_begin("abort");
    wire_add(&request, "exitcode=%d", status);
    wire_add_text(&request, "msg", message);
    return pmi1_tell(&request);
}

/* ---- Under another server ---- */

static int ask_number(const char *command, const char *key, int *number)
{
    wire_writer request = wire_begin(command);
    wire_message answer;
    int status = pmi1_ask(&request, &answer, PMI_ERR_NOT_SUPPORTED);
    if (status == PMI_OK)
        *number = wire_get_int(&answer, key, *number);
    return status == PMI_ERR_NOT_SUPPORTED ? PMI_OK : status;
}

/* Without a mapping, each rank is taken to have a node of its own, which is slow but right. */
static int ask_nodes(pmi_membership *member)
{
    char *mapping;
    int status = pmi1_get_raw("PMI_process_mapping", &mapping);
    if (status != PMI_OK && status != PMI_ERR_NOT_FOUND)
        return status;
    if (!(member->nodes = malloc((size_t)member->size * sizeof *member->nodes)))
        return pmi_out_of_memory();
    if (status != PMI_OK || !mapping_parse(mapping, member->nodes, member->size))
        for (int rank = 0; rank < member->size; rank++)
            member->nodes[rank] = rank;
    return PMI_OK;
}

static int connect_other(pmi_membership *member)
{
    int max_value = STANDARD_MAX_VALUE;
    TRY(read_rank_and_size(member));
    TRY(ask_number("get_appnum", "appnum", &member->appnum));
    TRY(ask_number("get_universe_size", "size", &member->universe_size));
    TRY(ask_number("get_maxes", "vallen_max", &max_value));
    if (max_value >= 0 && max_value < LEAST_MAX_VALUE)
        return pmi_fail(PMI_ERR_NOT_SUPPORTED,
                        "the launcher has no room for values (vallen_max=%d)", max_value);
    /* The line that carries a value has a limit too, which servers do not state. */
    the_link.max_value = size_min((size_t)max_value, STANDARD_MAX_VALUE) / 2;

    char *name;
    wire_writer request = wire_begin("get_my_kvsname");
    TRY(pmi1_ask_field(&request, "kvsname", &name, PMI_ERROR));
    TRY(keep_job_name(name, member));
    return ask_nodes(member);
}

/* We wait to be killed: were we to exit, the server would report that in place of the status. */
static int abort_other(int status, const char *message)
{
    (void)message;
    wire_writer request = wire_begin("abort");
    wire_add(&request, "exitcode=%d", status);
    TRY(pmi1_tell(&request));
    poll(&(struct pollfd){the_link.fd, POLLRDHUP, 0}, 1, ABORT_PATIENCE_MS);
    return PMI_OK;
}

/* ---- The two back ends ---- */

#define STANDARD_CALLS                                                                      \
    .check = pmi1_check, .put = pmi1_put, .get = pmi1_get, .fence_start = pmi1_fence_start, \
    .fence_wait = pmi1_fence_wait, .spawn = pmi1_spawn, .get_preput = pmi1_get_preput,      \
    .publish = pmi1_publish, .lookup = pmi1_lookup, .unpublish = pmi1_unpublish,            \
    .launcher_pid = server_pid

static const pmi_backend our_mpiexec = {
    STANDARD_CALLS,
    .launcher = "mpiexec",
    .connect = connect_ours,
    .leave = leave_ours,
    .rejoin = rejoin_ours,
    .abort = abort_ours,
    .is_ours = true,
    .resource_block = pmi1_resource_block,
    .query_block = pmi1_query_block,
    .allocation_request = pmi1_allocation_request,
    .block_of = pmi1_block_of,
};

static const pmi_backend other_server = {
    STANDARD_CALLS,        .launcher = "this PMI-1 launcher", .connect = connect_other,
    .leave = keeper_leave, .rejoin = keeper_rejoin,           .abort = abort_other,
};

static int find_socket(void)
{
    const char *text = getenv("PMI_FD");
    int given;
    if (!text_parse_int(text, 0, INT_MAX, &given))
        return pmi_fail(PMI_ERR_UNREACH, "cannot reach the launcher through PMI_FD=%s", text);
    bool is_lost;
    const int error = door_connect_if_lost(given, &the_link.fd, &is_lost);
    if (error)
        return pmi_fail(PMI_ERR_UNREACH,
                        "PMI_FD=%d has been closed, and mpiexec cannot be called (%s); a wrapper "
                        "that changes the user or the network namespace must leave it open",
                        given, strerror(error));
    return is_lost ? pmi1_await_admission() : PMI_OK;
}

int pmi_wire_open(const pmi_backend **backend)
{
    TRY(find_socket());
    wire_writer request = wire_begin("init"); /* Slurm has room for 64 bytes of this line */
    wire_add(&request, "pmi_version=1 pmi_subversion=1 sluice=1 board=%d", HANG_BOARD_VERSION);
    TRY(pmi1_greet(&request, &greeting, &gifts));
    fcntl(the_link.fd, F_SETFD, FD_CLOEXEC); /* a program that we run must not speak as us */
    the_link.ours = wire_get(&greeting, "sluice") != NULL;
    *backend = the_link.ours ? &our_mpiexec : &other_server;
    return PMI_OK;
}
