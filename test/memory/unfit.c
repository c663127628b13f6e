/* With a card, MPID_Memory_register says why memory cannot be pinned, and the buffer works. */
#include <fcntl.h>

#include "device/device.h"
#include "support/pattern.h"

enum { PAGES = 64 };

static MPID_Comm world;

static void send_across(char *buffer)
{
    const size_t bytes = PAGES * PAGE;
    const int other = 1 - world.rank;
    char *in = map_pages(PAGES);
    MPID_Request send;
    MPID_Status status;
    MPID_Send_init(&(MPID_Data){buffer, bytes, NULL}, other, 0, &world, MPID_SEND_STANDARD, &send);
    MPID_Start(&send);
    CHECK_EQ(MPID_Recv(&(MPID_Data){in, bytes, NULL}, other, 0, &world, &status), MPID_SUCCESS);
    CHECK_EQ(MPID_Wait(&send), MPID_SUCCESS);
    pattern_check(in, bytes, 1);
}

int main(void)
{
    start_world(&world);
    const int other = 1 - world.rank, bytes = (int)(PAGES * PAGE);
    char *read_only = map_pages(PAGES);
    pattern_fill(read_only, (size_t)bytes, 1);
    CHECK_EQ(mprotect(read_only, (size_t)bytes, PROT_READ), 0);
    CHECK_DEVICE_ERROR(MPID_Memory_register(read_only, bytes, &world, other, MPID_MEM_READ),
                       MPID_ERR_BUFFER, "not writable");
    send_across(read_only);

    const int file = open(".", O_TMPFILE | O_RDWR, 0600);
    CHECK(file >= 0 && write(file, read_only, (size_t)bytes) == bytes);
    char *mapped = mmap(NULL, (size_t)bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    CHECK_DEVICE_ERROR(MPID_Memory_register(mapped, bytes, &world, other, MPID_MEM_READ),
                       MPID_ERR_BUFFER, "a mapped file");
    send_across(mapped);
    CHECK_EQ(counter("bytes_registered"), 0);
    end_world(&world);
    return 0;
}
