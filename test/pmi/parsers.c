/* The parsers of the client and of what people type: known answers, limits, and seeded noise. */
// test: sources=wire/block_syntax.c,pmi/pmi1/mapping.c,wire/message.c,util/text.c
#include <errno.h>
#include <sys/socket.h>
#include <unistd.h>

#include "pmi/pmi1/mapping.h"
#include "support/check.h"
#include "util/text.h"
#include "wire/block_syntax.h"
#include "wire/message.h"

enum { ROUNDS = 20000, NOISE_SIZE = 256 };

static uint64_t seed = 4;

static void make_noise(char text[NOISE_SIZE], const char *const *pieces, int count)
{
    size_t length = 0;
    text[0] = '\0';
    for (int left = random_below(&seed, 12); left > 0; left--)
        length += (size_t)snprintf(text + length, NOISE_SIZE - length, "%s",
                                   pieces[random_below(&seed, count)]);
}

static void test_text(void)
{
    static const char *const good[] = {"64k", "64K", "64KiB", "64 kb", "65536", "65536B"};
    static const char *const bad[] = {
        "", "k", "-1", " 1", "1.5k", "1x", "1kk", "16777216T", "99999999999999999999"};
    size_t bytes;
    for (int i = 0; i < COUNT_OF(good); i++)
        CHECK(text_parse_size(good[i], &bytes) && bytes == 65536);
    for (int i = 0; i < COUNT_OF(bad); i++)
        CHECK(!text_parse_size(bad[i], &bytes) && bytes == 65536);

    static const char *const names[] = {"SPIN_TIME", "STATS", "PIN"};
    CHECK(text_nearest("spin_tiem", names, 3) == names[0]);
    CHECK(text_nearest("STAT", names, 3) == names[1]);
    CHECK(text_nearest("COLOUR", names, 3) == NULL);
}

static void test_mapping(void)
{
    int nodes[7];
    CHECK(mapping_parse("(vector,(0,2,2),(2,1,1))", nodes, 7));
    CHECK(memcmp(nodes, (int[]){0, 0, 1, 1, 2, 0, 0}, sizeof nodes) == 0);
    CHECK(!mapping_parse("(vector)", nodes, 7));
    CHECK(!mapping_parse("(vector,(9,1,1))", nodes, 7));

    static const char *const pieces[] = {
        ",(0,1,2)", ",(1,99999999999,1)", ",(", ")", ")", ",", "0", "-1", "6"};
    for (int round = 0; round < ROUNDS; round++) {
        char text[NOISE_SIZE + 8] = "(vector";
        make_noise(text + strlen(text), pieces, COUNT_OF(pieces));
        if (mapping_parse(text, nodes, 7))
            for (int rank = 0; rank < 7; rank++)
                CHECK(nodes[rank] >= 0 && nodes[rank] < 7);
    }
}

static void test_blocks(void)
{
    static block_definition blocks[BLOCK_MAX_LIST];
    char why[BLOCK_WHY_SIZE], text[(BLOCK_MAX_LIST + 1) * 16];
    size_t count, length = 0;
    CHECK(block_parse_list(" a = core:6, memory:2G ;; b=GPU:1;", blocks, &count, why) &&
          count == 2);
    CHECK(blocks[0].units[1].type == PMI_UNIT_MEMORY && blocks[0].units[1].count == 2UL << 30);
    CHECK(strcmp(blocks[1].name, "b") == 0 && blocks[1].unit_count == 1);
    CHECK(!block_parse_list("a=core:1;a=core:1", blocks, &count, why) && strstr(why, "twice"));
    for (int i = 0; i <= BLOCK_MAX_LIST; i++)
        length += (size_t)sprintf(text + length, "b%d=core:1;", i);
    CHECK(!block_parse_list(text, blocks, &count, why) && strstr(why, "at most 64"));

    sprintf(text, "%*s", BLOCK_MAX_TEXT + 1, "a=core:1");
    CHECK(!block_parse(text, blocks, why) && strstr(why, "at most 1024"));
    CHECK(block_parse(text + 1, blocks, why));

    static const char *const pieces[] = {"a=", "b=", "core:1", "gpu:2", "memory:", "4G",
                                         "0",  ",",  ";",      ":",     " ",       "\xff"};
    for (int round = 0; round < ROUNDS; round++) {
        make_noise(text, pieces, COUNT_OF(pieces));
        why[0] = '\0';
        bool parsed = block_parse_list(text, blocks, &count, why);
        CHECK(parsed == (why[0] == '\0'));
        for (size_t i = 0; parsed && i < count; i++)
            CHECK(blocks[i].name[0] && blocks[i].unit_count > 0 && blocks[i].units[0].count > 0);
    }
}

static void check_round_trip(const int ends[2], wire_reader *reader, const char *text, bool lines)
{
    wire_writer writer = lines ? wire_begin_lines("test") : wire_begin("test");
    wire_add_text(&writer, "text", text);
    wire_add(&writer, "rc=%d", -3);
    CHECK_EQ(wire_send(&writer, ends[0], NULL), 0);
    wire_message message;
    while (!wire_next(reader, &message))
        CHECK_EQ(wire_receive(reader, ends[1], NULL), 0);
    CHECK(strcmp(wire_unescape(wire_get(&message, "text")), text) == 0);
    CHECK_EQ(wire_get_int(&message, "rc", 0), -3);
}

static void test_wire(void)
{
    static const char *const pieces[] = {"cmd=",    "mcmd=", "\nendcmd\n", "\n",  " ",
                                         "%",       "%0",    "%41",        "=",   " rc=1",
                                         " unit0=", "2:",    "7",          "\xff"};
    int ends[2];
    char text[NOISE_SIZE];
    wire_reader reader = {0};
    wire_message message;
    CHECK(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
    for (int round = 0; round < ROUNDS; round++) {
        make_noise(text, pieces, COUNT_OF(pieces));
        check_round_trip(ends, &reader, text, round % 2);

        /* Whatever came before, the reader is in step again after the end of a message. */
        CHECK(dprintf(ends[0], "%s\nendcmd\n", text) > 0);
        while (wire_receive(&reader, ends[1], NULL) == 0) {
            pmi_unit units[PMI_MAX_UNITS];
            while (wire_next(&reader, &message)) {
                wire_get_units(&message, units, &(size_t){0});
                wire_unescape(wire_get(&message, "cmd"));
            }
        }
    }

    int error = 0;
    for (int sent = 0; error == 0 && sent <= WIRE_MAX_MESSAGE; sent += 100) {
        CHECK(dprintf(ends[0], "%100s", "") == 100);
        error = wire_receive(&reader, ends[1], NULL);
    }
    CHECK_EQ(error ? error : wire_receive(&reader, ends[1], NULL), EMSGSIZE);
    wire_reader_free(&reader);
}

int main(void)
{
    test_text();
    test_mapping();
    test_blocks();
    test_wire();
    return 0;
}
