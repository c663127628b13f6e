/* Places in a program, and their source lines.
 *
 * A place is a short text that means the same in any process that sees the same files. That of
 * compiled code is "/src/halo+0x12f4", with the address as the file gives it. Any other text is
 * ready for people as it is, such as a script's "/src/halo.py:31, in exchange". */
#ifndef SLUICE_WIRE_SOURCE_H
#define SLUICE_WIRE_SOURCE_H

#include <stddef.h>

enum { SOURCE_PLACE_SIZE = 544 }; /* with its final zero */

/* Writes the place of an address in one of this process's objects. */
struct link_map;
void source_place_of(const struct link_map *object, const void *address,
                     char place[SOURCE_PLACE_SIZE]);

/* Gives each place a text such as "/src/halo.c:31, in exchange", which the caller frees; or NULL
 * without memory. It runs addr2line once for each file, and keeps the place where that finds no
 * line. */
void source_describe_all(const char *const places[], size_t count, char *texts[]);
/* The same for one, into the caller's memory. Returns `text`. */
const char *source_describe(const char *place, char *text, size_t size);

#endif
