#include "mpiexec/options/policy.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "mpiexec/options/cpu_list.h"
#include "mpiexec/options/hosts.h"
#include "util/text.h"

/* The first name of a level is the one that other launchers are given. */
static const char *const level_names[][6] = {
    [LEVEL_HWTHREAD] = {"hwthread", "hwt"},
    [LEVEL_CORE] = {"core", "slot"},
    [LEVEL_L1] = {"l1cache", "l1", "l1dcache", "l1icache", "l1ucache"},
    [LEVEL_L2] = {"l2cache", "l2", "l2dcache", "l2icache", "l2ucache"},
    [LEVEL_L3] = {"l3cache", "l3", "l3dcache", "l3icache", "l3ucache"},
    [LEVEL_NUMA] = {"numa"},
    [LEVEL_PACKAGE] = {"socket", "package"},
    [LEVEL_NODE] = {"none", "node", "board", "machine"},
};

const char *level_name(level named)
{
    return level_names[named][0];
}

static bool is(const char *word, const char *name)
{
    return strcasecmp(word, name) == 0;
}

/* What follows the prefix, or NULL if the word does not start with it. */
static const char *after(const char *word, const char *prefix)
{
    return strncasecmp(word, prefix, strlen(prefix)) == 0 ? word + strlen(prefix) : NULL;
}

static level parse_level(const char *name, const char *option, origin where)
{
    static const char *const devices[] = {"gpu", "pci", "ib", "en", "eth", "hfi", "dist"};
    for (level each = LEVEL_HWTHREAD; each <= LEVEL_NODE; each++)
        for (const char *const *known = level_names[each]; *known; known++)
            if (is(name, *known))
                return each;
    for (size_t i = 0; i < COUNT_OF(devices); i++)
        if (after(name, devices[i]))
            reject(where,
                   "%s %s is not supported; --gpus-per-proc, or --block with gpu:N or network:N, "
                   "puts ranks near their devices",
                   option, name);
    if (after(name, "seq"))
        reject(where, "%s %s is not supported; give -f a file with a host for each rank", option,
               name);
    reject(
        where,
        "%s takes hwthread, core, l1cache, l2cache, l3cache, numa, package, node or none, not '%s'",
        option, name);
}

/* ---- What follows a colon ---- */

static bool take_flag(placement_policy *policy, const char *word)
{
    if (is(word, "oversubscribe") || is(word, "overload") || is(word, "overload-allowed"))
        policy->forbids_oversubscribing = false;
    else if (is(word, "nooversubscribe") || is(word, "no-overload"))
        policy->forbids_oversubscribing = true;
    else if (is(word, "hwtcpus") || is(word, "corecpus"))
        policy->counts_threads = is(word, "hwtcpus");
    else if (is(word, "ordered") && policy->listed != LISTING_RANK_FILE)
        policy->listed = LISTING_ORDERED, policy->said.listed_by_binding = LISTING_NONE;
    else /* Open MPI's ways to ask for chatter, or for what we always do */
        return is(word, "report") || is(word, "if-supported") || is(word, "span") ||
               is(word, "inherit");
    return true;
}

/* Returns Hydra's count, as in core:2, or 0. */
static int parse_modifiers(placement_policy *policy, char *rest, level named, const char *option,
                           origin where)
{
    int count = 0;
    for (const char *word, *value; (word = strsep(&rest, ":,"));) {
        if ((value = after(word, "file=")) && value[0] && policy->listed == LISTING_RANK_FILE)
            text_replace(&policy->rank_file, value);
        else if (is(word, "nolocal"))
            reject(where, "%s does not take ':%s'; leave this node out of -hosts", option, word);
        else if (!text_parse_int(after(word, "pe="), 1, MAX_RANKS, &policy->said.pe) &&
                 !text_parse_int(word, 1, named > LEVEL_CORE ? 1 : MAX_RANKS, &count) &&
                 !take_flag(policy, word))
            reject(where, "%s does not take ':%s' here; -map-by :PE=N gives each rank N cores",
                   option, word);
    }
    return named > LEVEL_CORE ? 0 : count;
}

/* ---- The options ---- */

static void set_user_cpus(placement_policy *policy, const char *lists, origin where)
{
    if (strpbrk(lists, ":;*"))
        reject(where, "-bind-to user needs a list of CPUs such as 0+2,1+3, not '%.80s'", lists);
    cpu_list_check(lists, "-bind-to user", where);
    text_replace(&policy->user_cpus, lists);
    policy->listed = LISTING_USER;
}

