/* Two processes that started without a launcher join over a socket, which is theirs again after. */
// test: args=alone
// test: args=alone abis=mpich env=SLUICE_CHANNELS=ucx
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "comm/members.h"

int main(void)
{
    int ends[2];
    CHECK_EQ(socketpair(AF_UNIX, SOCK_STREAM, 0, ends), 0);
    const pid_t child = fork();
    CHECK(child >= 0);
    const int name = child == 0, fd = ends[name];
    close(ends[!name]);

    MPI_Init(NULL, NULL);
    MPI_Comm other;
    MPI_Comm_join(fd, &other);
    char letter = (char)('a' + name);
    CHECK(write(fd, &letter, 1) == 1 && read(fd, &letter, 1) == 1);
    CHECK_EQ(letter, 'a' + !name);
    check_peers(other, name, 1, (int[]){!name});
    MPI_Comm_disconnect(&other);
    MPI_Finalize();
    int status = 0;
    CHECK(child == 0 || waitpid(child, &status, 0) == child);
    return status != 0;
}
