/* sluice-info: how Sluice was built, what it can use on this machine, and its settings. */
#include <hwloc.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "config.h"
#include "include/mpid.h"
#include "machine/profile.h"
#include "util/basics.h"

static const char usage[] =
    "Usage: sluice-info [OPTION]\n"
    "Shows Sluice's build options, its channels, this machine's GPUs and topology, the\n"
    "processor profile and the settings.\n"
    "\n"
    "  --markdown  print only the settings and their defaults, as a table\n"
    "  --version   print only the version\n"
    "  --help      print this\n";

/* Returns whether the code is a success, and complains if not. */
static bool check(int code)
{
    char text[512] = "";
    if (code != MPID_SUCCESS && MPID_Error_text(code, text, sizeof text)) {
        fflush(stdout);
        fprintf(stderr, "sluice-info: %s\n", text);
    }
    return code == MPID_SUCCESS;
}

static bool show_channels(void)
{
    printf("\nChannels\n  On a node:       %s\n", SLUICE_WITH_SHM ? "shm" : "as between nodes");
    char network[512];
    if (!check(MPID_Network_describe(network, sizeof network)))
        return false;
    printf("  Between nodes:   %s\n", network);
    return true;
}

static void show_gpus(void)
{
    const int count = MPID_Gpu_count();
    char text[512];
    MPID_Gpu_describe(-1, text, sizeof text);
    printf("\nGPUs\n  %-16s %s\n", count > 0 ? "Driver:" : "None:", text);
    for (int number = 0; number < count; number++) {
        char label[32];
        snprintf(label, sizeof label, "GPU %d:", number);
        MPID_Gpu_describe(number, text, sizeof text);
        printf("  %-16s %s\n", label, text);
    }
}

static bool show_topology(void)
{
    static const struct {
        hwloc_obj_type_t type;
        const char *label;
    } levels[] = {{HWLOC_OBJ_PACKAGE, "Packages:"},
                  {HWLOC_OBJ_NUMANODE, "NUMA nodes:"},
                  {HWLOC_OBJ_L3CACHE, "L3 caches:"},
                  {HWLOC_OBJ_CORE, "Cores:"},
                  {HWLOC_OBJ_PU, "Threads:"}};
    hwloc_topology_t topology;
    if (hwloc_topology_init(&topology) != 0 || hwloc_topology_load(topology) != 0) {
        perror("sluice-info: hwloc cannot read the topology");
        return false;
    }
    printf("\nTopology\n");
    for (size_t i = 0; i < COUNT_OF(levels); i++)
        printf("  %-16s %d\n", levels[i].label, hwloc_get_nbobjs_by_type(topology, levels[i].type));
    printf("  %-16s %" PRIu64 " MiB\n",
           "Memory:", (uint64_t)hwloc_get_root_obj(topology)->total_memory / MIB);
    hwloc_topology_destroy(topology);
    return true;
}

/* Prints it in the largest unit that divides it. Each of the four is `step` times the last. */
static void print_quantity(uint64_t value, const char *const units[4], uint64_t step)
{
    int unit = 0;
    for (; unit < 3 && value > 0 && value % step == 0; unit++)
        value /= step;
    printf("%" PRIu64 "%s", value, units[unit]);
}

static void print_size(size_t bytes)
{
    static const char *const sizes[] = {"", "k", "M", "G"};
    print_quantity(bytes, sizes, KIB);
}

/* Prints `before` and the size, or `otherwise` if the size is 0 or SIZE_MAX. */
static void show_bound(const char *label, const char *before, size_t bytes, const char *otherwise)
{
    const bool is_bound = bytes > 0 && bytes < SIZE_MAX;
    printf("  %-16s %s", label, is_bound ? before : otherwise);
    if (is_bound)
        print_size(bytes);
    putchar('\n');
}

/* The library keeps its `profile` to itself, so this program has a copy of the table. */
static void show_profile(void)
{
    const MPID_Variable *setting;
    for (int i = 0; (setting = MPID_Setting(i)) != NULL; i++)
        if (strcmp(setting->name, "SLUICE_PROCESSOR") == 0)
            profile_choose(*(const char *const *)setting->value);
    printf("\nProcessor\n  Profile:         %s (%s)\n", profile->name, profile->family);
    show_bound("AVX copies:", "from ", profile->avx_copy_from, "none");
    show_bound("AVX-512 copies:", "up to ", profile->avx512_copy_up_to, "none");
    show_bound("Longest memcpy:", "", profile->longest_memcpy, "any");
    show_bound("Lane reach:", "", profile->lane_reach, "the whole lane");
    printf("  L3 cache:        %s\n", profile->has_fast_l3 ? "fast" : "slow");
    printf("  Several readers: %u%% of SLUICE_BYPASS_PERCENT\n", profile->several_readers_percent);
    printf("  One copy:        %u%% of the time of two, from ", profile->one_copy_percent);
    print_size(profile->one_copy_from);
    putchar('\n');
}

static void print_value(const MPID_Variable *setting)
{
    static const char *const times[] = {"ns", "us", "ms", "s"};
    if (setting->kind == MPID_VARIABLE_FLAG)
        printf("%d", *(const bool *)setting->value);
    else if (setting->kind == MPID_VARIABLE_NUMBER)
        printf("%d", *(const int *)setting->value);
    else if (setting->kind == MPID_VARIABLE_SIZE)
        print_size(*(const size_t *)setting->value);
    else if (setting->kind == MPID_VARIABLE_TIME)
        print_quantity(*(const uint64_t *)setting->value, times, 1000);
    else
        printf("%s", *(const char *const *)setting->value);
}

static void show_settings(void)
{
    printf("\nSettings\n");
    const MPID_Variable *setting;
    for (int i = 0; (setting = MPID_Setting(i)) != NULL; i++) {
        printf("  %s=", setting->name);
        print_value(setting);
        printf("  (default: %s)\n      %s\n", setting->fallback[0] ? setting->fallback : "none",
               setting->help);
    }
}

static void show_markdown(void)
{
    printf("| variable | default | meaning |\n|---|---|---|\n");
    const MPID_Variable *setting;
    for (int i = 0; (setting = MPID_Setting(i)) != NULL; i++)
        printf("| `%s` | %s | %s |\n", setting->name, setting->fallback, setting->help);
}

static bool show_all(void)
{
    printf("%s\n\nBuild\n%s", PACKAGE_STRING, SLUICE_BUILD_SUMMARY);
    if (!check(MPID_Settings_read(true)))
        return false;
    const bool has_channels = show_channels();
    show_gpus();
    const bool has_topology = show_topology();
    show_profile();
    show_settings();
    return has_channels && has_topology;
}

int main(int argc, char **argv)
{
    const char *option = argc == 2 ? argv[1] : "";
    bool succeeded = true;
    if (argc == 1) {
        succeeded = show_all();
    } else if (strcmp(option, "--markdown") == 0) {
        show_markdown();
    } else if (strcmp(option, "--version") == 0) {
        puts(PACKAGE_STRING);
    } else if (strcmp(option, "--help") == 0 || strcmp(option, "-h") == 0) {
        fputs(usage, stdout);
    } else {
        fprintf(stderr, "sluice-info: unexpected argument \"%s\"\n%s", argv[argc - 1], usage);
        return 2;
    }
    return succeeded && fflush(stdout) == 0 ? 0 : 1;
}