void policy_parse_binding(placement_policy *policy, const char *text, origin where)
{
    char *copy = text_of("%s", text), *rest = copy;
    const char *name = strsep(&rest, ":");
    policy->bind_to = LEVEL_DEFAULT;
    if (policy->listed == policy->said.listed_by_binding)
        policy->listed = LISTING_NONE;
    const listing before = policy->listed;
    if (is(name, "user"))
        set_user_cpus(policy, rest ? strsep(&rest, "") : "", where);
    else if (is(name, "rr"))
        policy->listed = LISTING_RR;
    else if (is(name, "cpu-list") || is(name, "cpulist"))
        policy->listed = LISTING_WHOLE_SET;
    else
        policy->bind_to = parse_level(name, "-bind-to", where);
    policy->bind_count = parse_modifiers(policy, rest, policy->bind_to, "-bind-to", where);
    policy->said.listed_by_binding = policy->listed != before ? policy->listed : LISTING_NONE;
    free(copy);
}

static void parse_mapped_level(placement_policy *policy, const char *name, char **rest,
                               origin where)
{
    policy->per_turn = policy->said.pe = policy->said.stride = 0;
    if (is(name, "ppr")) {
        if (!text_parse_int(strsep(rest, ":"), 1, MAX_RANKS, &policy->per_turn) || !*rest)
            reject(where, "-map-by ppr needs a count and a level, as in ppr:2:package");
        name = strsep(rest, ":,");
    }
    policy->map_by = parse_level(name, "-map-by", where);
    policy->said.by_slot = is(name, "slot") && policy->per_turn == 0;
}

void policy_parse_mapping(placement_policy *policy, const char *text, origin where)
{
    char *copy = text_of("%s", text), *rest = copy;
    const char *name = strsep(&rest, ":"), *list = after(name, "pe-list=");
    if (list)
        policy_parse_cpu_set(policy, list, where);
    else if (is(name, "rankfile"))
        policy->listed = LISTING_RANK_FILE;
    else if (name[0] || !rest) /* ":PE=2" alone keeps the level */
        parse_mapped_level(policy, name, &rest, where);
    int stride = parse_modifiers(policy, rest, policy->map_by, "-map-by", where);
    if (stride > 0)
        policy->said.stride = stride;
    free(copy);
}

void policy_parse_ranking(placement_policy *policy, const char *text, origin where)
{
    policy->said.by_span = is(text, "span");
    policy->said.rank_by = is(text, "slot") || is(text, "span") ? LEVEL_DEFAULT
                           : is(text, "fill")                   ? LEVEL_CORE
                                              : parse_level(text, "--rank-by", where);
}

void policy_parse_cpu_set(placement_policy *policy, const char *text, origin where)
{
    cpu_list_check(text, "--cpu-set", where);
    text_replace(&policy->cpu_set, text);
}

/* ---- All of them together ---- */

/* Ranks are numbered as they are dealt, or else along the machine. */
static void settle_ranking(placement_policy *policy)
{
    const level rank_by = policy->said.by_span ? policy->map_by : policy->said.rank_by;
    policy->fills = rank_by != LEVEL_DEFAULT && rank_by <= LEVEL_CORE;
    if (rank_by > LEVEL_CORE && (rank_by != policy->map_by || policy->per_turn > 1))
        die(EXIT_USAGE,
            "this --rank-by is not supported with this -map-by; ranks are numbered as they are "
            "dealt, so use -map-by %s and -n",
            rank_by == LEVEL_NODE ? "node" : level_name(rank_by));
}

/* To Hydra, -bind-to core:N is a width, and -map-by core:N the distance from rank to rank. */
static void settle_width(placement_policy *policy)
{
    const int pe = policy->said.pe > 0 ? policy->said.pe : policy->said.cpus_per_proc;
    const bool leaves_gaps = policy->said.stride > 0 && policy->bind_to == policy->map_by &&
                             policy->said.stride > policy->bind_count;
    policy->width = pe > 0 ? pe : (int)size_max(policy->said.stride, policy->bind_count);
    policy->bind_count = pe == 0 && leaves_gaps ? (int)size_max(policy->bind_count, 1) : 0;
}

void policy_settle(placement_policy *policy)
{
    if (policy->said.by_slot && policy->bind_to == LEVEL_DEFAULT)
        policy->map_by = LEVEL_DEFAULT;
    if (policy->said.binds_to_map && policy->bind_to == LEVEL_DEFAULT)
        policy->bind_to = policy->map_by;
    settle_ranking(policy);
    settle_width(policy);
    if (policy->listed == LISTING_RANK_FILE && !policy->rank_file)
        die(EXIT_USAGE, "-map-by rankfile needs :FILE=NAME");
    if ((policy->listed == LISTING_WHOLE_SET || policy->listed == LISTING_ORDERED) &&
        !policy->cpu_set)
        die(EXIT_USAGE, "-bind-to cpu-list and :ORDERED need a list from --cpu-list");
    if (policy->listed != LISTING_NONE && policy->width > 0)
        die(EXIT_USAGE, "a list of each rank's CPUs cannot go with a number of cores for each");
}
