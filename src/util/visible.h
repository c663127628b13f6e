/* Showing what a user typed, when the fault may be a character that cannot be seen. */
#ifndef SLUICE_VISIBLE_H
#define SLUICE_VISIBLE_H

enum { VISIBLE_GROWTH = 8 };

/* Copies UTF-8 text. A character that is invisible, or that passes for a space, a hyphen or a
 * quote, becomes its code, as in <U+00A0>; a byte that is not UTF-8 becomes <0xA0>. `to` has room
 * for VISIBLE_GROWTH times the size of the text. */
void visible_copy(char *to, const char *text);

#endif
