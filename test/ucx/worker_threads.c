/* The ucx module by itself, in two processes with several workers each: threads drive workers in
 * parallel, and what goes wrong on one worker leaves the others alone. Usage: worker_threads MODULE
 */
#include <pthread.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "mpid/channels/ucx/ucx.h"
#undef COUNT_OF
#include "support/pattern.h"
#include "ucx/card.h"

enum { SMALL, AWAITED, OFFERED };
enum { THREADS = 2, PACKETS = 300, LONG = 600 * KIB, MOST_WORKERS = 12 };

typedef struct endpoint {
    void *worker, *link;
    const channel_traits *traits;
    int socket; /* to the same endpoint in the other process */
    int loans;
    uint64_t small_sent, small_received;
    size_t long_bytes;
    const char *ending, *why;
    char *in;
} endpoint;

typedef struct test_head {
    uint64_t number, offset;
} test_head;

static const channel *module;
static endpoint endpoints[MOST_WORKERS];
static int side, opened, sockets[MOST_WORKERS][2];
static char *source; /* all workers send from it */
static void *source_handle;
/* The endpoint on whose worker this thread is in a call. The courier has none. */
static _Thread_local endpoint *current;

/* ---- Faults in UCX ---- */

static bool refuses_workers;
static int variables_set;
static enum { INTACT, LONG_HEAD, LONG_DATA, OLD_NUMBER, HUGE_RENDEZVOUS, EAGER_OFFER } damage;

ucs_status_t ucp_worker_create(ucp_context_h context, const ucp_worker_params_t *params,
                               ucp_worker_h *worker_p)
{
    return refuses_workers ? UCS_ERR_NO_MEMORY : REAL(ucp_worker_create)(context, params, worker_p);
}

int setenv(const char *name, const char *value, int replace)
{
    variables_set++;
    return ((__typeof__(&setenv))dlsym(RTLD_NEXT, "setenv"))(name, value, replace);
}

ucs_status_ptr_t ucp_am_send_nbx(ucp_ep_h ep, unsigned id, const void *header, size_t header_length,
                                 const void *buffer, size_t count, const ucp_request_param_t *param)
{
    static char huge[UCX_LONG_PIECE + 1];
    ucp_request_param_t changed = *param;
    if (current && damage != INTACT) {
        ucx_label *label = (ucx_label *)buffer;
        label->head_size += damage == LONG_HEAD ? CHANNEL_HEAD_MAX : 0;
        label->bundled = damage == LONG_DATA ? 1000 : 0;
        label->sequence -= damage == OLD_NUMBER;
        if (damage >= HUGE_RENDEZVOUS) {
            header = label;
            header_length = sizeof *label + label->head_size;
            buffer = huge;
            count = damage == HUGE_RENDEZVOUS ? sizeof huge : 1;
            id = damage == HUGE_RENDEZVOUS ? UCX_PACKET_ID : UCX_OFFER_ID;
            changed.flags = damage == HUGE_RENDEZVOUS ? UCP_AM_SEND_FLAG_RNDV : changed.flags;
        }
        damage = INTACT;
    }
    return REAL(ucp_am_send_nbx)(ep, id, header, header_length, buffer, count, &changed);
}

/* ---- The host ---- */

static bool deliver(int peer, uint8_t kind, const void *head, const void *data, size_t length)
{
    const test_head *sent = head;
    CHECK(current && peer == !side && sent->offset + length <= LONG);
    CHECK(memcmp(data, source + sent->offset, length) == 0);
    if (kind == SMALL)
        CHECK_EQ(sent->number, current->small_received++);
    else
        current->long_bytes += length;
    return false;
}

static void *place(int peer, uint8_t kind, const void *head, size_t length, void **handle)
{
    (void)peer, (void)kind, (void)handle;
    CHECK(((const test_head *)head)->offset + length <= LONG);
    return current->in + ((const test_head *)head)->offset;
}

static void offered(int peer, uint8_t kind, const void *head, void *offer, size_t length)
{
    (void)peer, (void)head;
    CHECK(kind == OFFERED && length == LONG);
    CHECK(current->traits->take(offer, current->in, NULL, current));
}

static void taken(int peer, void *lender, size_t length)
{
    CHECK(lender == current);
    deliver(peer, OFFERED, &(test_head){0}, current->in, length);
}

static void borrow(void *lender)
{
    CHECK(lender == current);
    current->loans++;
}

