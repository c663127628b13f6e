#include "mpid/wait/account.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "mpid/core/comm.h"
#include "mpid/core/settings.h"
#include "mpid/core/transfer.h"
#include "mpid/match/message.h"
#include "mpid/wait/awaited.h"
#include "mpid/wait/caller.h"
#include "mpid/wait/lock.h"
#include "util/hash.h"
#include "util/phrase.h"
#include "util/text.h"

enum { MAX_NEEDS = 6, MAX_MEMBERS = 8, MAX_UNMATCHED = 4 };
enum { NO_TAG = MPID_ANY_TAG - 1 }; /* tags from here down are internal, and not shown */

typedef struct need {
    MPID_Need kind;
    const MPID_Comm *comm;
    int tag;
    int rank_count, ranks[MAX_MEMBERS]; /* only a collective has several; more may be counted */
    const char *call;                   /* that began a collective; or NULL */
} need;

/* The account that is being given, under the lock. More needs may be counted than are kept. */
static hang_account *account;
static need needs[MAX_NEEDS];
static size_t need_count;
static int held_lock_count;

static const MPID_Explainer *explainer;
static const char *(*collective_namer)(uint64_t *context, int tag);

void MPID_Explainer_set(const MPID_Explainer *layer)
{
    explainer = layer;
}

void MPID_Collective_namer_set(const char *(*name)(uint64_t *context, int tag))
{
    collective_namer = name;
}

/* ---- Words ---- */

