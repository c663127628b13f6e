/* Each rank puts into, and gets from, every rank's exposed memory. With the argument "unreachable"
 * only its own may be within reach. */
#include "device/device.h"

enum { SHARE = 300000, MOST_RANKS = 4, KEY_ROOM = 4096 };

static MPID_Comm world;

static void swap(int rank, const void *out, size_t length, void *in)
{
    MPID_Request request;
    MPID_Status status;
    MPID_Isend(&(MPID_Data){(void *)out, length, NULL}, rank, 0, &world, MPID_SEND_STANDARD,
               &request);
    CHECK_EQ(MPID_Recv(&(MPID_Data){in, in ? KEY_ROOM : 0, NULL}, rank, 0, &world, &status), 0);
    CHECK_EQ(MPID_Wait(&request), MPID_SUCCESS);
}

static char pattern(int origin, int target, size_t i)
{
    return (char)(i % 251 + (size_t)(origin * MOST_RANKS + target));
}

static void put_and_get(MPID_Remote *remote, int target)
{
    static char out[SHARE], in[SHARE];
    const size_t offset = (size_t)world.rank * SHARE;
    for (size_t i = 0; i < SHARE; i++)
        out[i] = pattern(world.rank, target, i);
    CHECK_EQ(MPID_Put(remote, offset, out, 3), MPID_SUCCESS);
    CHECK_EQ(MPID_Put(remote, offset + 3, out + 3, SHARE - 3), MPID_SUCCESS);
    CHECK_EQ(MPID_Flush(remote), MPID_SUCCESS);
    CHECK_EQ(MPID_Get(remote, offset, in, SHARE - 5), MPID_SUCCESS);
    CHECK_EQ(MPID_Get(remote, offset + SHARE - 5, in + SHARE - 5, 5), MPID_SUCCESS);
    CHECK_EQ(MPID_Flush(remote), MPID_SUCCESS);
    CHECK(memcmp(in, out, SHARE) == 0);
}

static void wrong_keys_are_refused(char *key, size_t length)
{
    MPID_Remote *remote;
    const int other = (world.rank + 1) % world.remote_size;
    if (other != world.rank)
        CHECK_DEVICE_ERROR(MPID_Remote_open(key, &world, other, &remote), MPID_ERR_ARG,
                           "did not make this key");
    for (size_t i = 0; i < length; i++) {
        key[i] ^= 0x40;
        CHECK_DEVICE_ERROR(MPID_Remote_open(key, &world, world.rank, &remote), MPID_ERR_ARG,
                           "did not make this key");
        key[i] ^= 0x40;
    }
}

int main(int argc, char **argv)
{
    const bool reaches = argc < 2 || strcmp(argv[1], "unreachable") != 0;
    static char memory[MOST_RANKS][SHARE], keys[MOST_RANKS][KEY_ROOM];
    MPID_Exposure *exposure;
    const void *key;
    size_t key_length;
    start_world(&world);
    CHECK_EQ(MPID_Expose(memory, sizeof memory, &world, &exposure, &key, &key_length), 0);
    CHECK(counter("bytes_registered") >= sizeof memory);
    for (int rank = 0; rank < world.remote_size; rank++)
        swap(rank, key, key_length, keys[rank]);
    wrong_keys_are_refused(keys[world.rank], key_length);

    for (int rank = 0; rank < world.remote_size; rank++) {
        MPID_Remote *remote;
        if (!reaches && rank != world.rank) {
            CHECK_DEVICE_ERROR(MPID_Remote_open(keys[rank], &world, rank, &remote),
                               MPID_ERR_UNSUPPORTED_OPERATION, "out of reach");
            continue;
        }
        CHECK_EQ(MPID_Remote_open(keys[rank], &world, rank, &remote), MPID_SUCCESS);
        put_and_get(remote, rank);
        MPID_Remote_close(remote);
    }

    for (int rank = 0; rank < world.remote_size; rank++) {
        swap(rank, NULL, 0, NULL);
        for (size_t i = 0; i < SHARE; i++)
            CHECK_EQ(memory[rank][i],
                     reaches || rank == world.rank ? pattern(rank, world.rank, i) : 0);
    }
    MPID_Exposure_end(exposure);
    CHECK_EQ(counter("bytes_registered"), 0);
    end_world(&world);
    return 0;
}
