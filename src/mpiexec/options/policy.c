#include "mpiexec/options/policy.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "mpiexec/options/hosts.h"
#include "util/text.h"

/* The first name of a level is the one that other launchers are given. */
static const struct {
    const char *name;
    level named;
} levels[] = {
    {"hwthread", LEVEL_HWTHREAD}, {"core", LEVEL_CORE},       {"l1cache", LEVEL_L1},
    {"l2cache", LEVEL_L2},        {"l3cache", LEVEL_L3},      {"numa", LEVEL_NUMA},
    {"socket", LEVEL_PACKAGE},    {"none", LEVEL_NODE},       {"hwt", LEVEL_HWTHREAD},
    {"slot", LEVEL_CORE},         {"package", LEVEL_PACKAGE}, {"node", LEVEL_NODE},
    {"board", LEVEL_NODE},
};

const char *level_name(level named)
{
    for (size_t i = 0; i < COUNT_OF(levels); i++)
        if (levels[i].named == named)
            return levels[i].name;
    return NULL;
}

static level parse_level(const char *name, const char *option, origin where)
{
    for (size_t i = 0; name && i < COUNT_OF(levels); i++)
        if (strcasecmp(name, levels[i].name) == 0)
            return levels[i].named;
    reject(
        where,
        "%s takes hwthread, core, l1cache, l2cache, l3cache, numa, package, node or none, not '%s'",
        option, name ? name : "");
}

/* Open MPI's ways to ask for what we always do. */
static bool is_no_op(const char *modifier)
{
    static const char *const names[] = {"oversubscribe", "overload-allowed", "if-supported",
                                        "span"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (strcasecmp(modifier, names[i]) == 0)
            return true;
    return false;
}

/* The width is "PE=N" to Open MPI, and "N" to Hydra. */
static void parse_modifiers(placement_policy *policy, char *rest, const char *option, origin where)
{
    for (const char *modifier; (modifier = strsep(&rest, ":,"));) {
        const char *number = strncasecmp(modifier, "pe=", 3) == 0 ? modifier + 3 : modifier;
        if (!is_no_op(modifier) && !text_parse_int(number, 1, MAX_RANKS, &policy->width))
            reject(where, "%s does not take ':%s'; :PE=N gives each rank N cores", option,
                   modifier);
    }
}

void policy_parse_binding(placement_policy *policy, const char *text, origin where)
{
    char *copy = text_of("%s", text), *rest = copy;
    policy->bind_to = parse_level(strsep(&rest, ":"), "-bind-to", where);
    parse_modifiers(policy, rest, "-bind-to", where);
    free(copy);
}

void policy_parse_mapping(placement_policy *policy, const char *text, origin where)
{
    char *copy = text_of("%s", text), *rest = copy;
    const char *name = strsep(&rest, ":");
    if (strcasecmp(name, "ppr") == 0) {
        if (!text_parse_int(strsep(&rest, ":"), 1, MAX_RANKS, &policy->per_turn))
            reject(where, "-map-by ppr needs a count, as in ppr:2:package");
        name = strsep(&rest, ":");
    }
    if (!name || name[0] || !rest) /* ":PE=2" alone keeps the default */
        policy->map_by = parse_level(name, "-map-by", where);
    parse_modifiers(policy, rest, "-map-by", where);
    free(copy);
}
