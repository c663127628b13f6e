#include "mpiexec/resources/blocks.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "mpiexec/options/options.h"
#include "mpiexec/resources/visibility.h"
#include "wire/block_syntax.h"

enum { MAX_BLOCKS = 4096 };

static const uint64_t unit_types[RESOURCE_KINDS] = {
    [RESOURCE_GPU] = PMI_UNIT_GPU,     [RESOURCE_NETWORK] = PMI_UNIT_NETWORK,
    [RESOURCE_PACKAGE] = PMI_UNIT_CPU, [RESOURCE_CORE] = PMI_UNIT_CORE,
    [RESOURCE_HWT] = PMI_UNIT_HWT,     [RESOURCE_MEMORY] = PMI_UNIT_MEMORY,
};

static block *blocks;
static int block_count;

/* ---- Amounts ---- */

typedef struct phrase {
    char text[48];
} phrase;

/* As the user would write it: "core:4" or "memory:512M". */
static phrase spell(resource kind, size_t count)
{
    static const char *const suffixes[] = {"", "K", "M", "G", "T"};
    size_t scale = 0;
    for (; kind == RESOURCE_MEMORY && count > 0 && scale + 1 < COUNT_OF(suffixes); scale++) {
        if (count % 1024 != 0 && count < (size_t)100 * 1024)
            break;
        count /= 1024;
    }
    phrase spelled;
    snprintf(spelled.text, sizeof spelled.text, "%s:%zu%s", block_type_name(unit_types[kind]),
             count, suffixes[scale]);
    return spelled;
}

static int add_units(amounts *sum, const pmi_unit *units, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        resource kind = 0;
        while (kind < RESOURCE_KINDS && unit_types[kind] != units[i].type)
            kind++;
        if (kind == RESOURCE_KINDS)
            return refuse(PMI_ERR_BAD_PARAM,
                          "unknown type 0x%" PRIx64
                          "; the types are core, hwt, cpu, memory, gpu and network",
                          units[i].type);
        size_t room = SIZE_MAX - sum->of[kind];
        sum->of[kind] += units[i].count < room ? units[i].count : room;
    }
    return PMI_OK;
}

/* Says which kind there is too little of outside `taken`. `place` goes before the amount. */
static int refuse_shortage(int status, const char *name, const amounts *wanted, const share *taken,
                           const char *place)
{
    for (resource kind = 0; kind < RESOURCE_KINDS; kind++) {
        size_t available = wanted->of[kind] > 0 ? share_available(kind, taken) : 0;
        if (wanted->of[kind] > available)
            return refuse(status, "block '%s' needs %s, but %s %s", name,
                          spell(kind, wanted->of[kind]).text, place, spell(kind, available).text);
    }
    return refuse(status, "block '%s' needs its cpu, core and hwt units apart, but %s only %s",
                  name, place, spell(RESOURCE_HWT, share_available(RESOURCE_HWT, taken)).text);
}

static bool has_devices(const amounts *wanted)
{
    return wanted->of[RESOURCE_GPU] > 0 || wanted->of[RESOURCE_NETWORK] > 0;
}

/* Whether a kind that is wanted would be there, but for lists such as CUDA_VISIBLE_DEVICES. */
static bool hides_wanted(hwloc_const_bitmap_t hidden, const amounts *wanted)
{
    for (int i = -1; (i = hwloc_bitmap_next(hidden, i)) >= 0;) {
        const device *each = &devices_all()->items[i];
        const resource kind = each->family == FAMILY_NETWORK ? RESOURCE_NETWORK : RESOURCE_GPU;
        if (!each->is_integrated && wanted->of[kind] > 0)
            return true;
    }
    return false;
}

static void mention_hidden(hwloc_const_bitmap_t hidden, const amounts *wanted)
{
    if (!hides_wanted(hidden, wanted))
        return;
    char *names = devices_names(hidden), *cause = text_of("%s", refusal());
    refuse(PMI_ERR_OUT_OF_RESOURCE,
           "%s; lists such as CUDA_VISIBLE_DEVICES and UCX_NET_DEVICES hide %s", cause, names);
    free(names);
    free(cause);
}

