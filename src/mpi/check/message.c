/* A receive learns its message's source and tag when it is matched, and then takes the next note
 * with those. That is the right note only if receives take theirs in the order in which they were
 * posted, whereas the program completes them in any order.
 *
 * So each first has the earlier receives take theirs, as far as they could have had its message.
 * These are all matched, or they would have got it. */
#include "mpi/check/message.h"

#include <stdlib.h>

#include "mpi/check/note.h"
#include "mpi/check/operation.h"
#include "mpi/core/search.h"
#include "mpi/errhan/errhan.h"
#include "util/hash.h"
#include "util/list.h"

typedef struct Note {
    Signature signature;
    Mode mode;
    bool can_be_cancelled;
    Caller caller; /* last, since only its used part is sent */
} Note;

/* Marks are empty notes with a message's tag, which are only ever probed for. One on cancels says
 * that the sender's notes with that tag may be out of step with its messages. One on finalizing
 * says that it will cancel nothing any more. */
static void send_mark(const Sending *sending, Note_use mark)
{
    if (sending->comm && notes_reach(sending->comm, sending->dest))
        note_send(sending->comm, mark, sending->dest, sending->tag, "", 0);
}

static bool has_mark(const MPIR_Comm *comm, int source, int tag, Note_use mark)
{
    MPID_Comm notes = notes_of(comm, mark);
    return MPID_Probe(source, tag, &notes, &(MPID_Status){0}, NULL);
}

/* ---- Sending ---- */

/* A buffered send is over at once. Its note goes synchronously, to show when it is received. */
typedef struct Receipt {
    MPID_Request request; /* first, so that it points to the whole */
    MPID_Link link;
    MPID_Comm notes;
    Sending sending; /* with a reference to the communicator */
    Note note;
} Receipt;

static MPID_Link awaited_receipts = LIST_EMPTY_AT(awaited_receipts);
/* A receive may take the note of a cancelled send in place of its own. That one then stays, so a
 * receipt that does not come proves nothing. */
static bool has_cancelled;

static void on_receipt(MPID_Request *request)
{
    Receipt *receipt = (Receipt *)request;
    list_remove(&receipt->link);
    MPIR_Release_guarded(receipt->sending.comm);
    free(receipt);
}

static void send_for_receipt(const Sending *sending, const Note *note, size_t length)
{
    Receipt *receipt = check_allocate(NULL, 1, sizeof *receipt);
    *receipt = (Receipt){
        .notes = notes_of(sending->comm, NOTES_ON_MESSAGES), .sending = *sending, .note = *note};
    MPIR_Retain_guarded(sending->comm);
    list_append(&awaited_receipts, &receipt->link);
    const MPID_Data data = MPID_Data_host(&receipt->note, length);
    MPID_Isend(&data, sending->dest, sending->tag, &receipt->notes, MPID_SEND_SYNCHRONOUS,
               &receipt->request);
    MPID_Request_notify(&receipt->request, on_receipt);
}

static void announce(const Sending *sending)
{
    if (!sending->comm || !notes_reach(sending->comm, sending->dest))
        return;
    Note note = {sending->signature, sending->mode, sending->can_be_cancelled, {0}};
    const size_t length = offsetof(Note, caller) + caller_fill(&note.caller, sending->call);
    if (sending->mode == MODE_BUFFERED && is_checked(TOPIC_MESSAGES) && !has_cancelled)
        send_for_receipt(sending, &note, length);
    else
        note_send(sending->comm, NOTES_ON_MESSAGES, sending->dest, sending->tag, &note, length);
}

/* The note goes first, so that a receive that is done need not wait for its sender any more. But a
 * buffered send may well fail, and its note waits until it has not. */
void sending_prepare(const Sending *sending)
{
    if (sending->mode != MODE_BUFFERED)
        announce(sending);
}

int sending_started(const Sending *sending, int error)
{
    if (sending->mode == MODE_BUFFERED && !error)
        announce(sending);
    else if (sending->mode != MODE_BUFFERED && error)
        sending_cancel(sending);
    return error;
}

