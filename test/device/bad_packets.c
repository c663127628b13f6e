/* Rank 0 sends to rank 1 over a channel that spoils packets. The rank that gets such a packet must
 * give the link up and say why, the other must hear of that, and no byte outside the buffer
 * changes. Usage: bad_packets BYTES [RANK WORDS]; success is then status 42. Without the last two
 * arguments no fault may show. If WORDS is about a group, only the receive fails. */
#include "support/pattern.h"
#include "support/signal_file.h"

enum { MOST = 100000, MARGIN = 1 << 16, UNTOUCHED = 0xa5, MESSAGES = 3 };

static unsigned char memory[MARGIN + MOST + MARGIN];

static int pass_message(int bytes, unsigned id)
{
    unsigned char *buffer = memory + MARGIN;
    if (world_rank() == 0) {
        pattern_fill(buffer, (size_t)bytes, id);
        return MPI_Send(buffer, bytes, MPI_BYTE, 1, 0, MPI_COMM_WORLD);
    }
    memset(memory, UNTOUCHED, sizeof memory);
    const int error =
        MPI_Recv(buffer, bytes, MPI_BYTE, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    for (int i = 0; i < MARGIN; i++)
        CHECK(memory[i] == UNTOUCHED && buffer[bytes + i] == UNTOUCHED);
    if (error == MPI_SUCCESS)
        pattern_check(buffer, (size_t)bytes, id);
    return error;
}

static void expect_failure(int bytes, bool gets_bad_packet, const char *words)
{
    int error = gets_bad_packet && getenv("TEST_PROBE")
                    ? MPI_Probe(MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE)
                    : pass_message(bytes, 0);
    if (gets_bad_packet) {
        CHECK_ERROR(error, MPI_ERR_INTERN, "sent a bad packet");
        CHECK_ERROR(error, MPI_ERR_INTERN, words);
        return;
    }
    if (strstr(words, "group")) {
        CHECK_EQ(error, MPI_SUCCESS);
        return;
    }
    if (error == MPI_SUCCESS) /* all its bytes had left */
        error = MPI_Recv(NULL, 0, MPI_BYTE, !world_rank(), 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    CHECK_ERROR(error, MPI_ERR_OTHER, "has closed the link");
}

/* MPI_Finalize would need the link. The channel needs progress, to send what it has refused. */
static void end_together(void)
{
    if (world_rank() == 1)
        signal_give("checked");
    while (world_rank() == 1 || access("checked", F_OK) != 0) {
        MPI_Iprobe(0, 0, MPI_COMM_SELF, &(int){0}, MPI_STATUS_IGNORE);
        usleep(200);
    }
    _exit(42);
}

int main(int argc, char **argv)
{
    MPI_Init(NULL, NULL);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    const int bytes = (int)strtol(argv[1], NULL, 10);
    if (argc == 4) {
        expect_failure(bytes, world_rank() == strtol(argv[2], NULL, 10), argv[3]);
        end_together();
    }
    for (unsigned id = 0; id < MESSAGES; id++)
        CHECK_EQ(pass_message(bytes, id), MPI_SUCCESS);
    return MPI_Finalize();
}
