/* The rules, from the manuals of CUDA, ROCm, Level Zero and UCX:
 *
 * - A list of GPUs has numbers or the starts of UUIDs, and ends at the first that names no GPU.
 * - CUDA numbers the fastest GPU first, unless CUDA_DEVICE_ORDER says otherwise. So we name a GPU
 *   as the user's list does, and ask for the order of the bus only if there is no list.
 * - HIP has a second list, which counts within ROCR_VISIBLE_DEVICES, and may be CUDA's.
 * - An empty list hides the GPUs of NVIDIA and AMD. Level Zero and UCX take it to mean all.
 * - UCX's list has patterns, and a first '^' turns it round. */
#include "mpiexec/resources/visibility.h"

#include <fnmatch.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "util/text.h"

static const char *const list_names[] = {
    [FAMILY_NVIDIA] = "CUDA_VISIBLE_DEVICES",
    [FAMILY_AMD] = "ROCR_VISIBLE_DEVICES",
    [FAMILY_INTEL] = "ZE_AFFINITY_MASK",
    [FAMILY_NETWORK] = "UCX_NET_DEVICES",
};
/* The first that is set counts. */
static const char *const hip_list_names[] = {"HIP_VISIBLE_DEVICES", "CUDA_VISIBLE_DEVICES",
                                             "GPU_DEVICE_ORDINAL"};

static const device *device_at(size_t index)
{
    return &devices_all()->items[index];
}

static bool machine_has(device_family family)
{
    for (size_t i = 0; i < devices_all()->count; i++)
        if (device_at(i)->family == family)
            return true;
    return false;
}

/* ---- Reading lists ---- */

static const char *value_for(const program *app, const char *name)
{
    const char *given = app ? program_variable(app, name) : NULL;
    return given ? given : getenv(name);
}

/* NULL if all are visible. */
static const char *list_for(const program *app, device_family family)
{
    const char *list = value_for(app, list_names[family]);
    return list && (list[0] || family <= FAMILY_AMD) ? list : NULL;
}

static const char *hip_list(const program *app, size_t which)
{
    const bool is_nvidias =
        strcmp(hip_list_names[which], list_names[FAMILY_NVIDIA]) == 0 && machine_has(FAMILY_NVIDIA);
    return is_nvidias ? NULL : value_for(app, hip_list_names[which]);
}

/* The items without blanks around them; none for a NULL list. */
static strings items_of(const char *list)
{
    strings items = {0};
    if (list)
        strings_split(&items, list, ",");
    for (size_t i = 0; i < items.count; i++)
        text_replace(&items.items[i], text_trim(items.items[i]));
    return items;
}

static bool is_uuid(const char *item)
{
    return (text_starts_with(item, "GPU-") || text_starts_with(item, "MIG-")) && item[4];
}

/* Level Zero's 0.1 is a part of GPU 0. */
static int number_in(const char *item, device_family family)
{
    int number = INT_MAX;
    char *whole = text_of("%.*s", (int)strcspn(item, family == FAMILY_INTEL ? "." : ""), item);
    text_parse_int(whole, 0, INT_MAX, &number);
    free(whole);
    return number;
}

static bool has_uuid(const device *gpu, const char *start)
{
    for (size_t i = 0; is_uuid(start) && i < gpu->ids.count; i++)
        if (strncasecmp(gpu->ids.items[i], start, strlen(start)) == 0)
            return true;
    return false;
}

/* The index of the GPU that an item names, or -1. */
static int find_gpu(device_family family, const char *item)
{
    for (size_t i = 0; i < devices_all()->count; i++)
        if (device_at(i)->family == family &&
            (device_at(i)->number == number_in(item, family) || has_uuid(device_at(i), item)))
            return (int)i;
    return -1;
}

static void learn_from(const program *app)
{
    for (device_family family = FAMILY_NVIDIA; family <= FAMILY_AMD; family++) {
        strings items = items_of(list_for(app, family));
        for (size_t i = 0; i < items.count; i++)
            if (is_uuid(items.items[i]) && find_gpu(family, items.items[i]) < 0)
                devices_assume_uuid(family, items.items[i]);
        strings_free(&items);
    }
}

