/* A program for wrappers to run. With "save" it waits for a signal and then takes its time over a
 * checkpoint; with "nest" it runs itself, which must fail. */
#include <signal.h>
#include <unistd.h>

#include "support/check.h"

static volatile sig_atomic_t asked;

static void ask(int number)
{
    asked = number;
}

static void save_when_asked(void)
{
    const int numbers[] = {SIGINT, SIGTERM, SIGHUP, SIGUSR1, SIGUSR2};
    for (int i = 0; i < COUNT_OF(numbers); i++)
        sigaction(numbers[i], &(struct sigaction){.sa_handler = ask}, NULL);
    printf("ready\n");
    while (!asked)
        usleep(1000);
    usleep(100000);
    MPI_Barrier(MPI_COMM_WORLD);
    printf("saved on %d\n", asked);
}

int main(int argc, char **argv)
{
    const char *task = argc > 1 ? argv[1] : "";
    MPI_Init(NULL, NULL);
    int sum, one = 1;
    MPI_Allreduce(&one, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    if (strcmp(task, "save") == 0)
        save_when_asked();
    else if (strcmp(task, "nest") == 0)
        CHECK(system("./wrapped") != 0); /* NOLINT(cert-env33-c) */
    else
        printf("%d ranks\n", sum);
    return MPI_Finalize();
}
