#include "io/text/string_view.h"

#include <stdio.h>
#include <stdlib.h>

enum { MAX_QUOTED_LENGTH = 42, NO_BREAK_SPACE = 0xa0, NOT_UTF8 = -1 };

/* Consumes the first code point of non-empty `text`. If that is invalid, consumes one byte and
 * returns NOT_UTF8. */
static int decode_utf8(string_view *text) {
    static const int min_code_points[] = {0x80, 0x800, 0x10000};
    const unsigned char *bytes = (const unsigned char *)text->start;
    size_t length = bytes[0] < 0xc0 ? 1 : bytes[0] < 0xe0 ? 2 : bytes[0] < 0xf0 ? 3 : 4;
    int code_point = length == 1 ? bytes[0] : bytes[0] & 0xff >> length;
    bool is_valid = length <= text->length;
    for (size_t k = 1; is_valid && k < length; k++) {
        is_valid = (bytes[k] & 0xc0) == 0x80;
        code_point = code_point << 6 | (bytes[k] & 0x3f);
    }
    is_valid = is_valid &&
               (length == 1 ? code_point < 0x80 : code_point >= min_code_points[length - 2]) &&
               code_point < 0x110000 && (code_point < 0xd800 || code_point > 0xdfff);
    length = is_valid ? length : 1;
    *text = (string_view){text->start + length, text->length - length};
    return is_valid ? code_point : NOT_UTF8;
}

bool bary_is_utf8(string_view text) {
    while (text.length > 0)
        if (decode_utf8(&text) == NOT_UTF8)
            return false;
    return true;
}

/* Excludes control characters, and the Unicode block of spaces and directional marks. */
static bool is_visible(int code_point) {
    return (code_point >= ' ' && code_point <= '~') ||
           (code_point > NO_BREAK_SPACE && (code_point < 0x2000 || code_point > 0x206f) &&
            code_point != 0xfeff);
}

static const char *describe_invisible(int code_point) {
    return code_point == 0 ? " (with zero bytes, as in UTF-16 that lacks its byte-order mark)"
           : code_point == NO_BREAK_SPACE ? " (with a no-break space)"
           : code_point == NOT_UTF8       ? " (not in UTF-8)"
                                          : "";
}

quoted_string bary_quote_string(string_view text) {
    quoted_string quoted = {"\""};
    const char *note = "";
    size_t length = 1;
    while (text.length > 0 && length <= MAX_QUOTED_LENGTH) {
        const char *start = text.start;
        int code_point = decode_utf8(&text);
        string_view printable = is_visible(code_point)
                                    ? (string_view){start, (size_t)(text.start - start)}
                                    : (string_view){"?", 1};
        memcpy(quoted.text + length, printable.start, printable.length);
        length += printable.length;
        note = *note ? note : describe_invisible(code_point);
    }
    (void)snprintf(quoted.text + length, sizeof quoted.text - length, "%s\"%s",
                   text.length > 0 ? "..." : "", note);
    return quoted;
}

char *bary_duplicate_string(string_view text) {
    char *duplicate = malloc(text.length + 1);
    if (duplicate) {
        memcpy(duplicate, text.start, text.length);
        duplicate[text.length] = '\0';
    }
    return duplicate;
}

bool bary_append_string(dynamic_array *strings, string_view text) {
    char *duplicate = bary_duplicate_string(text);
    if (duplicate && bary_dynarray_append(strings, (const void *)&duplicate, 1))
        return true;
    free(duplicate);
    return false;
}

void bary_free_strings(dynamic_array *strings) {
    for (size_t k = 0; k < strings->count; k++)
        free(*(char **)dynarray_get(strings, k));
    bary_dynarray_free(strings);
}
