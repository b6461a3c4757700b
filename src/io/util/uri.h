/* Percent-encoding in URIs, such as %20. */
#ifndef BARY_IO_UTIL_URI_H
#define BARY_IO_UTIL_URI_H

#include <ctype.h>
#include <stdlib.h>

/* Decodes one byte and advances `*text`. A % that starts no valid escape is literal, since some
 * exporters do not encode names. */
static inline unsigned char decode_uri_byte(const char **text) {
    const char *cursor = *text;
    int is_escape =
        *cursor == '%' && isxdigit((unsigned char)cursor[1]) && isxdigit((unsigned char)cursor[2]);
    *text += is_escape ? 3 : 1;
    return (unsigned char)(is_escape ? strtol((char[]){cursor[1], cursor[2], 0}, NULL, 16)
                                     : *cursor);
}

#endif
