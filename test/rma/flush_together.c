/* A call that completes puts at several targets has asked them all before it waits for any. Here no
 * target enters MPI, and so none answers over TCP, until UCX has been told to flush every one. */
#include <dlfcn.h>
#include <ucp/api/ucp.h>

#include "support/signal_file.h"
#include "window.h"

enum { BYTES = 8192 };
typedef enum Call { FENCE, COMPLETE, FLUSH_ALL, UNLOCK_ALL, CALLS } Call;

static const char *const NAMES[] = {"fence", "complete", "flush_all", "unlock_all"};
static const char *awaited; /* the signal that the targets wait for */
static int flushes_missing;

ucs_status_ptr_t ucp_ep_flush_nbx(ucp_ep_h endpoint, const ucp_request_param_t *parameters)
{
    void *library = dlopen("libucp.so.0", RTLD_NOW | RTLD_NOLOAD);
    __typeof__(&ucp_ep_flush_nbx) real = dlsym(library, "ucp_ep_flush_nbx");
    dlclose(library);
    if (awaited && --flushes_missing == 0)
        signal_give(awaited);
    return real(endpoint, parameters);
}

static void begin(Call call, MPI_Win win)
{
    MPI_Group all;
    MPI_Win_get_group(win, &all);
    if (call == FENCE) {
        MPI_Win_fence(0, win);
    } else if (call == COMPLETE) {
        MPI_Win_post(all, 0, win);
        MPI_Win_start(all, 0, win);
    } else {
        MPI_Win_lock_all(0, win);
    }
    MPI_Group_free(&all);
}

static void end(Call call, MPI_Win win)
{
    if (call == FENCE) {
        MPI_Win_fence(0, win);
    } else if (call == COMPLETE) {
        MPI_Win_complete(win);
        MPI_Win_wait(win);
    } else {
        if (call == FLUSH_ALL)
            MPI_Win_flush_all(win);
        MPI_Win_unlock_all(win);
    }
}

int main(void)
{
    static char bytes[BYTES];
    MPI_Init(NULL, NULL);
    Window window = window_new(MPI_WIN_FLAVOR_CREATE, BYTES);
    for (Call call = 0; call < CALLS; call++) {
        memset(bytes, (int)call + 1, BYTES);
        begin(call, window.win);
        MPI_Barrier(MPI_COMM_WORLD);
        if (world_rank() == 0) {
            for (int rank = 1; rank < world_size(); rank++)
                MPI_Recv(NULL, 0, MPI_INT, rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
            for (int rank = 1; rank < world_size(); rank++)
                MPI_Put(bytes, BYTES, MPI_BYTE, rank, 0, BYTES, MPI_BYTE, window.win);
            awaited = NAMES[call];
            flushes_missing = world_size() - 1;
        } else {
            MPI_Send(NULL, 0, MPI_INT, 0, 0, MPI_COMM_WORLD);
            signal_await(NAMES[call]);
        }
        end(call, window.win);
        awaited = NULL;
        window_meet(&window);
        CHECK(world_rank() == 0 || memcmp(window.memory, bytes, BYTES) == 0);
        MPI_Barrier(MPI_COMM_WORLD);
    }
    window_free(&window);
    return MPI_Finalize();
}
