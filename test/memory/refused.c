/* UCX's reason reaches the caller, and a registered pool serves requests for its parts. */
#include "device/device.h"
#include "memory/spy.h"

int main(void)
{
    MPID_Comm world;
    start_world(&world);
    const int other = 1 - world.rank, rdwt = MPID_MEM_READ | MPID_MEM_WRITE;
    char *pool = map_pages(4);

    spy_refuses = true;
    CHECK_DEVICE_ERROR(MPID_Memory_register(pool, 4 * PAGE, &world, other, rdwt), MPID_ERR_OTHER,
                       "UCX cannot register the memory: Input/output error");
    CHECK_EQ(counter("bytes_registered"), 0);
    spy_refuses = false;

    CHECK_EQ(MPID_Memory_register(pool, 4 * PAGE, &world, other, rdwt), MPID_SUCCESS);
    MPID_Request send;
    MPID_Status status;
    MPID_Send_init(&(MPID_Data){pool + PAGE, 100, NULL}, other, 0, &world, MPID_SEND_STANDARD,
                   &send);
    MPID_Start(&send);
    CHECK_EQ(MPID_Recv(&(MPID_Data){pool, 100, NULL}, other, 0, &world, &status), MPID_SUCCESS);
    CHECK_EQ(MPID_Wait(&send), MPID_SUCCESS);
    CHECK_EQ(spy.bytes_sent, getenv("GUEST_IMAGE") ? 0 : 100); /* a card's small sends are copied */

    MPID_Comm_destroy(&world);
    CHECK(!spy_is_mapped(pool));
    return MPID_Finalize();
}
