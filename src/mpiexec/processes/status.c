#include "mpiexec/processes/status.h"

#include <glob.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { PATH_SIZE = 64, NEARLY_ALL_SIGNALS = 24 };

/* What follows `label` in the file, or NULL. Valid until the next call. */
static const char *text_after(const char *path, const char *label)
{
    static char line[512];
    FILE *stream = fopen(path, "re");
    if (!stream)
        return NULL;
    const char *found = NULL;
    while (!found && fgets(line, sizeof line, stream))
        found = strstr(line, label);
    fclose(stream);
    return found ? found + strlen(label) : NULL;
}

static const char *status_field(pid_t pid, const char *label)
{
    char path[PATH_SIZE];
    snprintf(path, sizeof path, "/proc/%d/status", pid);
    return text_after(path, label);
}

/* NSpid has our number in /proc's namespace, and then in each one below that. */
bool status_is_available(void)
{
    const char *numbers = text_after("/proc/self/status", "NSpid:\t");
    if (!numbers)
        numbers = text_after("/proc/self/status", "Tgid:\t");
    return numbers && !strchr(numbers, '\t') && strtol(numbers, NULL, 10) == getpid();
}

pid_t status_parent(pid_t pid)
{
    const char *parent = status_field(pid, "PPid:\t");
    return parent ? (pid_t)strtol(parent, NULL, 10) : 0;
}

/* A main thread may exit and leave the others running, which then shows as a zombie. */
bool status_is_dying(pid_t pid)
{
    enum { FLAGS_FIELD = 7, THREADS_FIELD = 18, PF_EXITING = 0x4, PF_SIGNALED = 0x400 };
    char path[PATH_SIZE];
    snprintf(path, sizeof path, "/proc/%d/stat", pid);
    const char *line = text_after(path, "("), *field = line ? strrchr(line, ')') : NULL;
    unsigned long flags = PF_SIGNALED, threads = 1;
    for (int i = 1; field && i <= THREADS_FIELD && (field = strchr(field + 1, ' ')); i++)
        if (i == FLAGS_FIELD)
            flags = strtoul(field, NULL, 10);
        else if (i == THREADS_FIELD)
            threads = strtoul(field, NULL, 10);
    const bool is_zombie = line && strstr(line, ") Z ");
    return (flags & PF_SIGNALED) || ((flags & PF_EXITING) && !(is_zombie && threads > 1));
}

static int state_of(pid_t pid)
{
    const char *state = status_field(pid, "State:\t");
    return state ? state[0] : '?';
}

bool status_is_stopped(pid_t pid)
{
    return state_of(pid) == 'T';
}

const char *status_activity(pid_t pid)
{
    switch (state_of(pid)) {
    case 'R':
        return "running";
    case 'S':
        return "asleep";
    case 'D':
        return "waiting for a device";
    case 'T':
    case 't':
        return "stopped";
    default:
        return "in an unknown state";
    }
}

/* All bits, if it is not known. */
static uint64_t mask_of(pid_t pid, const char *label)
{
    const char *mask = status_field(pid, label);
    return mask ? strtoull(mask, NULL, 16) : UINT64_MAX;
}

static bool has_thread_in_sigwait(pid_t pid)
{
    char pattern[PATH_SIZE];
    snprintf(pattern, sizeof pattern, "/proc/%d/task/*/wchan", pid);
    glob_t files;
    if (glob(pattern, GLOB_NOSORT, NULL, &files) != 0)
        return false;
    bool found = false;
    for (size_t i = 0; i < files.gl_pathc && !found; i++)
        found = text_after(files.gl_pathv[i], "sigtimedwait") != NULL;
    globfree(&files);
    return found;
}

/* Blocking all signals shows no interest in one: shells and libc do it for a moment, to fork. */
bool status_expects_signal(pid_t pid, int signal)
{
    const uint64_t bit = UINT64_C(1) << (signal - 1), blocked = mask_of(pid, "SigBlk:");
    return (mask_of(pid, "SigCgt:") & bit) ||
           ((blocked & bit) && __builtin_popcountll(blocked) < NEARLY_ALL_SIGNALS) ||
           has_thread_in_sigwait(pid);
}

/* ---- Pipes ---- */

static ino_t pipe_at(const char *path)
{
    struct stat file;
    return stat(path, &file) == 0 && S_ISFIFO(file.st_mode) ? file.st_ino : 0;
}

ino_t status_input_pipe(pid_t pid)
{
    char path[PATH_SIZE];
    snprintf(path, sizeof path, "/proc/%d/fd/0", pid);
    return pipe_at(path);
}

/* The permissions of a descriptor's link show how it was opened. A `pipe` of 0 stands for any. */
static bool has_pipe(pid_t pid, const char *descriptors, mode_t permission, ino_t pipe)
{
    char pattern[PATH_SIZE];
    snprintf(pattern, sizeof pattern, "/proc/%d/fd/%s", pid, descriptors);
    glob_t links;
    if (glob(pattern, GLOB_NOSORT, NULL, &links) != 0)
        return false;
    bool found = false;
    struct stat link;
    for (size_t i = 0; i < links.gl_pathc && !found; i++) {
        const ino_t open = pipe_at(links.gl_pathv[i]);
        found = open != 0 && (open == pipe || pipe == 0) && lstat(links.gl_pathv[i], &link) == 0 &&
                (link.st_mode & permission);
    }
    globfree(&links);
    return found;
}

bool status_writes_to(pid_t pid, ino_t pipe)
{
    return has_pipe(pid, "*", S_IWUSR, pipe);
}

bool status_may_become_filter(pid_t pid)
{
    return state_of(pid) == 'R' && has_pipe(pid, "[1-9]*", S_IRUSR, 0);
}
