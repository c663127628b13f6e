/* For loading.sh: opens an MPI by the name in its argument, as Python, R and Julia do. */
#include <dlfcn.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    void *mpi = dlopen(argv[argc - 1], RTLD_NOW);
    if (!mpi) {
        puts(dlerror());
        return 1;
    }
    char version[8192];
    int (*init)(void *, void *) = dlsym(mpi, "MPI_Init");
    int (*get_version)(char *, int *) = dlsym(mpi, "MPI_Get_library_version");
    int (*finalize)(void) = dlsym(mpi, "MPI_Finalize");
    return init(NULL, NULL) || get_version(version, &argc) || puts(version) < 0 || finalize();
}