void visibility_learn(const program *app)
{
    learn_from(NULL);
    learn_from(app);
}

/* ---- What one set of variables shows ---- */

/* For each device, the word by which its list names it, or NULL; and its place in that list. */
typedef struct sight {
    char *word;
    int place;
} sight;

static void sights_free(sight *seen)
{
    for (size_t i = 0; i < devices_all()->count; i++)
        free(seen[i].word);
    free(seen);
}

/* Numbers are of no use on a machine with MIG, where CUDA passes over the undivided GPUs. */
static void see_all(device_family family, sight *seen)
{
    bool has_instances = false;
    for (size_t i = 0; i < devices_all()->count; i++)
        has_instances |= device_at(i)->family == family && device_at(i)->is_instance;
    for (size_t i = 0; i < devices_all()->count; i++) {
        const device *gpu = device_at(i);
        if (gpu->family == family)
            seen[i] = (sight){has_instances && gpu->ids.count > 0 ? text_of("%s", gpu->ids.items[0])
                                                                  : text_of("%d", gpu->number),
                              gpu->number};
    }
}

static void see_listed(device_family family, const char *list, sight *seen)
{
    strings items = items_of(list);
    for (int i = 0, found; (size_t)i < items.count; i++) {
        if ((found = find_gpu(family, items.items[i])) < 0)
            break;
        if (!seen[found].word)
            seen[found] = (sight){text_of("%s", items.items[i]), i};
    }
    strings_free(&items);
}

/* The index of the AMD GPU that an item of HIP's list names, or -1. */
static int find_for_hip(const sight *seen, const char *item)
{
    for (size_t i = 0; i < devices_all()->count; i++)
        if (device_at(i)->family == FAMILY_AMD && seen[i].word &&
            (seen[i].place == number_in(item, FAMILY_AMD) || has_uuid(device_at(i), item)))
            return (int)i;
    return -1;
}

static void narrow_for_hip(const program *app, sight *seen)
{
    const char *list = NULL;
    for (size_t i = 0; i < COUNT_OF(hip_list_names) && !list; i++)
        list = hip_list(app, i);
    if (!list)
        return;
    strings items = items_of(list);
    hwloc_bitmap_t kept = bitmap_new();
    for (int i = 0, found; (size_t)i < items.count; i++) {
        if ((found = find_for_hip(seen, items.items[i])) < 0)
            break;
        hwloc_bitmap_set(kept, (unsigned)found);
    }
    for (unsigned i = 0; i < devices_all()->count; i++)
        if (device_at(i)->family == FAMILY_AMD && !hwloc_bitmap_isset(kept, i))
            text_replace(&seen[i].word, NULL);
    hwloc_bitmap_free(kept);
    strings_free(&items);
}

static sight *see_gpus(const program *app)
{
    sight *seen = allocate(devices_all()->count, sizeof *seen);
    for (device_family family = 0; family < FAMILY_NETWORK; family++) {
        if (list_for(app, family))
            see_listed(family, list_for(app, family), seen);
        else
            see_all(family, seen);
    }
    narrow_for_hip(app, seen);
    return seen;
}

/* ---- Network cards ---- */

/* An RDMA card's name without a port stands for all its ports. */
static bool ucx_allows(const char *list, const char *id)
{
    if (!list || strcmp(list, "all") == 0)
        return true;
    const bool excludes = list[0] == '^';
    strings items = items_of(list + excludes);
    char *card = text_of("%.*s", (int)strcspn(id, ":"), id);
    bool listed = false;
    for (size_t i = 0; i < items.count; i++)
        listed |= fnmatch(items.items[i], id, 0) == 0 || strcmp(items.items[i], card) == 0;
    free(card);
    strings_free(&items);
    return listed != excludes;
}

/* Adds the ports of the card that a list names, which may be others than the first. */
static void add_listed_ports(strings *ids, const device *card, const char *list)
{
    strings items = items_of(list);
    const size_t length = strlen(card->name);
    for (size_t i = 0; i < items.count; i++)
        if (text_starts_with(items.items[i], card->name) && items.items[i][length] == ':' &&
            text_parse_int(items.items[i] + length + 1, 1, INT_MAX, &(int){0}))
            strings_add(ids, "%s", items.items[i]);
    strings_free(&items);
}

