#include "wire/message.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "util/text.h"

#define LINES_START "mcmd="
#define LINES_END "\nendcmd\n"

/* Makes room for `needed` bytes. Returns 0 or an errno. */
static int reserve(char **bytes, size_t *capacity, size_t needed)
{
    if (needed <= *capacity)
        return 0;
    if (needed > WIRE_MAX_MESSAGE)
        return EMSGSIZE;
    size_t grown = 512;
    while (grown < needed)
        grown *= 2;
    char *moved = realloc(*bytes, grown);
    if (!moved)
        return ENOMEM;
    *bytes = moved;
    *capacity = grown;
    return 0;
}

/* ---- Bytes with descriptors ---- */

typedef union control_buffer {
    struct cmsghdr alignment;
    char bytes[CMSG_SPACE(WIRE_MAX_DESCRIPTORS * sizeof(int))];
} control_buffer;

long wire_send_bytes(int fd, const void *bytes, size_t length, const wire_descriptors *passed)
{
    control_buffer control = {.bytes = {0}};
    struct iovec data = {(void *)bytes, length};
    struct msghdr message = {.msg_iov = &data, .msg_iovlen = 1};
    if (passed && passed->count > 0) {
        size_t size = (size_t)passed->count * sizeof(int);
        message.msg_control = &control;
        message.msg_controllen = CMSG_SPACE(size);
        struct cmsghdr *header = CMSG_FIRSTHDR(&message);
        header->cmsg_len = CMSG_LEN(size);
        header->cmsg_level = SOL_SOCKET;
        header->cmsg_type = SCM_RIGHTS;
        memcpy(CMSG_DATA(header), passed->fds, size);
    }
    return TEMP_FAILURE_RETRY(sendmsg(fd, &message, MSG_NOSIGNAL));
}

long wire_receive_bytes(int fd, void *bytes, size_t length, int flags, wire_descriptors *passed)
{
    control_buffer control;
    struct iovec data = {bytes, length};
    struct msghdr message = {.msg_iov = &data, .msg_iovlen = 1};
    if (passed) {
        message.msg_control = &control;
        /* Without the padding, in which the kernel would put one descriptor more. */
        message.msg_controllen = CMSG_LEN(sizeof passed->fds);
    }
    long received = TEMP_FAILURE_RETRY(recvmsg(fd, &message, flags | MSG_CMSG_CLOEXEC));
    struct cmsghdr *header = received > 0 && passed ? CMSG_FIRSTHDR(&message) : NULL;
    if (header && header->cmsg_level == SOL_SOCKET && header->cmsg_type == SCM_RIGHTS) {
        size_t size = header->cmsg_len - CMSG_LEN(0);
        passed->count = (int)(size / sizeof(int));
        memcpy(passed->fds, CMSG_DATA(header), size);
    }
    return received;
}

/* ---- Reading ---- */

int wire_receive(wire_reader *reader, int fd, wire_descriptors *passed)
{
    if (reader->taken > 0) {
        reader->length -= reader->taken;
        memmove(reader->bytes, reader->bytes + reader->taken, reader->length);
        reader->taken = 0;
    }
    int error = reserve(&reader->bytes, &reader->capacity, reader->length + 1);
    if (error)
        return error;
    long received = wire_receive_bytes(fd, reader->bytes + reader->length,
                                       reader->capacity - reader->length, MSG_DONTWAIT, passed);
    if (received <= 0)
        return received == 0 || errno == ECONNRESET ? EPIPE : errno;
    reader->length += (size_t)received;
    return 0;
}

bool wire_next(wire_reader *reader, wire_message *message)
{
    size_t available = reader->length - reader->taken;
    if (available == 0)
        return false;
    char *start = reader->bytes + reader->taken;
    bool lines =
        available >= strlen(LINES_START) && memcmp(start, LINES_START, strlen(LINES_START)) == 0;
    const char *ending = lines ? LINES_END : "\n";
    char *end = memmem(start, available, ending, strlen(ending));
    if (!end)
        return false;

    size_t length = (size_t)(end - start) + strlen(ending);
    for (size_t i = 0; i < length; i++)
        if (start[i] == '\n' || (start[i] == ' ' && !lines))
            start[i] = '\0';
    reader->taken += length;
    *message = (wire_message){start, length};
    return true;
}

void wire_reader_free(wire_reader *reader)
{
    free(reader->bytes);
    *reader = (wire_reader){0};
}