void sending_cancel(const Sending *sending)
{
    has_cancelled |= sending->comm != NULL;
    send_mark(sending, NOTES_ON_CANCELS);
}

/* ---- Finding a receive's note ---- */

typedef struct Slot {
    MPID_Request request; /* for the note; first, so that it points to the whole */
    MPID_Comm notes;
    MPIR_Comm *comm; /* a reference */
    int source, tag; /* as they were posted */
    uint64_t serial;
    const MPID_Status *matched; /* the receive's: its source is a rank once it has a message */
    MPID_Status probed;         /* in place of that, where there is no request */
    Receiving freed;            /* a copy, once the receive's request is gone */
    enum { SLOT_POSTED, SLOT_ASKED, SLOT_UNUSED } stage;
    MPID_Link link; /* while it is posted */
    Note note;
} Slot;

static MPID_Link *posted_with(const Slot *like, int source, int tag)
{
    static MPID_Link buckets[4096];
    const uint64_t key = hash_number(like->notes.context, (uint64_t)source << 32 ^ (uint32_t)tag);
    MPID_Link *bucket = &buckets[key % COUNT_OF(buckets)];
    if (!bucket->next)
        list_init(bucket);
    return bucket;
}

/* The first posted slot, if any is before this one, whose receive would match the same message. */
static Slot *first_rival(const Slot *slot)
{
    Slot *first = NULL;
    for (int wildcards = 0; wildcards < 4 && slot->matched->source >= 0; wildcards++) {
        const int source = wildcards & 1 ? MPID_ANY_SOURCE : slot->matched->source;
        const int tag = wildcards & 2 ? MPID_ANY_TAG : slot->matched->tag;
        LIST_FOR_EACH (link, posted_with(slot, source, tag)) {
            Slot *other = CONTAINER_OF(link, Slot, link);
            if (other->serial >= (first ? first : slot)->serial)
                break;
            if (other->comm == slot->comm && other->source == source && other->tag == tag)
                first = other;
        }
    }
    return first;
}

static void ask_for_note(Slot *slot)
{
    while (slot->stage == SLOT_POSTED) {
        Slot *next = slot;
        for (Slot *rival; (rival = first_rival(next));)
            next = rival;
        list_remove(&next->link);
        next->stage = notes_reach(next->comm, next->matched->source) ? SLOT_ASKED : SLOT_UNUSED;
        const MPID_Data data = MPID_Data_host(&next->note, sizeof next->note);
        if (next->stage == SLOT_ASKED)
            MPID_Irecv(&data, next->matched->source, next->matched->tag, &next->notes,
                       &next->request);
    }
}

static void free_slot(MPID_Request *request)
{
    MPIR_Release_guarded(((Slot *)request)->comm);
    free(request);
}

static void close_slot(Receiving *receiving)
{
    Slot *slot = receiving->slot;
    receiving->slot = NULL;
    ask_for_note(slot);
    if (slot->stage == SLOT_ASKED && !slot->request.done)
        MPID_Request_notify(&slot->request, free_slot);
    else
        free_slot(&slot->request);
}

/* Whether the slot has a note, and it is certain to be that of the message. */
static bool has_note(const Slot *slot)
{
    if (slot->stage != SLOT_ASKED || !slot->request.done || slot->request.status.error)
        return false;
    const bool is_truncated = MPIR_Class_of(slot->matched->error) == MPI_ERR_TRUNCATE;
    return (is_truncated || (MPI_Count)slot->matched->bytes == slot->note.signature.bytes) &&
           !has_mark(slot->comm, slot->matched->source, slot->matched->tag, NOTES_ON_CANCELS);
}

/* ---- Receiving ---- */

/* A probe sees only the messages that progress has fetched. */
void receiving_prepare(Receiving *receiving)
{
    if (!receiving->comm || !is_checked(TOPIC_MESSAGES))
        return;
    MPID_Progress();
    receiving->is_late = MPID_Probe(receiving->source, receiving->tag, &receiving->comm->device,
                                    &(MPID_Status){0}, NULL);
}

