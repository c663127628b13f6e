#include "mpiexec/resources/devices.h"

#include <stdlib.h>
#include <string.h>

#include "mpiexec/resources/drivers.h"
#include "util/text.h"

enum { CLASS_DISPLAY = 0x03, CLASS_ACCELERATOR = 0x12, SUBCLASS_VGA = 0x0300 };
enum { VENDOR_AMD_CPU = 0x1022, AMD_INTERNAL_BRIDGE = 8 };

static const struct {
    unsigned short vendor;   /* on the PCI bus */
    const char *prefixes[2]; /* of the names that hwloc gives them */
} families[FAMILY_NETWORK] = {
    [FAMILY_NVIDIA] = {0x10de, {"cuda", "nvml"}},
    [FAMILY_AMD] = {0x1002, {"rsmi", "rocm"}},
    [FAMILY_INTEL] = {0x8086, {"ze", "levelzero"}},
};

static device_list devices;
static bool asked_driver[FAMILY_NETWORK];

/* ---- What hwloc says of a card ---- */

static pci_address address_of(hwloc_obj_t card)
{
    const struct hwloc_pcidev_attr_s *pci = &card->attr->pcidev;
    return (pci_address){pci->domain, pci->bus, pci->dev, pci->func};
}

static bool is_named_in(hwloc_obj_t object, device_family family)
{
    if (object->type != HWLOC_OBJ_OS_DEVICE || !object->name)
        return false;
    const hwloc_obj_osdev_type_t type = object->attr->osdev.type;
    if (family == FAMILY_NETWORK)
        return type == HWLOC_OBJ_OSDEV_NETWORK || type == HWLOC_OBJ_OSDEV_OPENFABRICS;
    return (type == HWLOC_OBJ_OSDEV_GPU || type == HWLOC_OBJ_OSDEV_COPROC) &&
           (text_starts_with(object->name, families[family].prefixes[0]) ||
            text_starts_with(object->name, families[family].prefixes[1]));
}

/* A card is a PCI device, or an OS device that is on no bus. */
static bool belongs_to(hwloc_obj_t card, device_family family)
{
    for (hwloc_obj_t child = card->io_first_child; child; child = child->next_sibling)
        if (is_named_in(child, family))
            return true;
    if (card->type != HWLOC_OBJ_PCI_DEVICE || family == FAMILY_NETWORK)
        return is_named_in(card, family);
    const unsigned class = card->attr->pcidev.class_id >> 8;
    return card->attr->pcidev.vendor_id == families[family].vendor &&
           (class == CLASS_DISPLAY || (class == CLASS_ACCELERATOR && family == FAMILY_AMD));
}

/* Graphics in the processor is on the first bus, or behind a Ryzen's internal bridge. A virtual
 * machine has any card on the first bus, so there AMD's must also be one for a screen. */
static bool is_integrated(hwloc_obj_t card, device_family family)
{
    if (!card || card->type != HWLOC_OBJ_PCI_DEVICE || family == FAMILY_NVIDIA)
        return false;
    const struct hwloc_pcidev_attr_s *pci = &card->attr->pcidev;
    if (pci->domain == 0 && pci->bus == 0)
        return family == FAMILY_INTEL || pci->class_id == SUBCLASS_VGA;
    const struct hwloc_bridge_attr_s *bridge = &card->parent->attr->bridge;
    return card->parent->type == HWLOC_OBJ_BRIDGE &&
           bridge->upstream_type == HWLOC_OBJ_BRIDGE_PCI &&
           bridge->upstream.pci.vendor_id == VENDOR_AMD_CPU && bridge->upstream.pci.bus == 0 &&
           bridge->upstream.pci.dev == AMD_INTERNAL_BRIDGE;
}

/* ---- Making the list ---- */

static device *add_device(device_family family, hwloc_const_cpuset_t near)
{
    hwloc_cpuset_t copy = bitmap_copy(near);
    devices.items = grow(devices.items, devices.count, sizeof *devices.items);
    devices.items[devices.count] = (device){.family = family, .near = copy, .number = -1};
    return &devices.items[devices.count++];
}

/* A card that the topology lacks is near everything. */
static hwloc_const_cpuset_t cpus_near(hwloc_obj_t card)
{
    return (card ? hwloc_get_non_io_ancestor_obj(machine_topology(), card)
                 : hwloc_get_root_obj(machine_topology()))
        ->cpuset;
}

static device *add_gpu(device_family family, hwloc_obj_t card, int number, const char *uuid)
{
    device *added = add_device(family, cpus_near(card));
    added->number = number;
    added->name = text_of("gpu%d", number);
    added->is_integrated = is_integrated(card, family);
    if (uuid && uuid[0])
        strings_add(&added->ids, "%s", uuid);
    return added;
}

static void add_instances(const driver_gpu *gpu, hwloc_obj_t card, int number)
{
    for (size_t i = 0; i < gpu->instances.count; i++) {
        device *added = add_device(FAMILY_NVIDIA, cpus_near(card));
        added->is_instance = true;
        added->name = text_of("gpu%d.%zu", number, i);
        strings_add(&added->ids, "%s", gpu->instances.items[i]);
        if (i == 0) {
            added->number = number;
            strings_add(&added->ids, "%s", gpu->uuid);
        }
    }
}

