#include "mpi/check/leaks.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "mpi/check/operation.h"
#include "mpi/coll/coll.h"
#include "mpi/core/search.h"
#include "util/hash.h"

enum { MOST_LINES = 20 };

/* Where each object was made, by the index in its handle. */
static struct {
    struct Birth {
        MPIR_Handle handle;
        Call call;
    } * each;
    size_t count;
} births;

static size_t index_of(const MPIR_Object *object)
{
    return (uint32_t)object->handle % (1U << MPIR_INDEX_BITS);
}

static void note_birth(const MPIR_Object *object)
{
    const size_t index = index_of(object), known = births.count;
    if (index >= known) {
        births.count = 2 * index + 1;
        births.each = check_allocate(births.each, births.count, sizeof *births.each);
        memset(births.each + known, 0, (births.count - known) * sizeof *births.each);
    }
    births.each[index] = (struct Birth){object->handle, call_now()};
}

void MPIR_Check_made(void *object)
{
    if (!object || MPIR_Is_predefined(object))
        return;
    MPID_Lock_always();
    MPIR_Datatype *type = ((MPIR_Object *)object)->kind == MPIR_KIND_DATATYPE ? object : NULL;
    if (type)
        signature_digest(type);
    if (object != MPIR_parent)
        note_birth(object);
    MPID_Unlock_always();
}

/* ---- The list ---- */

static struct {
    struct Line {
        const char *noun;
        Call call;
        long long count;
    } lines[MOST_LINES];
    int count;
    long long others;
} list;

static void add(const char *noun, Call call, long long count)
{
    struct Line *line = list.lines;
    while (line < list.lines + list.count &&
           (line->call.site != call.site || line->call.name != call.name))
        line++;
    if (line == list.lines + MOST_LINES) {
        list.others += count;
        return;
    }
    if (line == list.lines + list.count)
        list.lines[list.count++] = (struct Line){noun, call, 0};
    line->count += count;
}

/* Each is listed once, even if MPI starts and ends again. */
static bool add_object(const void *found, const void *noun)
{
    const MPIR_Object *object = found;
    if (MPIR_Is_predefined(object) || object->owned == 0 || index_of(object) >= births.count)
        return false;
    struct Birth *birth = &births.each[index_of(object)];
    if (birth->handle == object->handle)
        add(noun, birth->call, object->owned);
    birth->handle = 0;
    return false;
}

static void add_request(MPIR_Check *operation)
{
    if (!operation->is_freed)
        add("request", operation->call, 1);
}

static uint64_t make_list(void)
{
    static const struct {
        MPIR_Kind kind;
        const char *noun;
    } kinds[] = {{MPIR_KIND_COMM, "communicator"}, {MPIR_KIND_WIN, "window"},
                 {MPIR_KIND_FILE, "file"},         {MPIR_KIND_DATATYPE, "datatype"},
                 {MPIR_KIND_GROUP, "group"},       {MPIR_KIND_OP, "operation"},
                 {MPIR_KIND_INFO, "info object"},  {MPIR_KIND_ERRHANDLER, "error handler"}};
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        MPIR_Object_search(kinds[i].kind, add_object, kinds[i].noun);
    operations_visit(add_request);
    uint64_t digest = (uint64_t)list.others;
    for (int i = 0; i < list.count; i++) /* a sum, since the order may differ between ranks */
        digest += hash_string((uint64_t)list.lines[i].count, list.lines[i].call.site->place);
    return digest;
}

/* How many ranks have the same list; or 0 if one of them comes before this rank. */
static int ranks_to_speak_for(uint64_t digest, MPIR_Comm *all)
{
    const int size = MPIR_Comm_peers(all);
    uint64_t *digests = check_allocate(NULL, (size_t)size, sizeof *digests);
    int count = 1;
    if (MPIR_Coll_allgather(&digest, sizeof digest, digests, all) == MPI_SUCCESS)
        for (int rank = 0; rank < size && count > 0; rank++)
            if (digests[rank] == digest && rank != all->device.rank)
                count = rank < all->device.rank ? 0 : count + 1;
    free(digests);
    return count;
}

static void write_list(FILE *out, int ranks)
{
    const char *places[MOST_LINES];
    char *sources[MOST_LINES];
    for (int i = 0; i < list.count; i++)
        places[i] = list.lines[i].call.site->place;
    source_describe_all(places, (size_t)list.count, sources);
    fprintf(out, "sluice: check: rank %d", MPIR_Process.rank);
    if (ranks > 1)
        fprintf(out, " and %d more", ranks - 1);
    fprintf(out, " did not free\n");
    for (int i = 0; i < list.count; i++) {
        const struct Line *line = &list.lines[i];
        fprintf(out, "  %lld %s%s from %s\n    at %s\n", line->count, line->noun,
                line->count == 1 ? "" : "s", line->call.name, sources[i] ? sources[i] : places[i]);
        free(sources[i]);
    }
    if (list.others > 0)
        fprintf(out, "  and %lld more\n", list.others);
}

/* In one write, so that the lists of several ranks do not mix. */
void leaks_print(MPIR_Comm *all, bool at_end)
{
    memset(&list, 0, sizeof list);
    const uint64_t digest = at_end ? make_list() : 0;
    const int ranks = all ? ranks_to_speak_for(digest, all) : 1;
    char *text;
    size_t length;
    FILE *out = list.count > 0 && ranks > 0 && is_checked(TOPIC_LEAKS)
                    ? open_memstream(&text, &length)
                    : NULL;
    if (!out)
        return;
    write_list(out, ranks);
    if (fclose(out) == 0)
        fputs(text, stderr);
    free(text);
}
