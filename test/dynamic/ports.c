/* Ports and the name service between the ranks of one job, with strangers and bad input. */
// test: ranks=3 layouts=shm,mixed
#include <arpa/inet.h>
#include <unistd.h>

#include "comm/members.h"

static char port[MPI_MAX_PORT_NAME];
static MPI_Info impatient;

static const char *port_and(const char *ending)
{
    static char line[MPI_MAX_PORT_NAME + 2];
    snprintf(line, sizeof line, "%s%.2s", port, ending);
    return line;
}

static void share_a_new_port(void)
{
    if (world_rank() == 0) {
        MPI_Open_port(MPI_INFO_NULL, port);
        CHECK(strncmp(port, "sluice://127.0.0.1:", 19) == 0);
        MPI_Publish_name("the service", MPI_INFO_NULL, port);
        CHECK_ERROR(MPI_Publish_name("the service", MPI_INFO_NULL, port), MPI_ERR_SERVICE, "");
    }
    MPI_Barrier(MPI_COMM_WORLD);
    CHECK_EQ(MPI_Lookup_name("the service", MPI_INFO_NULL, port), MPI_SUCCESS);
}

/* A plain connection to the test's own port. */
static int dial(void)
{
    const long number = strtol(strrchr(port, ':') + 1, NULL, 10);
    const struct sockaddr_in address = {.sin_family = AF_INET,
                                        .sin_port = htons((uint16_t)number),
                                        .sin_addr = {htonl(INADDR_LOOPBACK)}};
    const int fd = socket(AF_INET, SOCK_STREAM, 0);
    CHECK(fd >= 0 && connect(fd, (const struct sockaddr *)&address, sizeof address) == 0);
    return fd;
}

/* The server must also receive while it waits at the port. */
static void serve(void)
{
    MPI_Request request;
    MPI_Comm clients;
    CHECK_ERROR(MPI_Comm_accept(port, impatient, 0, MPI_COMM_SELF, &clients), MPI_ERR_PORT,
                "timeout");
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Irecv(NULL, 0, MPI_INT, 2, 0, MPI_COMM_WORLD, &request);
    CHECK_EQ(MPI_Comm_accept(port_and("\n"), MPI_INFO_NULL, 0, MPI_COMM_SELF, &clients),
             MPI_SUCCESS);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    CHECK_PEERS(clients, 1, 2);
    MPI_Comm_disconnect(&clients);
}

/* One that gave up, a silent one and one with a wrong secret all come before the real client. */
static void visit(MPI_Comm side)
{
    MPI_Comm server;
    MPI_Barrier(MPI_COMM_WORLD);
    CHECK_ERROR(MPI_Comm_connect(port, impatient, 0, side, &server), MPI_ERR_PORT, "in time");
    MPI_Barrier(MPI_COMM_WORLD);
    const int silent = dial();
    char guess[MPI_MAX_PORT_NAME];
    memcpy(guess, port, sizeof guess);
    char *last = guess + strlen(guess) - 1;
    *last = *last == '0' ? '1' : '0';
    CHECK_ERROR(MPI_Comm_connect(guess, MPI_INFO_NULL, 0, side, &server), MPI_ERR_PORT, "closed");
    if (world_rank() == 2)
        MPI_Ssend(NULL, 0, MPI_INT, 0, 0, MPI_COMM_WORLD);
    CHECK_EQ(MPI_Comm_connect(port_and("\r\n"), MPI_INFO_NULL, 1, side, &server), MPI_SUCCESS);
    CHECK_PEERS(server, 0);
    MPI_Comm_disconnect(&server);
    close(silent);
}

static void a_closed_port_is_gone(MPI_Comm side)
{
    MPI_Comm none;
    if (world_rank() == 0) {
        CHECK_EQ(MPI_Unpublish_name("the service", MPI_INFO_NULL, port), MPI_SUCCESS);
        CHECK_EQ(MPI_Close_port(port), MPI_SUCCESS);
    }
    MPI_Barrier(MPI_COMM_WORLD);
    CHECK_ERROR(MPI_Close_port(port), MPI_ERR_PORT, "no open port");
    CHECK_ERROR(MPI_Comm_accept(port, MPI_INFO_NULL, 0, side, &none), MPI_ERR_PORT, "no open port");
    CHECK_ERROR(MPI_Comm_connect(port, MPI_INFO_NULL, 0, side, &none), MPI_ERR_PORT, "refused");
    CHECK_ERROR(MPI_Lookup_name("the service", MPI_INFO_NULL, port), MPI_ERR_NAME, "");
    CHECK_ERROR(MPI_Unpublish_name("the service", MPI_INFO_NULL, port), MPI_ERR_SERVICE, "");
}

/* The port of a name that is slightly wrong may well be open. */
static void messages_hide_the_secret(MPI_Comm side)
{
    MPI_Comm none;
    CHECK_ERROR(MPI_Comm_connect(port_and(";"), MPI_INFO_NULL, 0, side, &none), MPI_ERR_PORT,
                "/********************************;\" is not one");
    CHECK_ERROR(MPI_Close_port(port), MPI_ERR_PORT, "/********************************\" is no");
}

static void bad_input(MPI_Comm side)
{
    MPI_Comm none;
    CHECK_ERROR(MPI_Comm_connect("nonsense", MPI_INFO_NULL, 0, side, &none), MPI_ERR_PORT,
                "nonsense");
    MPI_Info_set(impatient, "timeout", "soon");
    CHECK_ERROR(MPI_Comm_connect(port, impatient, 0, side, &none), MPI_ERR_INFO_VALUE, "soon");
    MPI_Info_set(impatient, "ip_port", "70000");
    CHECK_ERROR(MPI_Open_port(impatient, port), MPI_ERR_INFO_VALUE, "70000");
    MPI_Info_set(impatient, "ip_address", "here");
    CHECK_ERROR(MPI_Open_port(impatient, port), MPI_ERR_INFO_VALUE, "here");
    CHECK_ERROR(MPI_Comm_join(999, &none), MPI_ERR_ARG, "fd is 999");
}

int main(void)
{
    MPI_Init(NULL, NULL);
    MPI_Comm side;
    MPI_Comm_split(MPI_COMM_WORLD, world_rank() > 0, 0, &side);
    MPI_Comm_set_errhandler(side, MPI_ERRORS_RETURN);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    MPI_Info_create(&impatient);
    MPI_Info_set(impatient, "timeout", "0.02");
    share_a_new_port();
    if (world_rank() == 0)
        serve();
    else
        visit(side);
    a_closed_port_is_gone(side);
    messages_hide_the_secret(side);
    bad_input(side);
    MPI_Info_free(&impatient);
    MPI_Comm_free(&side);
    return MPI_Finalize();
}