/* Adds a line to the account, if all of it fits. */
__attribute__((format(printf, 1, 2))) static void say(const char *format, ...)
{
    char line[3 * PHRASE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    const size_t used = strlen(account->text), room = sizeof account->text - used;
    if ((size_t)snprintf(account->text + used, room, "    %s\n", line) >= room)
        account->text[used] = '\0';
}

/* As in "with tag 7 on MPI_COMM_WORLD", or "for MPI_Bcast on MPI_COMM_WORLD". */
static phrase envelope_phrase(uint64_t context, int tag)
{
    const char *call = collective_namer && tag > NO_TAG ? collective_namer(&context, tag) : NULL;
    phrase label;
    comm_label(context, label.text, PHRASE_SIZE);
    phrase name = phrase_of("communicator %s", label.text);
    const bool has_tags =
        !explainer || explainer->name(context, label.text, name.text, PHRASE_SIZE);
    if (call)
        return phrase_of("for %s on %s", call, name.text);
    if (!has_tags || tag <= NO_TAG)
        return phrase_of("on %s", name.text);
    return tag == MPID_ANY_TAG ? phrase_of("with any tag on %s", name.text)
                               : phrase_of("with tag %d on %s", tag, name.text);
}

static phrase context_phrase(uint64_t context)
{
    return envelope_phrase(context, NO_TAG);
}

/* Ranks are the job's throughout a report, and a communicator's own number comes second. */
static phrase rank_phrase(int id, int rank_in_comm)
{
    const int rank = (int)MPID_Peer_name(id).rank;
    const char *job = id < MPIR_Process.size ? "" : " of another job";
    return rank == rank_in_comm ? phrase_of("rank %d%s", rank, job)
                                : phrase_of("rank %d%s (%d there)", rank, job, rank_in_comm);
}

static phrase ranks_phrase(const need *wanted)
{
    if (wanted->ranks[0] == MPID_ANY_SOURCE)
        return phrase_of("any rank");
    const int shown = (int)size_min(wanted->rank_count, MAX_MEMBERS);
    phrase all = {""};
    for (int i = 0; i < shown; i++) {
        const int rank = wanted->ranks[i];
        all = phrase_of("%s%s%s", all.text, i > 0 ? ", " : "",
                        rank_phrase(wanted->comm->peers[rank], rank).text);
    }
    const int more = wanted->rank_count - shown;
    return more > 0 ? phrase_of("%s and %d more", all.text, more) : all;
}

static void say_need(const need *wanted)
{
    if (wanted->kind == MPID_NEED_PROGRAM) {
        say("for a request that the program itself has to complete");
        return;
    }
    const uint64_t context = wanted->comm->context;
    const phrase who = ranks_phrase(wanted);
    if (wanted->kind == MPID_NEED_MESSAGE)
        say("for a message from %s %s", who.text, envelope_phrase(context, wanted->tag).text);
    else if (wanted->kind == MPID_NEED_RECEIVE)
        say("for %s to receive a message %s", who.text, envelope_phrase(context, wanted->tag).text);
    else if (wanted->kind == MPID_NEED_MEMBER)
        say("for %s in collective %d %s", who.text, wanted->tag, context_phrase(context).text);
    else
        say("for the lock of %s %s", who.text, context_phrase(context).text);
    if (wanted->call && !text_starts_with(account->call, wanted->call))
        say("which is %s here", wanted->call);
}

/* ---- Needs ---- */

static uint64_t key_of(const MPID_Comm *comm, int number)
{
    return hash_number(hash_number(HASH_START, comm->context), (uint64_t)number);
}

static void await_peer(int id)
{
    for (int i = 0; i < account->awaited_count; i++)
        if (account->awaited[i] == id)
            return;
    if (id < MPIR_Process.size && account->awaited_count < HANG_MAX_AWAITED)
        account->awaited[account->awaited_count++] = id;
}

static void await_rank(const MPID_Comm *comm, int rank)
{
    if (rank != MPID_ANY_SOURCE)
        await_peer(comm->peers[rank]);
    else
        for (rank = 0; rank < comm->remote_size; rank++)
            if (comm->peers[rank] != MPIR_Process.rank)
                await_peer(comm->peers[rank]);
}

/* Returns whether the last need was of the same collective, and now has this member too. */
static bool join_last_need(const MPID_Comm *comm, int rank, int number)
{
    need *last = need_count > 0 && need_count <= MAX_NEEDS ? &needs[need_count - 1] : NULL;
    if (!last || last->kind != MPID_NEED_MEMBER || last->comm != comm || last->tag != number)
        return false;
    for (size_t i = 0; i < size_min(last->rank_count, MAX_MEMBERS); i++)
        if (last->ranks[i] == rank)
            return true;
    if (last->rank_count++ < MAX_MEMBERS)
        last->ranks[last->rank_count - 1] = rank;
    return true;
}

void MPID_Explain(MPID_Need kind, const MPID_Comm *comm, int rank, int tag)
{
    if (awaited_is_looking) {
        awaited_add(kind, comm, rank);
        return;
    }
    if (kind == MPID_NEED_LOCK)
        account->wanted_lock_key = key_of(comm, rank);
    else if (kind != MPID_NEED_PROGRAM)
        await_rank(comm, rank);
    if (kind == MPID_NEED_MEMBER) {
        account->collective_key = key_of(comm, tag);
        account->collective[0] = '\0';
        if (join_last_need(comm, rank, tag))
            return;
    }
    if (need_count++ < MAX_NEEDS)
        needs[need_count - 1] = (need){kind, comm, tag, 1, {rank}, NULL};
}

void MPID_Explain_collective(const char *call)
{
    if (awaited_is_looking)
        return;
    snprintf(account->collective, sizeof account->collective, "%s", call);
    if (need_count > 0 && need_count <= MAX_NEEDS)
        needs[need_count - 1].call = call;
}

void MPID_Explain_held_lock(const MPID_Comm *comm, int rank)
{
    const uint64_t key = key_of(comm, rank);
    if (key == account->wanted_lock_key || held_lock_count == HANG_MAX_LOCKS)
        return;
    account->held_lock_keys[held_lock_count++] = key;
    say("holding the lock of %s %s", rank_phrase(comm->peers[rank], rank).text,
        context_phrase(comm->context).text);
}

void MPID_Explain_request(const MPID_Request *request)
{
    const transfer *part = transfer_of(request);
    /* When awaited.c asks, the thread may hold only one endpoint's lock. */
    const endpoint *only = lock_only_endpoint();
    if ((only && only != transfer_endpoint(part)) || request->done)
        return;
    if (part->stage != STAGE_NONE && request->comm)
        MPID_Explain(part->kind == KIND_RECEIVE ? MPID_NEED_MESSAGE : MPID_NEED_RECEIVE,
                     request->comm, part->rank, part->envelope.tag);
    else if (part->stage == STAGE_NONE && explainer)
        explainer->explain_request(request);
}

/* For a wait that does not say what it is for: each transfer, on its communicator if it has one. */
static void explain_transfer(transfer *part, void *comm)
{
    const bool is_server = part->on_done && part->rank == MPID_ANY_SOURCE;
    if (!is_server && part->stage != STAGE_LENT && (!comm || request_of(part)->comm == comm))
        MPID_Explain_request(request_of(part));
}

void account_explain_transfers(endpoint *home, const MPID_Comm *comm)
{
    transfers_visit(home, explain_transfer, (void *)comm);
}

/* ---- Messages that nobody has received ---- */

enum { OTHER_TAG = 1, OTHER_SOURCE = 2, OTHER_COMM = 4, UNRELATED = 7 };

static bool is_of_collective(MPID_Envelope envelope)
{
    return envelope.tag < 0 ||
           (collective_namer && collective_namer(&envelope.context, envelope.tag));
}

static int differences(const MPID_Message *message, const need *wanted)
{
    const MPID_Envelope *envelope = &message->head.envelope;
    if (wanted->kind != MPID_NEED_MESSAGE || is_of_collective(*envelope))
        return UNRELATED;
    const int source = wanted->ranks[0];
    return (wanted->tag != MPID_ANY_TAG && wanted->tag != envelope->tag ? OTHER_TAG : 0) |
           (source >= 0 && wanted->comm->peers[source] != message->from->id ? OTHER_SOURCE : 0) |
           (wanted->comm->context != envelope->context ? OTHER_COMM : 0);
}

/* How it differs from the awaited message that is most like it. */
static int least_differences(const MPID_Message *message)
{
    int least = UNRELATED;
    for (size_t i = 0; i < size_min(need_count, MAX_NEEDS); i++) {
        const int found = differences(message, &needs[i]);
        if (__builtin_popcount(found) < __builtin_popcount(least))
            least = found;
    }
    return least;
}

static void say_message(const MPID_Message *message, int differing)
{
    static const char *const remarks[UNRELATED + 1] = {[OTHER_TAG] = "; only the tag differs",
                                                       [OTHER_SOURCE] = "; only the source differs",
                                                       [OTHER_COMM] =
                                                           "; only the communicator differs"};
    const MPID_Envelope *envelope = &message->head.envelope;
    say("unmatched: %" PRIu64 " bytes from %s %s%s%s", message->head.length,
        rank_phrase(message->from->id, envelope->source).text,
        envelope->tag < 0 ? "for a collective " : "",
        envelope_phrase(envelope->context, envelope->tag).text,
        remarks[differing] ? remarks[differing] : "");
}

static bool is_hidden(MPID_Envelope envelope)
{
    const char *call = collective_namer ? collective_namer(&envelope.context, envelope.tag) : NULL;
    return call && !call[0];
}

static void say_unmatched_at(endpoint *home, int distance, size_t *count)
{
    LIST_FOR_EACH (link, &home->unexpected) {
        const int differing = least_differences(message_at(link));
        if (__builtin_popcount(differing) == distance &&
            !is_hidden(message_at(link)->head.envelope) && (*count)++ < MAX_UNMATCHED)
            say_message(message_at(link), differing);
    }
}

/* The closest first. */
static void say_unmatched(void)
{
    size_t count = 0;
    for (int distance = 0; distance <= __builtin_popcount(UNRELATED); distance++)
        FOR_EACH_ENDPOINT (each)
            say_unmatched_at(each, distance, &count);
    if (count > MAX_UNMATCHED)
        say("unmatched: %zu more", count - MAX_UNMATCHED);
}

/* --check makes sends and collectives wait, so the program may never have hung here without it. */
static void say_if_checked(void)
{
    const bool may_be_new =
        need_count > 0 && (needs[0].kind == MPID_NEED_RECEIVE || needs[0].kind == MPID_NEED_MEMBER);
    if (may_be_new && settings.check && !strstr(settings.check_skip, "buffering"))
        say("under --check, %s", needs[0].kind == MPID_NEED_RECEIVE
                                     ? "no send is buffered"
                                     : "every collective waits for all ranks");
}

void account_give(const waiter *wait, hang_account *result)
{
    account = memset(result, 0, sizeof *result);
    need_count = held_lock_count = 0;
    account->is_polling = !wait->is_over;
    caller_find(account, NULL);

    if (wait->explain)
        wait->explain(wait->argument);
    if (need_count == 0)
        FOR_EACH_ENDPOINT (each)
            transfers_visit(each, explain_transfer, (void *)wait->comm);
    for (size_t i = 0; i < size_min(need_count, MAX_NEEDS); i++)
        say_need(&needs[i]);
    if (need_count > MAX_NEEDS)
        say("and for %zu more", need_count - MAX_NEEDS);
    say_if_checked();
    if (explainer)
        explainer->explain_locks();
    say_unmatched();
}