/* Returns false if there is no driver to ask. */
static bool add_from_driver(device_family family)
{
    driver_gpus found = {0};
    if (!hwloc_topology_is_thissystem(machine_topology()) || family == FAMILY_INTEL ||
        (family == FAMILY_NVIDIA && !drivers_list_nvidia(&found)))
        return false;
    if (family == FAMILY_AMD)
        drivers_list_amd(&found);
    for (size_t i = 0; i < found.count; i++) {
        const driver_gpu *gpu = &found.items[i];
        hwloc_obj_t card =
            hwloc_get_pcidev_by_busid(machine_topology(), gpu->address.domain, gpu->address.bus,
                                      gpu->address.device, gpu->address.function);
        if (gpu->is_divided)
            add_instances(gpu, card, (int)i);
        else
            add_gpu(family, card, (int)i, gpu->uuid);
    }
    driver_gpus_free(&found);
    return true;
}

/* hwloc notes a UUID where it has asked NVML, as it may have for a file that describes a machine.
 */
static const char *described_uuid(hwloc_obj_t card)
{
    const char *uuid = NULL;
    for (hwloc_obj_t child = card->io_first_child; child && !uuid; child = child->next_sibling)
        uuid = hwloc_obj_get_info_by_name(child, "NVIDIAUUID");
    return uuid;
}

/* Level Zero numbers integrated graphics last, and HIP in its turn. */
static void add_from_bus(device_family family, const hwloc_obj_t *cards)
{
    for (int number = 0; *cards; cards++)
        if (belongs_to(*cards, family) &&
            !(family == FAMILY_INTEL && is_integrated(*cards, family)))
            add_gpu(family, *cards, number++, described_uuid(*cards));
}

static void add_network_name(device *card, hwloc_obj_t object, hwloc_obj_osdev_type_t type)
{
    if (!is_named_in(object, FAMILY_NETWORK) || object->attr->osdev.type != type)
        return;
    if (!card->name)
        card->name = text_of("%s", object->name);
    strings_add(&card->ids, "%s%s", object->name, type == HWLOC_OBJ_OSDEV_OPENFABRICS ? ":1" : "");
}

/* A card counts once, however many names it has. Its RDMA name is the best. */
static void add_network_card(hwloc_obj_t card)
{
    static const hwloc_obj_osdev_type_t types[] = {HWLOC_OBJ_OSDEV_OPENFABRICS,
                                                   HWLOC_OBJ_OSDEV_NETWORK};
    device *added = add_device(FAMILY_NETWORK, cpus_near(card));
    for (size_t i = 0; i < COUNT_OF(types); i++) {
        add_network_name(added, card, types[i]);
        for (hwloc_obj_t child = card->io_first_child; child; child = child->next_sibling)
            add_network_name(added, child, types[i]);
    }
}

static int compare_cards(const void *a, const void *b)
{
    return pci_address_compare(address_of(*(const hwloc_obj_t *)a),
                               address_of(*(const hwloc_obj_t *)b));
}

/* In the order of the bus, which is not hwloc's, and then a NULL. The caller frees the array. */
static hwloc_obj_t *list_cards(hwloc_topology_t topology)
{
    const int most = hwloc_get_nbobjs_by_type(topology, HWLOC_OBJ_PCI_DEVICE) +
                     hwloc_get_nbobjs_by_type(topology, HWLOC_OBJ_OS_DEVICE);
    hwloc_obj_t *cards = allocate((size_t)most + 1, sizeof(hwloc_obj_t));
    size_t count = 0;
    for (hwloc_obj_t card = NULL; (card = hwloc_get_next_pcidev(topology, card));)
        cards[count++] = card;
    qsort(cards, count, sizeof(hwloc_obj_t), compare_cards);
    for (hwloc_obj_t loose = NULL; (loose = hwloc_get_next_osdev(topology, loose));)
        if (!hwloc_obj_type_is_io(loose->parent->type))
            cards[count++] = loose;
    return cards;
}

const device_list *devices_all(void)
{
    static bool found;
    if (found)
        return &devices;
    found = true;
    hwloc_obj_t *cards = list_cards(machine_topology_with_devices());
    for (device_family family = 0; family < FAMILY_NETWORK; family++)
        if (!(asked_driver[family] = add_from_driver(family)))
            add_from_bus(family, cards);
    for (const hwloc_obj_t *card = cards; *card; card++)
        if (belongs_to(*card, FAMILY_NETWORK))
            add_network_card(*card);
    free(cards);
    return &devices;
}

/* Drivers before R470 named an instance MIG-GPU-UUID/1/0, and later ones still take that form. */
void devices_assume_uuid(device_family family, const char *uuid)
{
    devices_all();
    if (asked_driver[family] && !strchr(uuid, '/'))
        return;
    const bool is_instance = text_starts_with(uuid, "MIG-");
    const device *last = NULL;
    for (device *each = devices.items; each < devices.items + devices.count; each++) {
        if (each->family != family || each->is_integrated)
            continue;
        if (each->ids.count == 0) {
            strings_add(&each->ids, "%s", uuid);
            each->is_instance = is_instance;
            return;
        }
        last = each;
    }
    if (!last || !is_instance)
        return;
    device *added = add_device(family, last->near);
    added->is_instance = true;
    added->name = text_of("%.12s", uuid);
    strings_add(&added->ids, "%s", uuid);
}

char *devices_names(hwloc_const_bitmap_t chosen)
{
    strings names = {0};
    for (int i = -1; (i = hwloc_bitmap_next(chosen, i)) >= 0;)
        strings_add(&names, "%s", devices.items[i].name);
    char *joined = strings_join(&names, ",");
    strings_free(&names);
    return joined;
}
