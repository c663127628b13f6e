/* Values and names. The wire carries short texts, so bytes go in hexadecimal and in pieces, under
 * the keys KEY.RANK.0, KEY.RANK.1 and so on. A piece starts with '+' if another follows, and
 * otherwise with '.'. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "pmi/pmi1/link.h"

#define PIECE_KEY "%s.%d.%zu"

static int put_piece(const char *key, size_t piece, const char *text)
{
    wire_writer request = wire_begin("put");
    wire_add(&request, "kvsname=%s key=" PIECE_KEY " value=%s", the_link.job, key, the_link.rank,
             piece, text);
    return pmi1_ask(&request, NULL, PMI_ERROR);
}

int pmi1_put(const char *key, const void *value, size_t length)
{
    static const char digits[] = "0123456789abcdef";
    char *text = malloc(the_link.max_value + 4);
    if (!text)
        return pmi_out_of_memory();
    const unsigned char *bytes = value;
    size_t done = 0, piece = 0;
    int status;
    do {
        char *end = text + 1;
        for (; done < length && end <= text + the_link.max_value; done++) {
            *end++ = digits[bytes[done] >> 4];
            *end++ = digits[bytes[done] & 15];
        }
        *end = '\0';
        text[0] = done < length ? '+' : '.';
        status = put_piece(key, piece++, text);
    } while (status == PMI_OK && done < length);
    free(text);
    return status;
}

int pmi1_get_raw(const char *key, char **value)
{
    wire_writer request = wire_begin("get");
    wire_add(&request, "kvsname=%s key=%s", the_link.job, key);
    return pmi1_ask_field(&request, "value", value, PMI_ERR_NOT_FOUND);
}

static int digit_value(char digit)
{
    return digit <= '9' ? digit - '0' : digit - 'a' + 10;
}

static int append_piece(const char *text, unsigned char **bytes, size_t *length)
{
    if (text[0] != '+' && text[0] != '.')
        return pmi_fail(PMI_ERROR, "the launcher returned a damaged value");
    size_t count = strlen(++text) / 2;
    unsigned char *grown = realloc(*bytes, *length + count + 1);
    if (!grown)
        return pmi_out_of_memory();
    for (size_t i = 0; i < count; i++, text += 2)
        grown[(*length)++] = (unsigned char)(digit_value(text[0]) * 16 + digit_value(text[1]));
    *bytes = grown;
    return PMI_OK;
}

int pmi1_get(int rank, const char *key, void **value, size_t *length)
{
    unsigned char *bytes = NULL;
    size_t size = 0, piece = 0;
    char piece_key[80], *text;
    do {
        snprintf(piece_key, sizeof piece_key, PIECE_KEY, key, rank, piece++);
        int status = pmi1_get_raw(piece_key, &text);
        if (status == PMI_OK)
            status = append_piece(text, &bytes, &size);
        if (status != PMI_OK) {
            free(bytes);
            return status;
        }
    } while (text[0] == '+');
    *value = bytes;
    *length = size;
    return PMI_OK;
}

static int copy_text(char *escaped, char **text)
{
    char *copy = strdup(wire_unescape(escaped));
    if (!copy)
        return pmi_out_of_memory();
    *text = copy;
    return PMI_OK;
}

int pmi1_get_preput(const char *key, char **value)
{
    char *escaped;
    TRY(pmi1_get_raw(key, &escaped));
    return copy_text(escaped, value);
}

int pmi1_publish(const char *service, const char *port)
{
    wire_writer request = wire_begin("publish_name");
    wire_add_text(&request, "service", service);
    wire_add_text(&request, "port", port);
    return pmi1_ask(&request, NULL, PMI_ERR_EXISTS);
}

int pmi1_lookup(const char *service, char **port)
{
    wire_writer request = wire_begin("lookup_name");
    wire_add_text(&request, "service", service);
    char *escaped;
    TRY(pmi1_ask_field(&request, "port", &escaped, PMI_ERR_NOT_FOUND));
    return copy_text(escaped, port);
}

int pmi1_unpublish(const char *service)
{
    wire_writer request = wire_begin("unpublish_name");
    wire_add_text(&request, "service", service);
    return pmi1_ask(&request, NULL, PMI_ERR_NOT_FOUND);
}
