/* fetch_memory NAME FILE: asks for a node's memory at that abstract socket, as a rank would. It
 * makes the file once it is first in line, and prints what it gets. */
#include <sys/socket.h>
#include <sys/un.h>

#include "support/signal_file.h"

int main(int argc, char **argv)
{
    CHECK_EQ(argc, 3);
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path + 1, sizeof address.sun_path - 1, "%s", argv[1]);
    const int fd = socket(AF_UNIX, SOCK_STREAM, 0);
    CHECK(connect(fd, (struct sockaddr *)&address, sizeof address) == 0);
    signal_give(argv[2]);
    char byte;
    puts(read(fd, &byte, 1) == 0 ? "hung up on" : "answered");
    return 0;
}