/* The card's best name that both our list and the program's allow, or NULL. */
static char *word_for_card(const device *card, const program *app)
{
    const char *ours = list_for(NULL, FAMILY_NETWORK), *its = list_for(app, FAMILY_NETWORK);
    strings ids = {0};
    add_listed_ports(&ids, card, its);
    add_listed_ports(&ids, card, ours);
    strings_add_all(&ids, &card->ids);
    char *word = NULL;
    for (size_t i = 0; i < ids.count && !word; i++)
        if (ucx_allows(ours, ids.items[i]) && ucx_allows(its, ids.items[i]))
            word = text_of("%s", ids.items[i]);
    strings_free(&ids);
    return word;
}

/* ---- What a program may have ---- */

static sight *see(const program *app)
{
    visibility_learn(app);
    sight *ours = see_gpus(NULL), *its = see_gpus(app);
    for (size_t i = 0; i < devices_all()->count; i++) {
        const device *each = device_at(i);
        if (each->family == FAMILY_NETWORK)
            its[i].word = word_for_card(each, app);
        else if (!ours[i].word || each->is_integrated)
            text_replace(&its[i].word, NULL);
        else if (its[i].word && list_for(NULL, each->family))
            text_replace(&its[i].word, ours[i].word);
    }
    sights_free(ours);
    return its;
}

void visibility_add_hidden(const program *app, hwloc_bitmap_t hidden)
{
    sight *seen = see(app);
    for (unsigned i = 0; i < devices_all()->count; i++)
        if (!seen[i].word)
            hwloc_bitmap_set(hidden, i);
    sights_free(seen);
}

/* ---- Writing lists ---- */

static void add_list(strings *variables, const char *name, const strings *words)
{
    char *joined = strings_join(words, ",");
    strings_add(variables, "%s=%s", name, joined);
    free(joined);
}

/* HIP's own lists must count anew, within ours. HIP would also read a list that hides NVIDIA's
 * GPUs, unless it has its own; and to it an empty one is not always a list. */
static void add_hip_lists(const program *app, size_t amd_gpus, bool has_nvidia, strings *variables)
{
    strings all = {0};
    for (size_t i = 0; i < amd_gpus; i++)
        strings_add(&all, "%zu", i);
    for (size_t i = 0; i < COUNT_OF(hip_list_names); i++)
        if (hip_list(app, i) || (i == 0 && machine_has(FAMILY_NVIDIA)))
            add_list(variables, hip_list_names[i], &all);
    if (machine_has(FAMILY_NVIDIA) && !has_nvidia)
        strings_add(variables, "%s=-1", list_names[FAMILY_NVIDIA]);
    strings_free(&all);
}

void visibility_add_variables(const program *app, hwloc_const_bitmap_t chosen, strings *variables)
{
    strings words[COUNT_OF(list_names)] = {0};
    if (!hwloc_bitmap_iszero(chosen)) { /* or else the devices need not be loaded */
        sight *seen = see(app);
        for (int i = -1; (i = hwloc_bitmap_next(chosen, i)) >= 0;)
            if (seen[i].word)
                strings_add(&words[device_at((size_t)i)->family], "%s", seen[i].word);
        sights_free(seen);
    }
    const size_t nvidia = words[FAMILY_NVIDIA].count, amd = words[FAMILY_AMD].count;
    if (nvidia > 0 && !list_for(app, FAMILY_NVIDIA))
        strings_add(variables, "CUDA_DEVICE_ORDER=PCI_BUS_ID");
    if (words[FAMILY_INTEL].count > 0 && !list_for(app, FAMILY_INTEL))
        strings_add(variables, "ZE_ENABLE_PCI_ID_DEVICE_ORDER=1");
    if (amd > 0)
        add_hip_lists(app, amd, nvidia > 0, variables);
    for (device_family family = 0; family < COUNT_OF(list_names); family++) {
        if (words[family].count > 0 || (family <= FAMILY_AMD && amd == 0))
            add_list(variables, list_names[family], &words[family]);
        strings_free(&words[family]);
    }
}