static Slot *open_slot(Receiving *receiving)
{
    static uint64_t serial;
    Slot *slot = receiving->slot = check_allocate(NULL, 1, sizeof *slot);
    slot->notes = notes_of(receiving->comm, NOTES_ON_MESSAGES);
    slot->comm = MPIR_Retain_guarded(receiving->comm);
    slot->source = receiving->source;
    slot->tag = receiving->tag;
    slot->serial = serial++;
    slot->stage = SLOT_POSTED;
    list_append(posted_with(slot, slot->source, slot->tag), &slot->link);
    return slot;
}

void receiving_posted(Receiving *receiving, const MPID_Status *status)
{
    if (receiving->comm)
        open_slot(receiving)->matched = status;
}

bool receiving_is_unmatched(const Receiving *receiving)
{
    return receiving->slot && receiving->slot->matched->source < 0;
}

void receiving_probed(Receiving *receiving, int source, int tag, MPI_Count bytes)
{
    receiving->source = source;
    receiving->tag = tag;
    Slot *slot = open_slot(receiving);
    slot->probed = (MPID_Status){source, tag, .bytes = (size_t)bytes};
    slot->matched = &slot->probed;
    ask_for_note(slot);
}

static void describe_message(Report *report, const Slot *slot, const char *fault)
{
    report_begin(report, "%s, with tag %d on %s", fault, slot->matched->tag,
                 phrase_of_comm(slot->comm).text);
    report_caller(report, &slot->note.caller, ", which sends %s to rank %d",
                  phrase_of_signature(&slot->note.signature).text, MPIR_Process.rank);
}

static void accuse(const Receiving *receiving, Topic topic, const char *fault)
{
    if (!is_checked(topic) || !has_note(receiving->slot))
        return;
    Report report;
    describe_message(&report, receiving->slot, fault);
    report_call(&report, receiving->call, ", which expects %s",
                phrase_of_data(receiving->count, receiving->type).text);
    report_end(&report, topic);
}

/* A program that handles errors itself gets MPI_ERR_TRUNCATE, as it does without checks. */
static void judge(const Receiving *receiving, const Note *note)
{
    if (note->signature.bytes > receiving->count * receiving->type->size) {
        if (MPIR_Errors_are_fatal(&receiving->comm->object))
            accuse(receiving, TOPIC_SIGNATURES, "a message is too long for its receive");
    } else if (!signature_fits(&note->signature, receiving->count, receiving->type)) {
        accuse(receiving, TOPIC_SIGNATURES, "a send and its receive differ in type signature");
    }
    if (note->mode == MODE_READY && receiving->is_late)
        accuse(receiving, TOPIC_MESSAGES, "a ready send came before its receive was posted");
}

void receiving_check(Receiving *receiving)
{
    Slot *slot = receiving->slot;
    if (!slot)
        return;
    ask_for_note(slot);
    if (slot->stage == SLOT_ASKED && MPID_Wait(&slot->request) == MPID_SUCCESS)
        judge(receiving, &slot->note);
    close_slot(receiving);
}

static void judge_freed(MPID_Request *request)
{
    Slot *slot = (Slot *)request;
    if (has_note(slot))
        judge(&slot->freed, &slot->note);
    MPIR_Release(slot->freed.type);
    free_slot(request);
}

/* Progress calls this, and so it must not wait for the note. */
void receiving_check_freed(Receiving *receiving)
{
    Slot *slot = receiving->slot;
    if (!slot || !receiving->type)
        return;
    ask_for_note(slot);
    if (slot->stage != SLOT_ASKED)
        return;
    slot->probed = *slot->matched;
    slot->matched = &slot->probed;
    slot->freed = *receiving;
    receiving->slot = NULL;
    receiving->type = NULL;
    if (slot->request.done)
        judge_freed(&slot->request);
    else
        MPID_Request_notify(&slot->request, judge_freed);
}

void receiving_end(Receiving *receiving)
{
    if (receiving->slot)
        close_slot(receiving);
    MPIR_Release(receiving->type);
}

/* ---- The end ---- */

/* A rank in MPI_Finalize posts no more receives. This has a probe for each of its communicators. */
static struct {
    MPID_Hook hook;
    Receiving *probes;
    size_t count;
} lookout;

