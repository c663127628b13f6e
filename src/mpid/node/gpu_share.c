#include "mpid/node/gpu_share.h"

#include "mpid/node/heap.h"
#include "util/futex.h"
#include "util/thread.h"

/* Past these the least recently used go. A sweep of a full table takes about 20 us. */
enum { MOST_EXPORTS = 128, MOST_MAPPINGS = 256, SWEEP_NS = 10 * 1000 * 1000 };
/* Whole pages, of any size up to this. */
enum { TABLE_SIZE = 64 * KIB };

/* The entry of a ticket is its number modulo MOST_EXPORTS. The packet that brings a ticket orders
 * its entry, so `number` only tells whether the ticket is still good, and orders nothing. */
typedef struct entry {
    _Atomic uint64_t number;
    uint64_t size;
    gpu_handle handle;
} entry;

_Static_assert(MOST_EXPORTS * sizeof(entry) <= TABLE_SIZE, "the table has room");

/* A free slot has neither. */
typedef struct usage {
    int users;
    uint64_t last_use;
} usage;

struct gpu_mapping {
    usage usage;
    const entry *entry;
    uint64_t number;
    gpu_allocation mapped; /* it starts at 0 if the driver has refused, which is remembered too */
};

/* The mutex guards all of these. */
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static uint64_t uses; /* the clock of `last_use` */
static struct export
{
    usage usage;
    gpu_allocation allocation;
}
exports[MOST_EXPORTS];
static gpu_mapping mappings[MOST_MAPPINGS];
static int mappings_ever_used;
static entry *own_table, *tables[MOST_NEIGHBOURS];
static uint64_t own_table_key;
static pthread_t sweeper;
static _Atomic uint32_t sweeper_runs; /* a futex, which orders nothing */

static void use(usage *slot)
{
    slot->users++;
    slot->last_use = ++uses;
}

static bool is_idle(const usage *slot)
{
    return slot->last_use > 0 && slot->users == 0;
}

static bool is_better_victim(const usage *slot, const usage *best)
{
    return slot->users == 0 && (!best || slot->last_use < best->last_use);
}

/* ---- Sweeping ---- */

static void withdraw(struct export *ended)
{
    atomic_store_explicit(&own_table[ended - exports].number, 0, memory_order_relaxed);
    *ended = (struct export){0};
}

static void unmap(gpu_mapping *ended)
{
    if (ended->mapped.start)
        gpu->unmap(ended->mapped.context, ended->mapped.start);
    *ended = (gpu_mapping){0};
}

static void sweep_exports(bool ends_all)
{
    for (struct export *each = exports; each < exports + MOST_EXPORTS; each++)
        if (is_idle(&each->usage) && (ends_all || !gpu->still_exists(&each->allocation)))
            withdraw(each);
}

static void sweep_mappings(bool ends_all)
{
    for (gpu_mapping *each = mappings; each < mappings + mappings_ever_used; each++)
        if (is_idle(&each->usage) &&
            (ends_all ||
             atomic_load_explicit(&each->entry->number, memory_order_relaxed) != each->number))
            unmap(each);
}

static void sweep(bool ends_all)
{
    pthread_mutex_lock(&mutex);
    sweep_exports(ends_all);
    sweep_mappings(ends_all);
    pthread_mutex_unlock(&mutex);
}

static void *keep_sweeping(void *unused)
{
    gpu->enter_background();
    while (atomic_load_explicit(&sweeper_runs, memory_order_relaxed)) {
        futex_wait(&sweeper_runs, true, SWEEP_NS);
        sweep(false);
    }
    return unused;
}

static bool start_sweeper(void)
{
    if (!atomic_exchange(&sweeper_runs, true) && thread_start_helper(&sweeper, keep_sweeping) != 0)
        sweeper_runs = false;
    return sweeper_runs;
}

void gpu_share_end(void)
{
    if (!atomic_exchange(&sweeper_runs, false))
        return;
    futex_wake(&sweeper_runs);
    pthread_join(sweeper, NULL);
    sweep(true);
}

/* ---- The owner ---- */

static bool has_own_table(void)
{
    void *memory;
    if (!own_table && (own_table_key || heap_extend(TABLE_SIZE, &own_table_key) == MPID_SUCCESS) &&
        node_map(own_table_key, TABLE_SIZE, &memory) == MPID_SUCCESS)
        own_table = memory;
    return own_table;
}

