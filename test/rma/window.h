/* A window of each flavor on MPI_COMM_WORLD, with zeroed memory and displacements in bytes. */
#ifndef SLUICE_TEST_WINDOW_H
#define SLUICE_TEST_WINDOW_H

#include <sys/uio.h>
#include <unistd.h>

#include "../support/check.h"

enum { MOST_RANKS = 8 };

static const int FLAVORS[] = {MPI_WIN_FLAVOR_ALLOCATE, MPI_WIN_FLAVOR_CREATE,
                              MPI_WIN_FLAVOR_DYNAMIC};

typedef struct Window {
    MPI_Win win;
    int flavor;
    void *memory;
    MPI_Aint starts[MOST_RANKS]; /* the displacement of each rank's first byte */
} Window;

static inline Window window_new(int flavor, MPI_Aint bytes)
{
    Window window = {.flavor = flavor};
    MPI_Aint start = 0;
    if (flavor == MPI_WIN_FLAVOR_ALLOCATE) {
        MPI_Win_allocate(bytes, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &window.memory, &window.win);
        memset(window.memory, 0, (size_t)bytes);
    } else if (flavor == MPI_WIN_FLAVOR_CREATE) {
        window.memory = allocate((size_t)bytes);
        MPI_Win_create(window.memory, bytes, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &window.win);
    } else {
        window.memory = allocate((size_t)bytes);
        MPI_Win_create_dynamic(MPI_INFO_NULL, MPI_COMM_WORLD, &window.win);
        MPI_Win_attach(window.win, window.memory, bytes);
        MPI_Get_address(window.memory, &start);
    }
    MPI_Allgather(&start, 1, MPI_AINT, window.starts, 1, MPI_AINT, MPI_COMM_WORLD);
    return window;
}

static inline void window_free(Window *window)
{
    MPI_Win_free(&window->win);
    CHECK(window->win == MPI_WIN_NULL);
    if (window->flavor != MPI_WIN_FLAVOR_ALLOCATE)
        free(window->memory);
}

/* Waits until every rank's epochs have ended, and their stores can be loaded here. */
static inline void window_meet(const Window *window)
{
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Win_lock(MPI_LOCK_SHARED, world_rank(), 0, window->win);
    MPI_Win_sync(window->win);
    MPI_Win_unlock(world_rank(), window->win);
}

static inline int rank_after(int distance)
{
    return (world_rank() + world_size() + distance) % world_size();
}

/* For two ranks: whether the kernel lets each copy from the other. */
static inline bool kernel_copies(void)
{
    int pids[2], mine = 1, copy, works;
    MPI_Aint addresses[2];
    MPI_Allgather(&(int){getpid()}, 1, MPI_INT, pids, 1, MPI_INT, MPI_COMM_WORLD);
    MPI_Allgather(&(MPI_Aint){(MPI_Aint)&mine}, 1, MPI_AINT, addresses, 1, MPI_AINT,
                  MPI_COMM_WORLD);
    const struct iovec here = {&copy, sizeof copy},
                       there = {(void *)addresses[rank_after(1)], sizeof copy};
    works = process_vm_readv(pids[rank_after(1)], &here, 1, &there, 1, 0) > 0;
    MPI_Allreduce(MPI_IN_PLACE, &works, 1, MPI_INT, MPI_LAND, MPI_COMM_WORLD);
    return works;
}

#endif
