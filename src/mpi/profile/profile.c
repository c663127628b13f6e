#include "mpi/profile/profile.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "include/mpid.h"
#include "mpi/profile/gather.h"
#include "mpi/profile/sheet.h"
#include "mpi/profile/timing.h"
#include "profile/trace.h"
#include "util/module.h"

static profile_sheet *own;
static bool is_running;
static pid_t gatherer; /* this process, while it has yet to take its sheet to rank 0 */

/* ---- Starting ---- */

/* In another PID namespace the path may lead to another file. */
static int map_shared_sheet(const char *path, size_t size)
{
    char target[64] = "";
    const bool is_ours =
        readlink(path, target, sizeof target - 1) > 0 && strstr(target, SHEETS_NAME);
    const int fd = is_ours ? open(path, O_RDWR | O_CLOEXEC) : -1;
    if (fd < 0)
        return MPID_Error(MPID_ERR_OTHER,
                          "cannot reach mpiexec's memory for the profile at %s; set SLUICE_PROFILE "
                          "or SLUICE_TRACE in place of the option",
                          path);
    const size_t spacing = sheet_spacing(MPIR_Process.size);
    const off_t offset = (off_t)(spacing * (size_t)MPIR_Process.rank);
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, offset);
    close(fd);
    own = memory == MAP_FAILED ? NULL : memory;
    return MPID_SUCCESS;
}

/* Sessions have no moment at which all ranks are done, before they exit. A process that has failed
 * does not wait for the others, since they may be waiting for it. */
static void gather_at_exit(int status, void *unused)
{
    (void)unused;
    if (status != 0 || gatherer != getpid() || is_running)
        return;
    MPID_Lock_always();
    if (MPID_Init() == MPID_SUCCESS) {
        MPIR_Profile_finalize();
        MPID_Finalize();
    }
    MPID_Unlock_always();
}

static void arrange_gathering(void)
{
    gatherer = getpid();
    module_on_exit(gather_at_exit);
}

/* In full, since the program may change its folder. A spawned job writes a file of its own. */
static int choose_trace_path(char path[PATH_MAX], bool is_checked)
{
    char job[24] = "", folder[PATH_MAX];
    if (MPIR_Process.spawned)
        snprintf(job, sizeof job, ".%" PRIx64, MPID_Peer_name(0).job);
    const bool is_relative = MPIR_tools.trace[0] != '/' && getcwd(folder, sizeof folder);
    const int length = snprintf(path, PATH_MAX, "%s%s%s%s", is_relative ? folder : "",
                                is_relative ? "/" : "", MPIR_tools.trace, job);
    const char *refusal = length >= PATH_MAX ? strerror(ENAMETOOLONG)
                          : is_checked       ? trace_refusal(path)
                                             : NULL;
    return refusal ? MPID_Error(MPID_ERR_ARG, "cannot write the trace to %s: %s", path, refusal)
                   : MPID_SUCCESS;
}

static int make_sheet(void)
{
    const char *shared = getenv(SHEETS_VARIABLE);
    char trace_path[PATH_MAX] = "";
    size_t trace_bytes = 0;
    if (MPIR_tools.trace) {
        TRY(choose_trace_path(trace_path, shared || MPIR_Process.rank == 0));
        trace_bytes = *(const size_t *)MPIR_Setting_value("SLUICE_TRACE_SIZE") / MPIR_Process.size;
    }
    if (shared)
        TRY(map_shared_sheet(shared, sheet_size(trace_bytes)));
    else
        own = calloc(1, sheet_size(trace_bytes));
    if (!own)
        return MPID_Error(MPID_ERR_NO_MEM, "out of memory for the profile");
    if (!shared)
        arrange_gathering();
    MPIR_Current_site(); /* the first loads the unwinder, which is no cost of a later call */
    sheet_adopt(own, trace_path, trace_bytes);
    MPID_Idle_observer_set(timing_note_idle);
    return MPID_SUCCESS;
}

int MPIR_Profile_start(void)
{
    if (!MPIR_tools.profile && !MPIR_tools.trace)
        return MPID_SUCCESS;
    if (!own)
        TRY(make_sheet());
    is_running = true;
    sheet_pause(PAUSE_NOT_RUNNING, false);
    return MPID_SUCCESS;
}

/* ---- Ending ---- */

void MPIR_Profile_stop(void)
{
    if (!own)
        return;
    is_running = false;
    timing_end_call();
    sheet_pause(PAUSE_NOT_RUNNING, true);
}

void MPIR_Profile_finalize(void)
{
    if (!gatherer)
        return;
    gatherer = 0;
    timing_end_call();
    sheet_pause(PAUSE_REPORTED, true);
    gather_and_report(own);
}

/* The standard gives 2 the meaning of flushing, which leaves the profile on or off as it is. */
void MPIR_Profile_control(int level)
{
    if (level != 2)
        sheet_pause(PAUSE_BY_PROGRAM, level == 0);
}
