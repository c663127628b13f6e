#include "hang/entry.h"

#include <inttypes.h>
#include <stdlib.h>

#include "wire/source.h"

#define END_TEXT(array) ((array)[sizeof(array) - 1] = '\0')

static int at_most(int count, int most)
{
    return count >= 0 && count <= most ? count : 0;
}

void entry_make_safe(hang_entry *entry)
{
    hang_account *account = &entry->account;
    END_TEXT(account->call);
    END_TEXT(account->text);
    END_TEXT(account->collective);
    account->awaited_count = at_most(account->awaited_count, HANG_MAX_AWAITED);
    account->frame_count = at_most(account->frame_count, HANG_MAX_FRAMES);
    for (int i = 0; i < account->frame_count; i++)
        END_TEXT(account->frames[i].file);
}

/* A frame without an address has text that is ready for people. */
static void write_place(const hang_frame *frame, char place[SOURCE_PLACE_SIZE])
{
    if (frame->address == 0)
        snprintf(place, SOURCE_PLACE_SIZE, "%s", frame->file);
    else
        snprintf(place, SOURCE_PLACE_SIZE, "%s+%#" PRIx64, frame->file, frame->address);
}

void entries_find_lines(hang_entry *entries, size_t count)
{
    const size_t most = count * HANG_MAX_FRAMES + 1;
    struct site {
        hang_frame *frame;
        char place[SOURCE_PLACE_SIZE];
    } *sites = calloc(most, sizeof *sites);
    const char **places = calloc(most, sizeof *places);
    char **texts = calloc(most, sizeof *texts);
    size_t used = 0;
    for (size_t i = 0; sites && places && texts && i < count; i++)
        for (int depth = 0; depth < entries[i].account.frame_count; depth++, used++) {
            sites[used].frame = &entries[i].account.frames[depth];
            write_place(sites[used].frame, sites[used].place);
            places[used] = sites[used].place;
        }
    source_describe_all(places, used, texts);
    for (size_t i = 0; i < used; i++) {
        if (texts[i]) {
            sites[i].frame->address = 0;
            snprintf(sites[i].frame->file, sizeof sites[i].frame->file, "%s", texts[i]);
        }
        free(texts[i]);
    }
    free(sites);
    free(places);
    free(texts);
}

void entry_print_frames(FILE *out, const hang_entry *entry)
{
    for (int i = 0; i < entry->account.frame_count; i++) {
        char place[SOURCE_PLACE_SIZE];
        write_place(&entry->account.frames[i], place);
        fprintf(out, "    %s %s\n", i == 0 ? "at" : "from", place);
    }
}

void entry_print(FILE *out, const hang_entry *entry)
{
    const hang_account *account = &entry->account;
    fprintf(out, " %s in %s\n%s", account->is_polling ? "polls" : "waits", account->call,
            account->text);
    entry_print_frames(out, entry);
}

/* In one write, so that the ranks' reports do not mix. */
void entry_report_alone(hang_entry *entry, int seconds)
{
    char text[sizeof *entry + 512] = "";
    FILE *out = fmemopen(text, sizeof text, "w");
    if (!out)
        return;
    entries_find_lines(entry, 1);
    fprintf(out, "sluice: rank %d (pid %d) has waited for %d s in %s\n%s", entry->rank, entry->pid,
            seconds, entry->account.call, entry->account.text);
    entry_print_frames(out, entry);
    fclose(out);
    fputs(text, stderr);
    fflush(stderr);
}
