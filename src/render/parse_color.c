/* Parses color names and hexadecimal colors. */
#include <bary/render.h>

#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* Color names have their CSS values. */
static const char *get_hex_digits(const char *text) {
    static const char *const names[][2] = {
        {"transparent", "00000000"}, {"none", "00000000"}, {"white", "ffffff"},
        {"black", "000000"},         {"grey", "808080"},   {"gray", "808080"},
        {"red", "ff0000"},           {"green", "008000"},  {"blue", "0000ff"},
        {"yellow", "ffff00"},        {"cyan", "00ffff"},   {"magenta", "ff00ff"}};
    for (size_t k = 0; k < sizeof names / sizeof *names; k++)
        if (strcasecmp(text, names[k][0]) == 0)
            return names[k][1];
    return text + (text[0] == '#');
}

bool bary_parse_color(const char *text, uint8_t color[4]) {
    const char *digits = get_hex_digits(text);
    size_t count = strspn(digits, "0123456789abcdefABCDEF");
    /* Without its #, a short form such as 255 would more likely be meant as decimal. */
    bool is_short = count == 3 && text[0] == '#';
    if (digits[count] || (count != 6 && count != 8 && !is_short))
        return false;
    color[3] = 255;
    for (size_t k = 0; k < (count == 8 ? 4 : 3); k++) {
        char pair[] = {digits[is_short ? k : 2 * k], digits[is_short ? k : 2 * k + 1], '\0'};
        color[k] = (uint8_t)strtol(pair, NULL, 16);
    }
    return true;
}