/* A neighbour cannot map an allocation while it has an old one at that address, so those go first.
 */
static struct export *add_export(const gpu_allocation *allocation)
{
    struct export *victim = NULL;
    gpu_handle handle;
    if (!has_own_table() || !start_sweeper())
        return NULL;
    sweep_exports(false);
    for (struct export *each = exports; each < exports + MOST_EXPORTS; each++)
        if (is_better_victim(&each->usage, victim ? &victim->usage : NULL))
            victim = each;
    if (!victim || gpu->export(allocation, &handle) != MPID_SUCCESS)
        return NULL;
    const size_t slot = (size_t)(victim - exports);
    victim->allocation = *allocation;
    own_table[slot].size = allocation->size;
    own_table[slot].handle = handle;
    atomic_store_explicit(&own_table[slot].number, ++uses * MOST_EXPORTS + slot,
                          memory_order_relaxed);
    return victim;
}

static struct export *find_export(const gpu_allocation *allocation)
{
    for (struct export *each = exports; each < exports + MOST_EXPORTS; each++)
        if (each->usage.last_use > 0 && each->allocation.id == allocation->id)
            return each;
    return add_export(allocation);
}

bool gpu_share_lend(const gpu_allocation *allocation, gpu_ticket *ticket)
{
    pthread_mutex_lock(&mutex);
    struct export *found = allocation->can_export ? find_export(allocation) : NULL;
    if (found) {
        use(&found->usage);
        *ticket = (gpu_ticket){own_table_key, own_table[found - exports].number};
    }
    pthread_mutex_unlock(&mutex);
    return found;
}

void gpu_share_take_back(uint64_t number)
{
    pthread_mutex_lock(&mutex);
    exports[number % MOST_EXPORTS].usage.users--;
    pthread_mutex_unlock(&mutex);
}

/* ---- The neighbour ---- */

/* NULL unless the ticket is good. */
static const entry *entry_of(int neighbour, gpu_ticket ticket)
{
    void *memory;
    if (!tables[neighbour] && heap_has(ticket.table, TABLE_SIZE) &&
        node_map(ticket.table, TABLE_SIZE, &memory) == MPID_SUCCESS)
        tables[neighbour] = memory;
    if (!tables[neighbour] || ticket.number == 0)
        return NULL;
    const entry *found = &tables[neighbour][ticket.number % MOST_EXPORTS];
    return found->number == ticket.number ? found : NULL;
}

static gpu_mapping *add_mapping(const entry *exported, uint64_t number, gpu_context *context)
{
    gpu_mapping *victim = NULL;
    sweep_mappings(false);
    for (gpu_mapping *each = mappings; each < mappings + MOST_MAPPINGS; each++)
        if (is_better_victim(&each->usage, victim ? &victim->usage : NULL))
            victim = each;
    if (!victim || !start_sweeper())
        return NULL;
    unmap(victim);
    *victim = (gpu_mapping){
        .entry = exported, .number = number, .mapped = {context, .size = exported->size}};
    if (victim - mappings == mappings_ever_used)
        mappings_ever_used++;
    const int error = gpu->map(context, &exported->handle, &victim->mapped.start);
    stats_add(error ? &gpu_stats.mappings_failed : &gpu_stats.mappings_made, 1);
    return victim;
}

static gpu_mapping *find_mapping(const entry *exported, uint64_t number, gpu_context *context)
{
    for (gpu_mapping *each = mappings; each < mappings + mappings_ever_used; each++)
        if (each->entry == exported && each->number == number && each->mapped.context == context)
            return each;
    return add_mapping(exported, number, context);
}

gpu_mapping *gpu_share_map(int neighbour, gpu_ticket ticket, gpu_context *context,
                           gpu_allocation *mapped)
{
    pthread_mutex_lock(&mutex);
    const entry *exported = entry_of(neighbour, ticket);
    gpu_mapping *found = exported ? find_mapping(exported, ticket.number, context) : NULL;
    if (found) {
        use(&found->usage);
        *mapped = found->mapped;
    }
    pthread_mutex_unlock(&mutex);
    if (!found || mapped->start)
        return found;
    gpu_share_let_go(found);
    return NULL;
}

void gpu_share_let_go(gpu_mapping *mapping)
{
    pthread_mutex_lock(&mutex);
    mapping->usage.users--;
    pthread_mutex_unlock(&mutex);
}
