#include "mpiexec/processes/tree.h"

#include <glob.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "mpiexec/job/boards.h"
#include "mpiexec/processes/status.h"
#include "mpiexec/streams/input.h"

enum { PATH_SIZE = 64 };

static process_list inherited; /* children from the start, as tee in `mpiexec > >(tee)` */

static void add(process_list *list, process added)
{
    list->items = grow(list->items, list->count, sizeof *list->items);
    list->items[list->count++] = added;
}

static process_list children_of(pid_t parent)
{
    process_list children = {0};
    char pattern[PATH_SIZE], word[16];
    snprintf(pattern, sizeof pattern, "/proc/%d/task/*/children", parent);
    glob_t files;
    if (glob(pattern, GLOB_NOSORT, NULL, &files) != 0)
        return children;
    for (size_t i = 0; i < files.gl_pathc; i++) {
        FILE *list = fopen(files.gl_pathv[i], "re");
        while (list && fscanf(list, "%15s", word) == 1)
            add(&children, (process){.pid = (pid_t)strtol(word, NULL, 10)});
        if (list)
            fclose(list);
    }
    globfree(&files);
    return children;
}

void tree_setup(void)
{
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    if (waitid(P_ALL, 0, &(siginfo_t){0}, WEXITED | WNOHANG | WNOWAIT) == 0)
        inherited = children_of(getpid());
}

static bool is_inherited(pid_t pid)
{
    for (size_t i = 0; i < inherited.count; i++)
        if (inherited.items[i].pid == pid)
            return true;
    return false;
}

/* ---- Listing ---- */

/* Adds `head` and its descendants. Those of a filter are filters too, except for an MPI program. */
static void add_family(process_list *list, process head, ino_t parents_input)
{
    const ino_t input = status_input_pipe(head.pid);
    if (head.rank && (head.pid == head.rank->pid || head.pid == board_member(head.rank)))
        head.is_filter = false;
    else if (input != 0 && input != parents_input && !input_is_copy(input))
        head.is_filter = true;
    add(list, head);
    process_list children = children_of(head.pid);
    for (size_t i = 0; i < children.count; i++)
        add_family(list, (process){children.items[i].pid, head.rank, head.is_filter}, input);
    free(children.items);
}

static void add_orphans(process_list *list)
{
    const ino_t input = status_input_pipe(getpid());
    process_list children = children_of(getpid());
    for (const process *each = children.items; each < children.items + children.count; each++)
        if (!is_inherited(each->pid) && !jobs_find_rank(each->pid))
            add_family(list, (process){each->pid, NULL, status_may_become_filter(each->pid)},
                       input);
    free(children.items);
}

/* Without a /proc of our own there are only the ranks themselves. */
process_list tree_list(void)
{
    process_list list = {0};
    const bool sees_all = status_is_available();
    for (const job *each = jobs; each; each = each->next)
        for (const rank *member = each->ranks; member < each->ranks + each->size; member++)
            if (member->pid > 0 && sees_all)
                add_family(&list, (process){member->pid, member, false}, 0);
            else if (member->pid > 0)
                add(&list, (process){member->pid, member, false});
    if (sees_all)
        add_orphans(&list);
    return list;
}

static bool has_writer(const process_list *all, ino_t pipe)
{
    for (size_t i = 0; i < all->count; i++)
        if (status_writes_to(all->items[i].pid, pipe))
            return true;
    return false;
}

/* A filter that is not our child has a parent that still runs, and is part of that one's work. */
bool tree_has_finishing_filter(void)
{
    process_list all = tree_list();
    bool found = false;
    for (const process *each = all.items; each < all.items + all.count && !found; each++)
        found = each->is_filter && status_parent(each->pid) == getpid() &&
                !has_writer(&all, status_input_pipe(each->pid));
    free(all.items);
    return found;
}

pid_t tree_top_of(pid_t pid)
{
    if (!status_is_available())
        return 0;
    for (pid_t parent; pid > 0; pid = parent)
        if ((parent = status_parent(pid)) == getpid())
            return pid;
    return 0;
}

/* As the subreaper we adopt the children of each process that we kill, so go on until none is
 * left. waitpid tells that a number is our child's. */
void tree_kill(void)
{
    for (bool killed = true; killed;) {
        killed = false;
        process_list children = children_of(getpid());
        for (size_t i = 0; i < children.count; i++) {
            const pid_t pid = children.items[i].pid;
            pid_t reaped = is_inherited(pid) ? -1 : waitpid(pid, NULL, WNOHANG);
            if (reaped == 0 && kill(pid, SIGKILL) == 0)
                reaped = waitpid(pid, NULL, 0);
            killed |= reaped == pid;
        }
        free(children.items);
    }
}