static int check_machine_has(const char *name, const amounts *wanted)
{
    share trial = share_new(), hidden = share_new();
    if (has_devices(wanted))
        visibility_add_hidden(NULL, hidden.devices);
    int status = PMI_OK;
    if (!share_grow(&trial, wanted, &hidden)) {
        status = refuse_shortage(PMI_ERR_OUT_OF_RESOURCE, name, wanted, &hidden, "the machine has");
        mention_hidden(hidden.devices, wanted);
    }
    share_free(&trial);
    share_free(&hidden);
    return status;
}

/* ---- The table ---- */

/* The link that points to the block, or the NULL one at the end. */
static block **link_to(const char *name)
{
    block **link = &blocks;
    while (*link && strcmp((*link)->name, name) != 0)
        link = &(*link)->next;
    return link;
}

block *blocks_find(const char *name)
{
    block *found = *link_to(name);
    if (!found)
        refuse(PMI_ERR_NOT_FOUND, "no block is named '%.80s'", name);
    return found;
}

static int define(const char *name, const pmi_unit *units, size_t count)
{
    char why[BLOCK_WHY_SIZE];
    if (!block_check_name(name, why))
        return refuse(PMI_ERR_BAD_PARAM, "%s", why);
    if (*link_to(name))
        return refuse(PMI_ERR_EXISTS, "block '%s' is already defined", name);
    if (block_count == MAX_BLOCKS)
        return refuse(PMI_ERR_OUT_OF_RESOURCE, "a session has at most %d blocks", MAX_BLOCKS);
    amounts wanted = {0};
    TRY(add_units(&wanted, units, count));
    TRY(check_machine_has(name, &wanted));

    block *added = allocate(1, sizeof *added);
    snprintf(added->name, sizeof added->name, "%s", name);
    added->defined = wanted;
    *link_to(name) = added;
    block_count++;
    return PMI_OK;
}

static int extend(block *named, const pmi_unit *units, size_t count)
{
    amounts wanted = named->defined;
    TRY(add_units(&wanted, units, count));
    TRY(check_machine_has(named->name, &wanted));
    named->defined = wanted;
    return PMI_OK;
}

static int shrink(block *named, const pmi_unit *units, size_t count)
{
    amounts removed = {0}, left = named->defined;
    TRY(add_units(&removed, units, count));
    for (resource kind = 0; kind < RESOURCE_KINDS; kind++) {
        if (removed.of[kind] > left.of[kind])
            return refuse(PMI_ERR_BAD_PARAM, "cannot remove %s from block '%s', which has %s",
                          spell(kind, removed.of[kind]).text, named->name,
                          spell(kind, left.of[kind]).text);
        left.of[kind] -= removed.of[kind];
        if (named->lease && left.of[kind] < named->lease->held.has.of[kind])
            return refuse(PMI_ERR_RESOURCE_BUSY,
                          "cannot remove %s from block '%s', whose running ranks hold %s",
                          spell(kind, removed.of[kind]).text, named->name,
                          spell(kind, named->lease->held.has.of[kind]).text);
    }
    named->defined = left;
    return PMI_OK;
}

static int forget(block *named)
{
    if (named->lease)
        return refuse(PMI_ERR_RESOURCE_BUSY, "cannot delete block '%s', which running ranks hold",
                      named->name);
    *link_to(named->name) = named->next;
    block_count--;
    free(named);
    return PMI_OK;
}

int blocks_apply(int directive, const char *name, const pmi_unit *units, size_t count)
{
    if (directive < PMI_BLOCK_DEFINE || directive > PMI_BLOCK_DELETE)
        return refuse(PMI_ERR_NOT_SUPPORTED, "directive %d is not supported by mpiexec", directive);
    if (directive == PMI_BLOCK_DEFINE)
        return define(name, units, count);
    block *named = blocks_find(name);
    if (!named)
        return PMI_ERR_NOT_FOUND;
    if (directive == PMI_BLOCK_DELETE)
        return forget(named);
    return directive == PMI_BLOCK_EXTEND ? extend(named, units, count)
                                         : shrink(named, units, count);
}

