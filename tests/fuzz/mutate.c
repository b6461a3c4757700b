/* Syntax-preserving text mutations, which libFuzzer's built-in mutators rarely produce. */
#include "../support/random.h"
#include "fuzz.h"

#include <ctype.h>

typedef struct text_range {
    size_t start, end;
} text_range;

/* Replaces the range `old` with `count` bytes of `source`, which may overlap `text`. */
static size_t replace_range(char *text, size_t size, size_t capacity, text_range old,
                            const char *source, size_t count) {
    char copy[1024];
    size_t new_size = size - (old.end - old.start) + count;
    if (new_size > capacity || count > sizeof copy)
        return 0;
    memcpy(copy, source, count);
    memmove(text + old.start + count, text + old.end, size - old.end);
    memcpy(text + old.start, copy, count);
    return new_size;
}

static bool is_number_character(char c) {
    return isdigit((unsigned char)c) || c == '.' || c == '-';
}

static text_range find_next_number(const char *text, size_t size, size_t offset) {
    while (offset < size &&
           !(isdigit((unsigned char)text[offset]) && (offset == 0 || text[offset - 1] < 'A')))
        offset++;
    text_range range = {offset, offset};
    while (range.start > 0 && is_number_character(text[range.start - 1]))
        range.start--;
    while (range.end < size && (is_number_character(text[range.end]) || text[range.end] == 'e'))
        range.end++;
    return range;
}

static size_t mutate_number(char *text, size_t size, size_t capacity, uint64_t *seed) {
    static const char *const edge_values[] = {
        "-1",         "-0",         "0.5",         "255",
        "256",        "65535",      "65536",       "2147483647",
        "2147483648", "4294967295", "4294967296",  "-2147483648",
        "1e38",       "1e39",       "1e308",       "9007199254740991",
        "-1e308",     "1e999",      "4e-324",      "18446744073709551615",
        "1e-160",     "1e160",      "16777217",    "9223372036854775808",
        "nan",        "1e-45",      "-2147483649", "4611686018427387904"};
    char small[8];
    snprintf(small, sizeof small, "%d", random_below(seed, 2 << random_below(seed, 6)));
    const char *number =
        random_below(seed, 2) ? small : edge_values[random_below(seed, COUNT_OF(edge_values))];
    text_range old = find_next_number(text, size, (size_t)random_below(seed, (int)size));
    return old.end > old.start ? replace_range(text, size, capacity, old, number, strlen(number))
                               : 0;
}

/* Returns a random line, token or JSON member, with its preceding separator. */
static text_range choose_token(const char *text, size_t size, char separator, uint64_t *seed) {
    size_t offset = (size_t)random_below(seed, (int)size);
    while (offset < size && text[offset] != separator)
        offset++;
    text_range range = {offset, min_size(offset + 1, size)};
    for (int depth = 0; range.end < size; range.end++) {
        char c = text[range.end];
        depth += (c == '[' || c == '{') - (c == ']' || c == '}');
        if (depth < 0 || (depth == 0 && (c == separator || c == '\n')))
            break;
    }
    return range;
}

size_t mutate_text(char *text, size_t size, size_t capacity, uint64_t seed) {
    if (size == 0)
        return 0;
    int action = random_below(&seed, 8);
    if (action > 3)
        return mutate_number(text, size, capacity, &seed);
    const char *separators = text[0] == '{' ? ",,," : "\n\n ";
    char separator = separators[random_below(&seed, 3)];
    text_range token = choose_token(text, size, separator, &seed);
    if (action == 0) /* deletes the token */
        return replace_range(text, size, capacity, token, "", 0);
    text_range destination = action == 1 ? token : choose_token(text, size, separator, &seed);
    if (action != 3) /* duplicates it; action 3 overwrites another token */
        destination.end = destination.start;
    return replace_range(text, size, capacity, destination, text + token.start,
                         token.end - token.start);
}
