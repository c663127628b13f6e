/* One-sided kernels. Unless an option says otherwise, MPI_Win_create makes the window and
 * MPI_Win_fence synchronizes it. */
#include "trial.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

static MPI_Win window;
static double *exposed;
static MPI_Aint *bases; /* each rank's displacement: 0, but in a dynamic window */
static MPI_Group left, right;
static double sum_first, sum_slope; /* of what has been accumulated at this rank */
static int64_t last_ticket;

static bool is_passive(const Trial *t)
{
    return t->is.lock || t->is.flush;
}

static void make_window(const Trial *t, MPI_Aint bytes)
{
    exposed = block_at(t, t->in, 1);
    if (t->is.allocate)
        MPI_Win_allocate(bytes, 1, MPI_INFO_NULL, t->comm, &exposed, &window);
    else if (t->is.shared)
        MPI_Win_allocate_shared(bytes, 1, MPI_INFO_NULL, t->comm, &exposed, &window);
    else if (t->is.dynamic) {
        MPI_Aint base;
        MPI_Win_create_dynamic(MPI_INFO_NULL, t->comm, &window);
        MPI_Win_attach(window, exposed, bytes);
        MPI_Get_address(exposed, &base);
        MPI_Allgather(&base, 1, MPI_AINT, bases, 1, MPI_AINT, t->comm);
    } else
        MPI_Win_create(exposed, bytes, 1, MPI_INFO_NULL, t->comm, &window);
}

static void prepare(Trial *t)
{
    const size_t bytes = t->count * sizeof(double);
    bases = zeroed(t->size, sizeof *bases);
    make_window(t, (MPI_Aint)bytes);
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, t->rank, 0, window);
    memset(exposed, 0, bytes);
    MPI_Win_unlock(t->rank, window);
    sum_first = sum_slope = 0, last_ticket = -1;
    MPI_Group all;
    MPI_Comm_group(t->comm, &all);
    MPI_Group_incl(all, 1, &t->left, &left), MPI_Group_incl(all, 1, &t->right, &right);
    MPI_Group_free(&all);
    MPI_Barrier(t->comm);
    if (t->is.flush)
        MPI_Win_lock_all(0, window);
}

/* Ends the epochs, and copies this rank's part of the window to t->out. */
static void finish(Trial *t)
{
    if (t->is.flush)
        MPI_Win_unlock_all(window);
    MPI_Barrier(t->comm);
    MPI_Win_lock(MPI_LOCK_SHARED, t->rank, 0, window);
    memcpy(t->out, exposed, t->count * sizeof(double));
    MPI_Win_unlock(t->rank, window);
    if (t->is.dynamic)
        MPI_Win_detach(window, exposed);
    MPI_Win_free(&window);
    MPI_Group_free(&left), MPI_Group_free(&right);
    free(bases);
}

/* With pscw the target is the rank to the right. */
static void begin(const Trial *t, int target)
{
    if (t->is.lock)
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, target, 0, window);
    else if (t->is.pscw)
        MPI_Win_post(left, 0, window), MPI_Win_start(right, 0, window);
    else if (!t->is.flush)
        MPI_Win_fence(MPI_MODE_NOPRECEDE, window);
}

static void end(const Trial *t, int target)
{
    if (t->is.lock)
        MPI_Win_unlock(target, window);
    else if (t->is.flush)
        MPI_Win_flush(target, window);
    else if (t->is.pscw)
        MPI_Win_complete(window), MPI_Win_wait(window);
    else
        MPI_Win_fence(MPI_MODE_NOSUCCEED, window);
}

static void get_from_right(const Trial *t, int id)
{
    begin(t, t->right);
    MPI_Get(t->in, t->count, MPI_DOUBLE, t->right, bases[t->right], t->count, MPI_DOUBLE, window);
    end(t, t->right);
    read_block(t, t->in, t->count, id);
}

static void get(Trial *t)
{
    write_block(t, exposed, t->count, t->rank);
    get_from_right(t, t->right);
}

/* A passive target does not know when to read, so the origin gets the data back. */
static void put(Trial *t)
{
    write_block(t, t->out, t->count, t->rank);
    begin(t, t->right);
    MPI_Put(t->out, t->count, MPI_DOUBLE, t->right, bases[t->right], t->count, MPI_DOUBLE, window);
    end(t, t->right);
    if (is_passive(t))
        get_from_right(t, t->rank);
    else
        read_block(t, exposed, t->count, t->left);
}

/* All add to one target, which moves on at each step. Small terms keep the sums exact. */
static void accumulate(Trial *t)
{
    const int target = (int)(t->step % t->size), first = (int)(t->step % 7);
    fill(t->out, t->count, first);
    begin(t, target);
    MPI_Accumulate(t->out, t->count, MPI_DOUBLE, target, bases[target], t->count, MPI_DOUBLE,
                   MPI_SUM, window);
    end(t, target);
    if (target == t->rank)
        sum_first += first * t->size, sum_slope += t->size;
}

static void check_sums(Trial *t)
{
    finish(t);
    check(t->out, t->count, sum_first, sum_slope);
}

/* All draw tickets from one counter. */
static void fetch_and_op(Trial *t)
{
    const int64_t one = 1;
    int64_t ticket;
    begin(t, 0);
    MPI_Fetch_and_op(&one, &ticket, MPI_INT64_T, 0, bases[0], MPI_SUM, window);
    end(t, 0);
    require(ticket > last_ticket, "a counter went back");
    last_ticket = ticket;
}

static void check_counter(Trial *t)
{
    int64_t drawn;
    finish(t);
    memcpy(&drawn, t->out, sizeof drawn);
    require(t->rank > 0 || drawn == t->step * t->size, "an addition was lost");
}

static void compare_and_swap(Trial *t)
{
    const int64_t old = t->step, new = old + 1;
    int64_t found;
    begin(t, t->right);
    MPI_Compare_and_swap(&new, &old, &found, MPI_INT64_T, t->right, bases[t->right], window);
    end(t, t->right);
    require(found == old, "a swap was lost");
}

const Kernel window_kernels[] = {
    {"put", put, prepare, finish},
    {"get", get, prepare, finish},
    {"accumulate", accumulate, prepare, check_sums},
    {"fetch_and_op", fetch_and_op, prepare, check_counter},
    {"compare_and_swap", compare_and_swap, prepare, finish},
    {0},
};
