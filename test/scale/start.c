/* Starts, prints how many bytes it has allocated, and leaves without the others, who do not exist.
 */
#include <malloc.h>
#include <unistd.h>

#include "support/check.h"

int main(void)
{
    MPI_Init(NULL, NULL);
    const struct mallinfo2 heap = mallinfo2();
    printf("%d %zu\n", world_size(), heap.uordblks + heap.hblkhd);
    fflush(stdout);
    _exit(0);
}