static void give_back(void *lender)
{
    CHECK(lender == current || !current);
    ((endpoint *)lender)->loans--;
}

static void *lender_of(const void *head)
{
    (void)head;
    return current;
}

#define ENDING(name)                            \
    static void name(int peer, const char *why) \
    {                                           \
        CHECK(peer == !side);                   \
        current->ending = #name;                \
        current->why = why;                     \
    }
ENDING(lost)
ENDING(broken)
ENDING(closed)
ENDING(rejected)

static int find_peer(MPID_Name name)
{
    return (int)name.rank;
}

static int error(int error_class, const char *format, ...)
{
    (void)format;
    return error_class;
}

static void set_traits(int peer, const channel_traits *traits)
{
    (void)peer;
    current->traits = traits;
}

static channel_host host = {.deliver = deliver,
                            .place = place,
                            .borrow = borrow,
                            .give_back = give_back,
                            .lost = lost,
                            .find_peer = find_peer,
                            .error = error,
                            .broken = broken,
                            .set_traits = set_traits,
                            .taken = taken,
                            .lender_of = lender_of,
                            .job_size = 2,
                            .node_size = 2,
                            .register_limit = (size_t)64 * MIB,
                            .closed = closed,
                            .offered = offered,
                            .rejected = rejected};

/* ---- Steps ---- */

static void progress(void)
{
    if (!module->workers->poll(current->worker))
        sched_yield();
}

/* Waits for the other process to get here. */
static void meet(void (*meanwhile)(void))
{
    ssize_t length;
    CHECK_EQ(write(current->socket, "", 1), 1);
    while ((length = recv(current->socket, &(char){0}, 1, MSG_DONTWAIT)) < 0)
        meanwhile();
    CHECK_EQ(length, 1);
}

static void compute(void)
{
    usleep(1000);
}

static void open_endpoint(void)
{
    static char theirs[64 * KIB];
    const void *address;
    size_t length;
    current = &endpoints[opened];
    *current = (endpoint){.socket = sockets[opened++][side], .in = allocate(LONG)};
    CHECK_EQ(module->workers->open(&host, &address, &length, &current->worker), 0);
    CHECK_EQ(write(current->socket, address, length), length);
    length = (size_t)read(current->socket, theirs, sizeof theirs);
    CHECK(module->workers->connect(current->worker, !side, theirs, length - 1, &current->link));
    CHECK_EQ(module->workers->connect(current->worker, !side, theirs, length, &current->link), 0);
}

static void send_small(size_t length)
{
    const test_head head = {current->small_sent++, length};
    const channel_packet packet = {SMALL,           sizeof head, true,    false, &head,
                                   source + length, length,      current, NULL};
    CHECK_EQ(module->send(current->link, &packet), length);
}

static void send_long(bool may_offer, void *handle)
{
    test_head head = {0};
    channel_packet packet = {OFFERED, sizeof head, true,    false, &head,
                             source,  LONG,        current, handle};
    if (may_offer && current->traits->offer) {
        CHECK(current->traits->offer(current->link, &packet));
        return;
    }
    packet.kind = AWAITED;
    packet.awaited = true;
    while (head.offset < LONG) {
        packet.data = source + head.offset;
        packet.length = LONG - head.offset;
        const ssize_t sent = module->send(current->link, &packet);
        if (sent == CHANNEL_FULL)
            progress();
        else
            head.offset += (size_t)sent;
    }
}

/* Both sides have sent the same. */
static void receive_all(size_t long_bytes)
{
    while (current->small_received < current->small_sent || current->long_bytes < long_bytes ||
           current->loans > 0)
        progress();
    CHECK(!current->ending && current->long_bytes == long_bytes);
    current->long_bytes = 0;
    meet(progress);
}

/* ---- Cases ---- */

static void stream(void)
{
    uint64_t seed = (uint64_t)(current - endpoints) + 1;
    size_t long_bytes = 0;
    for (int i = 0; i < PACKETS; i++) {
        send_small((size_t)random_below(&seed, i / 50 % 2 ? 3000 : 200));
        if (i % 50 == 49) {
            send_long(i % 3 > 0, i % 4 == 1 ? source_handle : NULL);
            long_bytes += LONG;
            progress();
        }
    }
    receive_all(long_bytes);
}

