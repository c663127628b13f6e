/* Whatever a sender has left in the claim word, the receiver copies only into its own buffer. The
 * linker drops all but the receiver's pulling. */
// test: abis=mpich sources=mpid/protocol/direct.c flags=-ffunction-sections,-Xlinker,--gc-sections
#include "mpid/channels/shm/shm.h"
#include "mpid/node/heap.h"
#include "mpid/node/kernel_copy.h"
#include "mpid/protocol/claim.h"
#include "mpid/protocol/direct.h"
#include "mpid/protocol/gpu_direct.h"
#include "mpid/protocol/outbox.h"
#include "mpid/protocol/receive.h"
#undef COUNT_OF
#include "device/never_called.h"

enum { LENGTH = 1000, STEP = 100 };

MPIR_Process_info MPIR_Process;

static char buffer[LENGTH];
static _Atomic uint64_t word;
static int copies, rejections;

/* NOLINTBEGIN(misc-unused-parameters) */
_Atomic uint64_t *shm_peers_claim(const shm_link *link, int number)
{
    return &word;
}

int kernel_copy(int neighbour, copy_direction direction, uint64_t there, void *here, size_t length)
{
    CHECK(length <= LENGTH && (uintptr_t)here - (uintptr_t)buffer <= LENGTH - length);
    copies++;
    return 0;
}

bool shm_read_is_valid(const shm_link *link)
{
    return true;
}

void peer_reject(peer *from, const char *what)
{
    rejections++;
}

void outbox_control(peer *to, uint8_t kind, const void *head, size_t head_size)
{
    CHECK_EQ(kind, PACKET_PULLED);
}

void receive_count(transfer *receive, size_t length)
{
    CHECK(length <= receive->missing);
}

NEVER_CALLED(bool shm_is_sending(shm_link *link))
NEVER_CALLED(bool gpu_direct_poll(transfer *receive))
NEVER_CALLED(void *heap_reach(heap_view *view, uint64_t key, size_t length))
NEVER_CALLED(int MPID_Pack(const MPID_Data *from, size_t offset, void *to, size_t length))
NEVER_CALLED(int MPID_Unpack(const MPID_Data *to, size_t offset, const void *from, size_t length))
/* NOLINTEND(misc-unused-parameters) */

/* Returns whether it has copied, as opposed to failing the link. */
static bool pull(size_t front, size_t back, size_t missing)
{
    static endpoint home;
    static peer sender = {.endpoint = &home};
    static MPID_Request request = {.status.bytes = LENGTH};
    transfer *receive = transfer_of(&request);
    *receive = (transfer){.way = WAY_KERNEL, .data = MPID_Data_host(buffer, LENGTH)};
    receive->peer = &sender;
    receive->step = STEP;
    receive->missing = missing;
    list_init(&home.transfers[STAGE_RECEIVING]);
    list_init(&home.transfers[STAGE_PULLING]);
    transfer_enter(receive, STAGE_PULLING, &home.transfers[STAGE_PULLING]);
    claim_open(&word, front, back);
    copies = rejections = 0;
    direct_pull(&home);
    CHECK_EQ(copies + rejections, 1);
    return copies;
}

int main(void)
{
    CHECK(pull(0, LENGTH, LENGTH));
    CHECK(pull(0, 1, 1));
    CHECK(!pull(0, LENGTH + 1, LENGTH));
    CHECK(!pull(0, LENGTH, STEP - 1));
    CHECK(!pull(STEP, STEP / 2, LENGTH)); /* the ends have crossed */
    return 0;
}
