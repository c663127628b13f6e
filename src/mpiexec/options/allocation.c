#include "mpiexec/options/allocation.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "mpiexec/options/options.h"
#include "mpiexec/options/this_host.h"
#include "util/text.h"

/* NULL if it is empty, too. */
static const char *variable(const char *name)
{
    const char *value = getenv(name);
    return value && value[0] ? value : NULL;
}

/* ---- Slurm ---- */

/* The sum of a list such as "4(x2),1". */
static int count_tasks(const char *list)
{
    long long sum = 0;
    for (const char *item = list; item && sum <= MAX_RANKS; item = strchr(item, ',')) {
        char *end;
        const long tasks = strtol(item + (*item == ','), &end, 10);
        const long nodes = text_starts_with(end, "(x") ? strtol(end + 2, &end, 10) : 1;
        if (tasks < 1 || tasks > MAX_RANKS || nodes < 1 || nodes > MAX_RANKS)
            reject((origin){"SLURM_TASKS_PER_NODE", 0}, "'%.80s' is not a list of counts", list);
        sum += (long long)tasks * nodes;
        item = end;
    }
    return sum > MAX_RANKS ? MAX_RANKS + 1 : (int)sum;
}

/* slurmd names its node to whatever it starts. That name need not be the host's. */
static bool has_this_node(int nodes)
{
    const char *own = variable("SLURMD_NODENAME"), *list = variable("SLURM_JOB_NODELIST");
    if (nodes > 1)
        return own != NULL;
    return !list || (own && strcmp(own, list) == 0) || host_is_local(list);
}

/* A task of an srun step is already one of many, and runs its own job where it is. Slurm gives
 * batch and interactive shells step numbers that are too large for an int. */
slurm_allocation allocation_of_slurm(void)
{
    slurm_allocation given = {0};
    if (options.ignores_allocation)
        return given;
    int step;
    if (!text_parse_int(getenv("SLURM_NTASKS"), 1, MAX_RANKS, &given.tasks))
        given.tasks = count_tasks(variable("SLURM_TASKS_PER_NODE"));
    if (!text_parse_int(getenv("SLURM_STEP_ID"), 0, INT_MAX, &step) &&
        text_parse_int(getenv("SLURM_JOB_NUM_NODES"), 1, MAX_RANKS, &given.nodes))
        given.has_this_node = has_this_node(given.nodes);
    return given;
}

/* ---- PBS and LSF ---- */

/* The file has a line for each slot. */
static void add_file(host_list *hosts, const char *name)
{
    const char *path = variable(name);
    if (access(path, R_OK) != 0)
        reject((origin){name, 0}, "cannot read %s: %s; --launcher local runs the job here", path,
               strerror(errno));
    hosts_add_file(hosts, path);
}

/* The variable is "a 4 b 2" if it has counts, and otherwise has a name for each slot. */
static void add_words(host_list *hosts, const char *name, bool has_counts)
{
    const origin where = {name, 0};
    char *copy = text_of("%s", variable(name)), *rest;
    for (char *word = strtok_r(copy, BLANKS, &rest); word; word = strtok_r(NULL, BLANKS, &rest)) {
        int slots = 1;
        host_check_name(word, where);
        if (has_counts && !text_parse_int(strtok_r(NULL, BLANKS, &rest), 1, MAX_RANKS, &slots))
            reject(where, "%s is not followed by its number of slots", word);
        hosts_add(hosts, word, slots);
    }
    free(copy);
}

void allocation_add_hosts(host_list *hosts)
{
    if (getenv("PMI_RANK") || getenv("PMIX_RANK"))
        return; /* a rank runs its own job where it is */
    if (variable("PBS_NODEFILE"))
        add_file(hosts, "PBS_NODEFILE");
    else if (variable("LSB_MCPU_HOSTS"))
        add_words(hosts, "LSB_MCPU_HOSTS", true);
    else if (variable("LSB_DJOB_HOSTFILE"))
        add_file(hosts, "LSB_DJOB_HOSTFILE");
    else if (variable("LSB_HOSTS"))
        add_words(hosts, "LSB_HOSTS", false);
    for (size_t i = 0; i < hosts->count; i++)
        if (hosts->items[i].slots == 0)
            hosts->items[i].slots = 1;
    hosts_merge(hosts);
}