static void look_for_stray(Receiving *probe)
{
    MPID_Status stray;
    if (!probe->slot &&
        MPID_Probe(MPID_ANY_SOURCE, MPID_ANY_TAG, &probe->comm->device, &stray, NULL) &&
        !stray.error)
        receiving_probed(probe, stray.source, stray.tag, (MPI_Count)stray.bytes);
    if (!probe->slot || !has_note(probe->slot))
        return;
    if (probe->slot->note.can_be_cancelled &&
        !has_mark(probe->comm, probe->source, MPID_ANY_TAG, NOTES_ON_FINALIZING))
        return;
    Report report;
    describe_message(&report, probe->slot, "a message is never received");
    report_end(&report, TOPIC_MESSAGES);
}

static bool look_for_strays(MPID_Hook *hook)
{
    (void)hook;
    for (size_t i = 0; i < lookout.count; i++)
        look_for_stray(&lookout.probes[i]);
    return false;
}

static bool add_probe(const void *object, const void *unused)
{
    (void)unused;
    MPIR_Comm *comm = (MPIR_Comm *)object;
    if ((MPIR_Is_predefined(comm) || comm->object.owned > 0) && comm->group &&
        !comm->group->session) {
        lookout.probes = check_allocate(lookout.probes, lookout.count + 1, sizeof *lookout.probes);
        lookout.probes[lookout.count++] = (Receiving){.comm = comm};
    }
    return false;
}

static bool is_of_world(const MPIR_Comm *comm)
{
    return comm && !comm->group->session;
}

static void mark_freed_send(MPIR_Check *operation)
{
    if (operation->is_freed && is_of_world(operation->sending.comm))
        send_mark(&operation->sending, NOTES_ON_FINALIZING);
}

static const Sending *unreceived; /* what the two below have found */

static void find_freed_send(MPIR_Check *operation)
{
    if (operation->is_freed && !operation->request->device.done &&
        is_of_world(operation->sending.comm))
        unreceived = &operation->sending;
}

static bool are_all_received(void *unused)
{
    (void)unused;
    unreceived = NULL;
    LIST_FOR_EACH (link, &awaited_receipts) {
        const Receipt *receipt = CONTAINER_OF(link, Receipt, link);
        if (!has_cancelled && !receipt->request.done && is_of_world(receipt->sending.comm)) {
            unreceived = &receipt->sending;
            return false;
        }
    }
    operations_visit(find_freed_send);
    return !unreceived;
}

static void explain_unreceived(void *unused)
{
    if (!are_all_received(unused))
        MPID_Explain(MPID_NEED_RECEIVE, &unreceived->comm->device, unreceived->dest,
                     unreceived->tag);
}

void messages_begin_end(void)
{
    if (!is_checked(TOPIC_MESSAGES))
        return;
    MPIR_Object_search(MPIR_KIND_COMM, add_probe, NULL);
    lookout.hook.run = look_for_strays;
    MPID_Hook_add(&lookout.hook);
    operations_visit(mark_freed_send);
    (void)MPID_Wait_for(are_all_received, explain_unreceived, NULL, NULL);
}

/* Every send has been matched by now, unless sends may be buffered. */
static void check_freed_receive(MPIR_Check *operation)
{
    const Receiving *receiving = &operation->receiving;
    if (!operation->is_freed || operation->request->device.done ||
        !receiving_is_unmatched(receiving) || !is_of_world(receiving->comm) ||
        !notes_reach_all(receiving->comm))
        return;
    Report report;
    report_begin(&report, "a receive never gets a message, on %s",
                 phrase_of_comm(receiving->comm).text);
    report_call(&report, receiving->call, ", and frees the request");
    report_end(&report, TOPIC_MESSAGES);
}

void messages_end(void)
{
    if (!is_checked(TOPIC_MESSAGES))
        return;
    look_for_strays(NULL);
    MPID_Hook_remove(&lookout.hook);
    for (size_t i = 0; i < lookout.count; i++)
        receiving_end(&lookout.probes[i]);
    free(lookout.probes);
    if (is_checked(TOPIC_BUFFERING))
        operations_visit(check_freed_receive);
}
