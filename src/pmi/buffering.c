/* A launcher's pipes would hold a program's lines and prompts back, and a crash would lose them. */
#include <stdio.h>
#include <stdio_ext.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "pmi/client.h"

/* A program that has chosen a buffer of its own, or none, keeps that. */
static void buffer_output_by_lines(void)
{
    struct stat file;
    if (fstat(STDOUT_FILENO, &file) != 0 || S_ISREG(file.st_mode))
        return;
    const size_t size = __fbufsize(stdout);
    if (size == 0 || size == (size_t)file.st_blksize) {
        setvbuf(stdout, NULL, _IOLBF, 0);
        fflush(stdout);
    }
}

/* Our mpiexec says whether it wants that, and then it holds before MPI_Init too. */
__attribute__((constructor)) static void buffer_as_mpiexec_asks(void)
{
    if (getenv(PMI_LINES_VARIABLE))
        buffer_output_by_lines();
}

void pmi_buffer_as_on_a_terminal(const pmi_backend *backend)
{
    /* stdio shows a prompt only before it reads from a stream that is buffered by lines. */
    if (backend != &pmi_singleton_backend && __fbufsize(stdin) == 0)
        setvbuf(stdin, NULL, _IOLBF, 0);
    if (!backend->is_ours)
        buffer_output_by_lines();
}