size_t block_units(const block *named, pmi_unit units[PMI_MAX_UNITS])
{
    size_t count = 0;
    for (resource kind = 0; kind < RESOURCE_KINDS; kind++)
        if (named->defined.of[kind] > 0)
            units[count++] = (pmi_unit){unit_types[kind], named->defined.of[kind]};
    return count;
}

bool block_has_devices(const block *named)
{
    return has_devices(&named->defined);
}

/* ---- Blocks in use ---- */

static share held_by_others(const block *own)
{
    share taken = share_new();
    for (const block *each = blocks; each; each = each->next)
        if (each != own && each->lease)
            share_merge(&taken, &each->lease->held);
    return taken;
}

bool blocks_in_use(void)
{
    for (const block *each = blocks; each; each = each->next)
        if (each->lease)
            return true;
    return false;
}

hwloc_cpuset_t blocks_cpus(void)
{
    hwloc_cpuset_t cpus = bitmap_new();
    for (const block *each = blocks; each; each = each->next)
        if (each->lease)
            hwloc_bitmap_or(cpus, cpus, each->lease->held.cpus);
    return cpus;
}

hwloc_bitmap_t blocks_devices(void)
{
    share held = held_by_others(NULL);
    hwloc_bitmap_t devices = bitmap_copy(held.devices);
    share_free(&held);
    return devices;
}

/* Refuses, and returns NULL, if too little is free. */
static lease *add_lease(block *named, hwloc_const_cpuset_t busy, hwloc_const_bitmap_t hidden)
{
    share held = share_new(), taken = held_by_others(named), unwelcome = held_by_others(named);
    if (named->lease)
        share_merge(&held, &named->lease->held);
    hwloc_bitmap_or(taken.devices, taken.devices, hidden);
    hwloc_bitmap_copy(unwelcome.devices, taken.devices);
    hwloc_bitmap_or(unwelcome.cpus, unwelcome.cpus, busy);
    lease *added = NULL;
    if (share_grow(&held, &named->defined, &unwelcome) ||
        share_grow(&held, &named->defined, &taken)) {
        added = allocate(1, sizeof *added);
        *added = (lease){.block = named, .earlier = named->lease, .held = held};
        named->lease = added;
    } else {
        refuse_shortage(PMI_ERR_OUT_OF_RESOURCE, named->name, &named->defined, &taken,
                        "the other blocks in use leave");
        mention_hidden(hidden, &named->defined);
        share_free(&held);
    }
    share_free(&taken);
    share_free(&unwelcome);
    return added;
}

int lease_acquire_without(block *named, hwloc_const_cpuset_t busy, hwloc_const_bitmap_t hidden,
                          lease **acquired)
{
    lease *latest = named->lease;
    if (!latest || memcmp(&latest->held.has, &named->defined, sizeof(amounts)) != 0)
        latest = add_lease(named, busy, hidden);
    if (!latest)
        return PMI_ERR_OUT_OF_RESOURCE;
    if (hwloc_bitmap_intersects(latest->held.devices, hidden) && latest->users > 0)
        return refuse(PMI_ERR_OUT_OF_RESOURCE,
                      "block '%s' is in use with devices that the program's lists, such as "
                      "CUDA_VISIBLE_DEVICES, hide",
                      named->name);
    *acquired = lease_retain(latest);
    return PMI_OK;
}

int lease_acquire(block *named, hwloc_const_cpuset_t busy, lease **acquired)
{
    hwloc_bitmap_t hidden = bitmap_new();
    if (block_has_devices(named))
        visibility_add_hidden(&(program){.variables = options.variables}, hidden);
    const int status = lease_acquire_without(named, busy, hidden, acquired);
    hwloc_bitmap_free(hidden);
    return status;
}

lease *lease_retain(lease *shared)
{
    shared->users++;
    return shared;
}

void lease_release(lease *released)
{
    block *named = released->block;
    released->users--;
    while (named->lease && named->lease->users == 0) {
        lease *ended = named->lease;
        named->lease = ended->earlier;
        share_free(&ended->held);
        free(ended);
    }
}