char *wire_get(const wire_message *message, const char *key)
{
    size_t key_length = strlen(key);
    const char *end = message->fields + message->length;
    for (char *field = message->fields; field < end; field += strlen(field) + 1)
        if (strncmp(field, key, key_length) == 0 && field[key_length] == '=')
            return field + key_length + 1;
    return NULL;
}

int wire_get_int(const wire_message *message, const char *key, int fallback)
{
    int value = fallback;
    text_parse_int(wire_get(message, key), INT_MIN, INT_MAX, &value);
    return value;
}

bool wire_has(const wire_message *message, const char *key, const char *value)
{
    const char *found = wire_get(message, key);
    return found && strcmp(found, value) == 0;
}

bool wire_get_units(const wire_message *message, pmi_unit units[PMI_MAX_UNITS], size_t *count)
{
    for (*count = 0;; ++*count) {
        char key[32];
        snprintf(key, sizeof key, "unit%zu", *count);
        char *text = wire_get(message, key);
        if (!text || *count == PMI_MAX_UNITS)
            return !text;
        units[*count].type = strtoull(text, &text, 10);
        if (*text != ':' || !text_parse_size(text + 1, &units[*count].count))
            return false;
    }
}

char *wire_unescape(char *text)
{
    if (!text)
        return NULL;
    char *to = text;
    const char *from = text;
    while (*from) {
        if (from[0] == '%' && isxdigit((unsigned char)from[1]) &&
            isxdigit((unsigned char)from[2])) {
            *to++ = (char)strtol((char[]){from[1], from[2], '\0'}, NULL, 16);
            from += 3;
        } else {
            *to++ = *from++;
        }
    }
    memset(to, '\0', (size_t)(from - to)); /* so that the remains cannot pass for a field */
    return text;
}

/* ---- Writing ---- */

static void append(wire_writer *writer, const char *bytes, size_t length)
{
    if (!writer->error)
        writer->error = reserve(&writer->bytes, &writer->capacity, writer->length + length);
    if (writer->error || length == 0)
        return;
    memcpy(writer->bytes + writer->length, bytes, length);
    writer->length += length;
}

wire_writer wire_begin(const char *command)
{
    wire_writer writer = {.separator = ' '};
    wire_add(&writer, "cmd=%s", command);
    return writer;
}

wire_writer wire_begin_lines(const char *command)
{
    wire_writer writer = {.separator = '\n'};
    wire_add(&writer, LINES_START "%s", command);
    return writer;
}

void wire_add(wire_writer *writer, const char *format, ...)
{
    char *field;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&field, format, arguments);
    va_end(arguments);
    if (length < 0) {
        writer->error = ENOMEM;
        return;
    }
    if (strchr(field, '\n'))
        writer->error = EILSEQ;
    if (writer->length > 0)
        append(writer, &writer->separator, 1);
    append(writer, field, (size_t)length);
    free(field);
}

void wire_add_text(wire_writer *writer, const char *key, const char *text)
{
    if (!text)
        return;
    wire_add(writer, "%s=", key);
    for (; *text; text++) {
        unsigned char byte = (unsigned char)*text;
        if (byte > ' ' && byte <= '~' && !strchr("%=\\", byte)) {
            append(writer, text, 1);
        } else {
            char escape[4];
            snprintf(escape, sizeof escape, "%%%02X", byte);
            append(writer, escape, 3);
        }
    }
}

void wire_add_units(wire_writer *writer, const pmi_unit *units, size_t count)
{
    for (size_t i = 0; i < count; i++)
        wire_add(writer, "unit%zu=%" PRIu64 ":%zu", i, units[i].type, units[i].count);
}

static int finish(wire_writer *writer)
{
    const char *ending = writer->separator == '\n' ? LINES_END : "\n";
    append(writer, ending, strlen(ending));
    return writer->error;
}

int wire_discard(wire_writer *writer)
{
    const int error = finish(writer);
    free(writer->bytes);
    *writer = (wire_writer){0};
    return error;
}

int wire_send(wire_writer *writer, int fd, const wire_descriptors *passed)
{
    int error = finish(writer);
    for (size_t sent = 0; !error && sent < writer->length; passed = NULL) {
        long count = wire_send_bytes(fd, writer->bytes + sent, writer->length - sent, passed);
        if (count < 0)
            error = errno;
        else
            sent += (size_t)count;
    }
    free(writer->bytes);
    *writer = (wire_writer){0};
    return error;
}
