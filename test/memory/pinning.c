/* With a card that pins: every buffer is moved rightly, whether or not it can be registered and
 * however its pages were replaced, and registrations are few, bounded and released. Both ranks do
 * the same to their own buffers. Needs SLUICE_REGISTER_LIMIT=4M. */
#include <fcntl.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <sys/wait.h>

#include "support/counter.h"
#include "support/forbid.h"
#include "support/pattern.h"
#include "support/signal_file.h"
#include "ucx/card.h"

enum { SIZE = 256 << 10, MIDDLE = SIZE / 2, LIMIT = 4 << 20, PAGE = 4096 };
enum { RW = PROT_READ | PROT_WRITE, ANONYMOUS = MAP_PRIVATE | MAP_ANONYMOUS };
enum { PLAIN, PERSISTENT, PUT, GET, FORMS };

static bool is_sender, has_rdma, is_watched;
static char static_array[SIZE];

static char *map(void *at, size_t size, int flags, int file)
{
    char *memory = mmap(at, size, RW, flags | (at ? MAP_FIXED : 0), file, 0);
    CHECK(memory != MAP_FAILED);
    return memory;
}

static MPI_Request prepare(char *buffer, int size)
{
    MPI_Request request;
    if (is_sender)
        MPI_Send_init(buffer, size, MPI_BYTE, 1, 0, MPI_COMM_WORLD, &request);
    else
        MPI_Recv_init(buffer, size, MPI_BYTE, 0, 0, MPI_COMM_WORLD, &request);
    return request;
}

