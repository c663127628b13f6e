/* The framing of the PMI-1 wire, for both its ends. A message is a line of fields,
 *
 *     cmd=put kvsname=job key=k value=v
 *
 * except that a spawn request has a field a line, from "mcmd=spawn" to "endcmd". The protocol has
 * no quoting, so free text travels with its awkward bytes written as %XX. */
#ifndef SLUICE_WIRE_MESSAGE_H
#define SLUICE_WIRE_MESSAGE_H

#include "wire/terms.h"

enum {
    WIRE_MAX_MESSAGE = 256 * 1024, /* a longer one is refused */
    WIRE_MAX_DESCRIPTORS = 3,
};

/* Descriptors that travel with a message. */
typedef struct wire_descriptors {
    int count;
    int fds[WIRE_MAX_DESCRIPTORS];
} wire_descriptors;

/* ---- Reading ---- */

/* Starts as all zeroes. */
typedef struct wire_reader {
    char *bytes;
    size_t taken, length, capacity;
} wire_reader;

/* Points into its reader, and is valid until that receives again. */
typedef struct wire_message {
    char *fields; /* each "key=value", ended by a NUL */
    size_t length;
} wire_message;

/* Takes in what has arrived, without blocking. Returns 0 or an errno: EAGAIN if nothing has, EPIPE
 * at the end, EMSGSIZE past the limit. Descriptors are dropped if `passed` is NULL. */
int wire_receive(wire_reader *reader, int fd, wire_descriptors *passed);
/* False if no whole message has been received. */
bool wire_next(wire_reader *reader, wire_message *message);
void wire_reader_free(wire_reader *reader);

/* A field's value as it was sent, or NULL. */
char *wire_get(const wire_message *message, const char *key);
int wire_get_int(const wire_message *message, const char *key, int fallback);
bool wire_has(const wire_message *message, const char *key, const char *value);
/* False if they are malformed, or too many. */
bool wire_get_units(const wire_message *message, pmi_unit units[PMI_MAX_UNITS], size_t *count);
/* Undoes the escapes of wire_add_text, in place. NULL stays NULL. */
char *wire_unescape(char *text);

/* ---- Writing: an error while a message is built is kept, and wire_send returns it ---- */

typedef struct wire_writer {
    char *bytes;
    size_t length, capacity;
    char separator;
    int error;
} wire_writer;

wire_writer wire_begin(const char *command);
wire_writer wire_begin_lines(const char *command);
/* Adds "key=value" as `format` makes it. */
void wire_add(wire_writer *writer, const char *format, ...) __attribute__((format(printf, 2, 3)));
/* Adds free text; nothing if it is NULL. */
void wire_add_text(wire_writer *writer, const char *key, const char *text);
void wire_add_units(wire_writer *writer, const pmi_unit *units, size_t count);
/* Sends and frees the message. Returns 0 or an errno. `passed` may be NULL. */
int wire_send(wire_writer *writer, int fd, const wire_descriptors *passed);
/* Frees the message unsent. Returns the errno with which wire_send would have refused it, or 0. */
int wire_discard(wire_writer *writer);

/* Sends bytes, or receives them, with descriptors attached. As send(2) and recv(2). */
long wire_send_bytes(int fd, const void *bytes, size_t length, const wire_descriptors *passed);
long wire_receive_bytes(int fd, void *bytes, size_t length, int flags, wire_descriptors *passed);

#endif
