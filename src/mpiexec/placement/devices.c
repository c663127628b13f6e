#include "mpiexec/placement/devices.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "util/text.h"

enum { NO_FAMILY = -1, CLASS_DISPLAY = 0x03, CLASS_ACCELERATOR = 0x12 };

static const struct {
    const char *variable;
    unsigned short vendor;   /* on the PCI bus */
    const char *prefixes[2]; /* of the names that hwloc gives them */
} families[] = {
    [FAMILY_NVIDIA] = {"CUDA_VISIBLE_DEVICES", 0x10de, {"cuda", "nvml"}},
    [FAMILY_AMD] = {"ROCR_VISIBLE_DEVICES", 0x1002, {"rsmi", "rocm"}},
    [FAMILY_INTEL] = {"ZE_AFFINITY_MASK", 0x8086, {"ze", "levelzero"}},
    [FAMILY_NETWORK] = {.variable = "UCX_NET_DEVICES"},
};

static device_list devices;

/* ---- Finding them ---- */

static int family_by_vendor(hwloc_obj_t card)
{
    unsigned class = card->attr->pcidev.class_id >> 8;
    if (class == CLASS_DISPLAY || class == CLASS_ACCELERATOR)
        for (int family = 0; family < FAMILY_NETWORK; family++)
            if (families[family].vendor == card->attr->pcidev.vendor_id)
                return family;
    return NO_FAMILY;
}

static int family_by_name(hwloc_obj_t os_device)
{
    hwloc_obj_osdev_type_t type = os_device->attr->osdev.type;
    if (type == HWLOC_OBJ_OSDEV_NETWORK || type == HWLOC_OBJ_OSDEV_OPENFABRICS)
        return FAMILY_NETWORK;
    if (type == HWLOC_OBJ_OSDEV_GPU || type == HWLOC_OBJ_OSDEV_COPROC)
        for (int family = 0; family < FAMILY_NETWORK; family++)
            for (size_t i = 0; i < COUNT_OF(families[family].prefixes); i++)
                if (text_starts_with(os_device->name, families[family].prefixes[i]))
                    return family;
    return NO_FAMILY;
}

/* What to call the `index`th GPU of a family, or NULL if our own environment hides it. A batch
 * system may list GPUs by UUID, and then the first so many stand for them. */
static char *visible_id(int family, int index)
{
    const char *visible = getenv(families[family].variable);
    if (!visible)
        return text_of("%d", index);
    char *copy = text_of("%s", visible), *rest = copy, *id = NULL, *item;
    for (int position = 0; !id && (item = strsep(&rest, ",")); position++) {
        int number = position;
        text_parse_int(text_trim(item), INT_MIN, INT_MAX, &number);
        if (number == index && item[0])
            id = text_of("%s", text_trim(item));
    }
    free(copy);
    return id;
}

static void add_device(int family, hwloc_obj_t object)
{
    static int seen[COUNT_OF(families)];
    int index = seen[family]++;
    device added = {.family = (device_family)family};
    if (family == FAMILY_NETWORK) {
        bool has_ports = object->attr->osdev.type == HWLOC_OBJ_OSDEV_OPENFABRICS;
        added.id = text_of("%s%s", object->name, has_ports ? ":1" : "");
        added.name = text_of("%s", object->name);
    } else if ((added.id = visible_id(family, index))) {
        added.name = text_of("gpu%d", index);
    } else {
        return;
    }
    added.near = bitmap_copy(hwloc_get_non_io_ancestor_obj(machine_topology(), object)->cpuset);
    devices.items = grow(devices.items, devices.count, sizeof *devices.items);
    devices.items[devices.count++] = added;
}

/* A card counts once, however many names it has. Its RDMA name is the best. */
static void add_card(hwloc_obj_t card)
{
    int family = family_by_vendor(card);
    hwloc_obj_t best = card;
    for (hwloc_obj_t child = card->io_first_child; child; child = child->next_sibling) {
        if (child->type != HWLOC_OBJ_OS_DEVICE || !child->name ||
            family_by_name(child) == NO_FAMILY)
            continue;
        if (best == card || child->attr->osdev.type == HWLOC_OBJ_OSDEV_OPENFABRICS) {
            best = child;
            family = family_by_name(child);
        }
    }
    if (family != NO_FAMILY)
        add_device(family, best);
}

const device_list *devices_all(void)
{
    static bool found;
    if (found)
        return &devices;
    found = true;
    hwloc_topology_t topology = machine_topology_with_devices();
    for (hwloc_obj_t card = NULL; (card = hwloc_get_next_pcidev(topology, card));)
        add_card(card);
    for (hwloc_obj_t loose = NULL; (loose = hwloc_get_next_osdev(topology, loose));)
        if (!hwloc_obj_type_is_io(loose->parent->type) && loose->name &&
            family_by_name(loose) != NO_FAMILY)
            add_device(family_by_name(loose), loose);
    return &devices;
}

/* ---- Naming them ---- */

/* Joins the ids of one family, or the names of all. */
static char *join(hwloc_const_bitmap_t chosen, int family)
{
    char *joined = text_of("%s", "");
    for (int i = -1; (i = hwloc_bitmap_next(chosen, i)) >= 0;) {
        const device *each = &devices.items[i];
        if (family != NO_FAMILY && (int)each->family != family)
            continue;
        char *longer = text_of("%s%s%s", joined, joined[0] ? "," : "",
                               family == NO_FAMILY ? each->name : each->id);
        free(joined);
        joined = longer;
    }
    return joined;
}

char *devices_names(hwloc_const_bitmap_t chosen)
{
    return join(chosen, NO_FAMILY);
}

/* An empty list hides the GPUs of NVIDIA and AMD. Level Zero and UCX would take it to mean all. */
void devices_add_variables(hwloc_const_bitmap_t chosen, strings *variables)
{
    for (int family = 0; family < (int)COUNT_OF(families); family++) {
        char *ids = join(chosen, family);
        if (ids[0] || family == FAMILY_NVIDIA || family == FAMILY_AMD)
            strings_add(variables, "%s=%s", families[family].variable, ids);
        if (ids[0] && family == FAMILY_NVIDIA && !getenv(families[family].variable))
            strings_add(variables, "CUDA_DEVICE_ORDER=PCI_BUS_ID"); /* as we numbered them */
        free(ids);
    }
}
