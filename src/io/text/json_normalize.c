/* Converts common JSON extensions to strict JSON: Python's NaN and Infinity, comments, which
 * Instant NGP allows, and trailing commas. */
#include "io/text/json.h"

/* Returns the length of the string or comment at the start of `text`, or otherwise 1. */
static size_t get_token_length(string_view text) {
    size_t length = 1;
    if (text.start[0] == '"') {
        while (length < text.length && text.start[length] != '"')
            length += text.start[length] == '\\' ? 2 : 1;
        return length < text.length ? length + 1 : text.length;
    }
    if (starts_with(text, "/*")) {
        const char *end = memmem(text.start + 2, text.length - 2, "*/", 2);
        return end ? (size_t)(end + 2 - text.start) : text.length;
    }
    while (starts_with(text, "//") && length < text.length && !is_line_end(text.start[length]))
        length++;
    return length;
}

/* Consumes a token, and returns its strict JSON form. NaN becomes a string, which is an error
 * wherever a number is required; null would count as an absent key. The spaces around an infinity
 * separate it from adjacent digits. */
static string_view consume_token(string_view *text) {
    static const char *const replacements[][2] = {
        {"NaN", "\"NaN\""}, {"Infinity", " 1e999 "}, {"-Infinity", " -1e999 "}};
    string_view token = {text->start, get_token_length(*text)};
    size_t consumed_length = token.length;
    for (int k = 0; k < 3; k++) {
        if (starts_with(*text, replacements[k][0])) {
            token = make_string_view(replacements[k][1]);
            consumed_length = strlen(replacements[k][0]);
        }
    }
    *text = (string_view){text->start + consumed_length, text->length - consumed_length};
    return token;
}

/* An unterminated block comment is not one, so the parser rejects it. */
static bool is_comment(string_view token) {
    return starts_with(token, "//") || (starts_with(token, "/*") && token.length >= 4 &&
                                        memcmp(token.start + token.length - 2, "*/", 2) == 0);
}

bool bary_normalize_json(string_view text, dynamic_array *normalized) {
    size_t comma_offset = SIZE_MAX; /* of the last token, if it is a comma */
    char previous = '[';            /* the first character of the last token */
    normalized->capacity_hint = text.length;
    while (text.length > 0) {
        string_view token = consume_token(&text);
        char *output = dynarray_extend(normalized, token.length);
        if (!output)
            return false;
        bool comment = is_comment(token);
        for (size_t k = 0; k < token.length; k++)
            output[k] = (char)(comment && !is_line_end(token.start[k]) ? ' ' : token.start[k]);
        if (comma_offset != SIZE_MAX && (*output == ']' || *output == '}'))
            *(char *)dynarray_get(normalized, comma_offset) = ' ';
        if (comment || (token.length == 1 && (unsigned char)*output <= ' '))
            continue;
        comma_offset = *output == ',' && !strchr("[{", previous) ? normalized->count - 1 : SIZE_MAX;
        previous = *output;
    }
    return true;
}