static void move(char *buffer, int size, MPI_Request request)
{
    if (request != MPI_REQUEST_NULL) {
        MPI_Start(&request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    } else if (is_sender) {
        MPI_Send(buffer, size, MPI_BYTE, 1, 0, MPI_COMM_WORLD);
    } else {
        MPI_Recv(buffer, size, MPI_BYTE, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
}

static void exchange(char *buffer, int size, MPI_Request request)
{
    static unsigned id;
    id++;
    pattern_fill(buffer, (size_t)size, is_sender ? id : 0);
    move(buffer, size, request);
    pattern_check(buffer, (size_t)size, id);
}

/* ---- Memory that cannot be registered ---- */

static void move_in_form(char *buffer, int size, int form)
{
    if (form == PLAIN || form == PERSISTENT) {
        MPI_Request request = form == PLAIN ? MPI_REQUEST_NULL : prepare(buffer, size);
        move(buffer, size, request);
        if (form == PERSISTENT)
            MPI_Request_free(&request);
        return;
    }
    MPI_Win window;
    const bool is_origin = is_sender == (form == PUT);
    MPI_Win_create(buffer, is_origin ? 0 : size, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &window);
    MPI_Win_fence(0, window);
    if (is_origin && form == PUT)
        MPI_Put(buffer, size, MPI_BYTE, 1, 0, size, MPI_BYTE, window);
    else if (is_origin)
        MPI_Get(buffer, size, MPI_BYTE, 0, 0, size, MPI_BYTE, window);
    MPI_Win_fence(0, window);
    MPI_Win_free(&window);
}

/* The sender's buffer has pattern 1, and the receiver's is cleared each time. */
static void move_in_all_forms(char *buffer, int size)
{
    for (int form = 0; form < FORMS; form++) {
        if (!is_sender)
            memset(buffer, 0, (size_t)size);
        move_in_form(buffer, size, form);
        pattern_check(buffer, (size_t)size, 1);
    }
}

static void read_only_memory_is_copied(void)
{
    char *buffer = map(NULL, SIZE, ANONYMOUS, -1);
    pattern_fill(buffer, SIZE, 1);
    CHECK(!is_sender || mprotect(buffer, SIZE, PROT_READ) == 0);
    for (int size = 600; size <= SIZE; size *= 7)
        move_in_all_forms(buffer, size);
    munmap(buffer, SIZE);
}

static void a_mapped_file_is_copied(bool on_this_rank)
{
    const int file = open(".", O_TMPFILE | O_RDWR, 0600);
    CHECK(file >= 0 && ftruncate(file, SIZE) == 0);
    char *buffer =
        on_this_rank ? map(NULL, SIZE, MAP_SHARED, file) : map(NULL, SIZE, ANONYMOUS, -1);
    pattern_fill(buffer, SIZE, 1);
    card_forget();
    move_in_all_forms(buffer, SIZE);
    CHECK(!on_this_rank || card_registrations(buffer + MIDDLE) == 0);
    munmap(buffer, SIZE);
    close(file);
}

static void memory_past_the_limit_is_copied(int size)
{
    char *buffer = map(NULL, (size_t)size, ANONYMOUS, -1);
    pattern_fill(buffer, (size_t)size, 1);
    card_forget();
    move_in_all_forms(buffer, size);
    CHECK_EQ(card_registrations(buffer + MIDDLE), 0);
    munmap(buffer, (size_t)size);
}

/* ---- Replaced pages ---- */

enum {
    UNMAP,
    MAP_OVER,
    ONE_PAGE,
    DISCARD,
    MOVE_OVER,
    MOVE_AWAY,
    BY_THREAD,
    AMONG_MANY,
    SYSTEM_V,
    TRUNCATE,
    WAYS
};

static void *map_over(void *buffer)
{
    CHECK(syscall(SYS_mmap, buffer, SIZE, RW, ANONYMOUS | MAP_FIXED, -1, 0) == (long)buffer);
    return NULL;
}

static void move_mapping(char *from, char *to)
{
    CHECK(syscall(SYS_mremap, from, SIZE, SIZE, MREMAP_MAYMOVE | MREMAP_FIXED, to) == (long)to);
}

/* All by bare system calls, which no hook in the C library sees. The mapping goes on past SIZE. */
static void replace_pages(char *buffer, int way, int file)
{
    pthread_t thread;
    if (way == UNMAP) {
        CHECK_EQ(syscall(SYS_munmap, buffer, SIZE), 0);
        map_over(buffer);
    } else if (way == MAP_OVER) {
        map_over(buffer);
    } else if (way == ONE_PAGE) {
        syscall(SYS_mmap, buffer + MIDDLE, PAGE, RW, ANONYMOUS | MAP_FIXED, -1, 0);
    } else if (way == DISCARD || way == AMONG_MANY) {
        CHECK_EQ(syscall(SYS_madvise, buffer + MIDDLE, PAGE, MADV_DONTNEED), 0);
        for (int i = 0; way == AMONG_MANY && i < 1100; i++)
            syscall(SYS_madvise, buffer + SIZE, PAGE, MADV_DONTNEED);
    } else if (way == MOVE_OVER) {
        move_mapping(buffer + SIZE, buffer);
    } else if (way == MOVE_AWAY) {
        move_mapping(buffer, buffer + SIZE);
        map_over(buffer);
    } else if (way == BY_THREAD) {
        CHECK(pthread_create(&thread, NULL, map_over, buffer) == 0 &&
              pthread_join(thread, NULL) == 0);
    } else if (way == SYSTEM_V) {
        const int id = shmget(IPC_PRIVATE, SIZE, 0600);
        CHECK(syscall(SYS_shmat, id, buffer, SHM_REMAP) == (long)buffer);
        shmctl(id, IPC_RMID, NULL);
    } else {
        CHECK(ftruncate(file, MIDDLE) == 0 && ftruncate(file, SIZE) == 0);
    }
}

static void stale_pages_are_never_moved(int way, bool is_persistent)
{
    const int file = memfd_create("test", 0);
    char *buffer = map(NULL, 2 * (size_t)SIZE, ANONYMOUS, -1);
    CHECK_EQ(ftruncate(file, SIZE), 0);
    if (way == TRUNCATE)
        map(buffer, SIZE, MAP_SHARED, file);
    MPI_Request request = is_persistent ? prepare(buffer, SIZE) : MPI_REQUEST_NULL;
    exchange(buffer, SIZE, request);
    replace_pages(buffer, way, file);
    card_forget();
    exchange(buffer, SIZE, request);
    if (card_registrations(buffer + MIDDLE) != has_rdma)
        FAIL("way %d: %d registrations", way, card_registrations(buffer + MIDDLE));
    if (is_persistent)
        MPI_Request_free(&request);
    munmap(buffer, 2 * (size_t)SIZE);
    close(file);
}

/* ---- How often, and how much ---- */

static void is_registered_once(char *buffer)
{
    const meter read = meter_start("bytes_read_by_rdma");
    card_forget();
    for (int round = 0; round < 3; round++)
        exchange(buffer, SIZE - round * PAGE, MPI_REQUEST_NULL);
    CHECK_EQ(card_registrations(buffer + MIDDLE), !has_rdma ? 0 : is_watched ? 1 : 3);
    CHECK_EQ(meter_end(read) > 2 * SIZE, has_rdma && !is_sender);
}

static void a_child_has_its_copy_of_pinned_pages(void)
{
    int status;
    exchange(static_array, SIZE, MPI_REQUEST_NULL);
    const char middle = static_array[MIDDLE];
    const pid_t child = fork();
    if (child == 0)
        _exit(static_array[MIDDLE]++ != middle);
    exchange(static_array, SIZE, MPI_REQUEST_NULL);
    CHECK(waitpid(child, &status, 0) == child && status == 0);
}

static void buffers_are_registered_once(void)
{
    char *from_heap = allocate(SIZE), *from_mpi;
    MPI_Alloc_mem(SIZE, MPI_INFO_NULL, &from_mpi);
    is_registered_once(static_array);
    is_registered_once(from_heap);
    is_registered_once(from_mpi);
    MPI_Free_mem(from_mpi);
    free(from_heap);
}

/* UCX's own buffers may grow meanwhile, so only what is freed is compared exactly. */
static void a_persistent_request_pins_for_its_life(void)
{
    char *buffer = map(NULL, LIMIT, ANONYMOUS, -1);
    card_forget();
    MPI_Request request = prepare(buffer, LIMIT);
    const long pinned = card_pinned();
    CHECK(pinned >= LIMIT);
    for (int round = 0; round < 3; round++) {
        exchange(buffer, LIMIT, request);
        CHECK(card_pinned() >= pinned);
    }
    CHECK_EQ(card_registrations(buffer + MIDDLE), is_watched || !has_rdma ? 1 : 4);
    const long before = card_pinned();
    MPI_Request_free(&request);
    CHECK_EQ(before - card_pinned(), LIMIT);
    munmap(buffer, LIMIT);
}

static void the_least_recently_used_goes_first(void)
{
    enum { BUFFERS = 3 * LIMIT / SIZE };
    char *all = map(NULL, (size_t)BUFFERS * SIZE, ANONYMOUS, -1);
    const long before = card_pinned();
    card_forget();
    for (int i = 1; i < BUFFERS; i++) {
        move(all + (size_t)i * SIZE, SIZE, MPI_REQUEST_NULL);
        if (i % 8 == 1)
            move(all, SIZE, MPI_REQUEST_NULL);
        CHECK(card_pinned() <= before + LIMIT + LIMIT / 2);
    }
    move(all + SIZE, SIZE, MPI_REQUEST_NULL);
    CHECK_EQ(card_registrations(all + MIDDLE), 1);
    CHECK_EQ(card_registrations(all + SIZE + MIDDLE), 2);

    /* Pages that the program has freed are let go of without another transfer. */
    int found;
    const long full = card_pinned();
    munmap(all, (size_t)BUFFERS * SIZE);
    while (card_pinned() > full - LIMIT / 2)
        MPI_Iprobe(0, 9, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE);
}

/* With UCX 1.13 the sender writes instead. */
static bool receiver_reads(void)
{
    void (*get_version)(unsigned *, unsigned *, unsigned *) =
        card_find_real("libucp.so.0", "ucp_get_version");
    unsigned major, minor, release;
    get_version(&major, &minor, &release);
    return has_rdma && card_is_real() && (major > 1 || minor >= 14);
}

static void the_receiver_needs_no_help(void)
{
    MPI_Request request = MPI_REQUEST_NULL;
    pattern_fill(static_array, SIZE, is_sender);
    if (is_sender) {
        MPI_Isend(static_array, SIZE, MPI_BYTE, 1, 0, MPI_COMM_WORLD, &request);
        signal_await("read");
        CHECK_EQ(remove("read"), 0);
    } else {
        move(static_array, SIZE, request);
        signal_give("read");
    }
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    pattern_check(static_array, SIZE, 1);
}

/* For a user whose RLIMIT_MEMLOCK is 64 MiB, and whom SLUICE_REGISTER_LIMIT does not bind. */
static void the_kernels_limit_binds(void)
{
    enum { BUFFERS = 20 };
    char *all = map(NULL, (size_t)BUFFERS * LIMIT, ANONYMOUS, -1);
    for (int i = 0; i < BUFFERS; i++)
        move(all + (size_t)i * LIMIT, LIMIT, MPI_REQUEST_NULL);
    exchange(all, SIZE, MPI_REQUEST_NULL);
    card_forget();
    move(all, 9 * LIMIT, MPI_REQUEST_NULL);
    CHECK_EQ(card_registrations(all + MIDDLE), 0);
}

int main(int argc, char **argv)
{
    const char *variant = argc > 1 ? argv[1] : "", *transports = getenv("UCX_TLS");
    is_watched = strcmp(variant, "unwatched") != 0;
    if (!is_watched)
        forbid_system_call(SYS_userfaultfd);
    MPI_Init(&argc, &argv);
    is_sender = world_rank() == 0;
    has_rdma = !transports || strncmp(transports, "ud", 2) != 0;
    if (strcmp(variant, "rlimit") == 0) {
        the_kernels_limit_binds();
        return MPI_Finalize();
    }
    buffers_are_registered_once();
    a_child_has_its_copy_of_pinned_pages();
    a_persistent_request_pins_for_its_life();
    for (int way = 0; way < 2 * WAYS; way++)
        stale_pages_are_never_moved(way / 2, way % 2);
    if (is_watched) {
        read_only_memory_is_copied();
        a_mapped_file_is_copied(is_sender);
        a_mapped_file_is_copied(!is_sender);
        memory_past_the_limit_is_copied(LIMIT + SIZE);
    }
    if (is_watched && has_rdma)
        the_least_recently_used_goes_first();
    if (receiver_reads())
        the_receiver_needs_no_help();
    return MPI_Finalize();
}
