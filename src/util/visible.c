#include "util/visible.h"

#include <stdio.h>
#include <string.h>

#include "util/basics.h"

static bool deceives(unsigned code)
{
    static const unsigned ranges[][2] = {
        {0x0000, 0x001F},   /* controls */
        {0x007F, 0x00A0},   /* more controls, and the no-break space */
        {0x00AD, 0x00AD},   /* the soft hyphen */
        {0x061C, 0x061C},   /* a mark of direction */
        {0x1680, 0x1680},   /* a space */
        {0x180B, 0x180F},   /* selectors of variants */
        {0x2000, 0x201F},   /* spaces, joiners, dashes and curled quotes */
        {0x2028, 0x202F},   /* separators, and marks of direction */
        {0x205F, 0x206F},   /* the word joiner and its kind */
        {0x2212, 0x2212},   /* minus */
        {0x2800, 0x2800},   /* blank Braille */
        {0x3000, 0x3000},   /* the ideographic space */
        {0x3164, 0x3164},   /* a filler */
        {0xFE00, 0xFE0F},   /* selectors of variants */
        {0xFEFF, 0xFF5E},   /* the byte order mark, and ASCII in full width */
        {0xE0000, 0xE01EF}, /* tags */
    };
    for (size_t i = 0; i < COUNT_OF(ranges); i++)
        if (code >= ranges[i][0] && code <= ranges[i][1])
            return true;
    return false;
}

/* Returns the length of the character at `text`, or 0 if it is not UTF-8. mbrtowc would need a
 * locale to be installed. */
static int decode(const unsigned char *text, unsigned *code)
{
    *code = text[0];
    if (text[0] < 0x80)
        return 1;
    if (text[0] < 0xC2 || text[0] > 0xF4)
        return 0;
    const int length = text[0] < 0xE0 ? 2 : text[0] < 0xF0 ? 3 : 4;
    *code &= 0x7FU >> length;
    for (int i = 1; i < length; i++) {
        if ((text[i] & 0xC0) != 0x80)
            return 0;
        *code = *code << 6 | (text[i] & 0x3FU);
    }
    return length;
}

void visible_copy(char *to, const char *text)
{
    while (*text) {
        unsigned code;
        const int length = decode((const unsigned char *)text, &code);
        if (length == 0)
            to += sprintf(to, "<0x%02X>", (unsigned char)*text);
        else if (deceives(code))
            to += sprintf(to, "<U+%04X>", code);
        else
            to = mempcpy(to, text, (size_t)length);
        text += length > 0 ? length : 1;
    }
    *to = '\0';
}