/* The last packets of a burst wait in a bundle, which only the courier can send. */
static void send_and_compute(void)
{
    const uint64_t all = current->small_sent + 20;
    for (int sender = 0; sender < 2; sender++) {
        for (int i = 0; i < 20 && side == sender; i++)
            send_small(8);
        while (side != sender && current->small_received < all)
            progress();
        meet(compute);
    }
    receive_all(0);
}

static void *drive(void *own)
{
    current = own;
    stream();
    send_and_compute();
    return NULL;
}

static void drive_in_parallel(void)
{
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        CHECK_EQ(pthread_create(&threads[i], NULL, drive, &endpoints[i]), 0);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
}

static void *exchange_long(void *own)
{
    current = own;
    send_long(true, NULL);
    receive_all(LONG);
    return NULL;
}

static _Thread_local bool registers_slowly;

void card_before_registering(void)
{
    pthread_t other;
    if (!registers_slowly)
        return;
    registers_slowly = false;
    CHECK_EQ(pthread_create(&other, NULL, exchange_long, &endpoints[1]), 0);
    pthread_join(other, NULL);
}

/* One worker's registration lasts until another has registered its own buffers and used them. */
static void registering_holds_nobody_up(void)
{
    registers_slowly = endpoints[0].traits->offer && !card_is_real();
    exchange_long(&endpoints[0]);
    CHECK(!registers_slowly);
}

static void expect_ending(const char *ending)
{
    while (!current->ending)
        progress();
    if (strcmp(current->ending, ending) != 0)
        FAIL("the link is %s (%s), not %s", current->ending, current->why, ending);
    meet(progress);
}

static void open_and_greet(void)
{
    open_endpoint();
    send_small(8);
    receive_all(0);
}

static void farewell_is_no_death(void)
{
    open_and_greet();
    if (side == 0)
        current->traits->sever(current->link);
    expect_ending(side == 0 ? "broken" : "closed");
}

static void garbage_closes_the_link(int kind)
{
    open_and_greet();
    if (side == 0) {
        damage = kind;
        send_small(8);
    }
    expect_ending(side == 0 ? "closed" : "rejected");
    CHECK_EQ(current->small_received, 1);
}

static void poll_all(void)
{
    for (current = endpoints; current < endpoints + opened; current++)
        progress();
    current = endpoints;
}

static int fence(void)
{
    current = endpoints;
    meet(poll_all);
    current = NULL;
    return 0;
}

/* Each side has data to flush on another worker. */
static void close_crosswise(void)
{
    for (int i = 0; i < THREADS; i++) {
        current = &endpoints[i];
        while (!module->flush(current->link))
            progress();
        meet(progress);
    }
    current = &endpoints[side];
    for (int i = 0; i < 4; i++)
        send_small(3000);
    current = NULL;
    module->close(fence);
    for (int i = 0; i < opened; i++) {
        CHECK(endpoints[i].loans == 0 || i >= THREADS);
        free(endpoints[i].in);
    }
}

int main(int argc, char **argv)
{
    for (int i = 0; i < MOST_WORKERS; i++)
        CHECK_EQ(socketpair(AF_UNIX, SOCK_SEQPACKET, 0, sockets[i]), 0);
    side = fork() == 0;
    for (int i = 0; i < MOST_WORKERS; i++)
        close(sockets[i][!side]);
    host.self = (MPID_Name){1, side};
    void *library = dlopen(argv[argc - 1], RTLD_NOW);
    CHECK(library && (module = dlsym(library, "sluice_channel_1")));
    pattern_fill(source = allocate(LONG), LONG, 1);

    open_and_greet();
    CHECK_EQ(module->memory->add(source, LONG, false, &source_handle), 0);
    send_and_compute();
    variables_set = 0;
    refuses_workers = true;
    CHECK(module->workers->open(&host, &(const void *){0}, &(size_t){0}, &(void *){0}) != 0);
    refuses_workers = false;
    open_endpoint();
    CHECK_EQ(variables_set, 0);
    registering_holds_nobody_up();
    drive_in_parallel();

    farewell_is_no_death();
    for (int kind = LONG_HEAD; kind <= EAGER_OFFER; kind++)
        garbage_closes_the_link(kind);
    drive_in_parallel();
    close_crosswise();
    module->memory->remove(source_handle);
    free(source);
    int status = 0;
    CHECK(side == 1 || (wait(&status) > 0 && status == 0));
    return 0;
}
