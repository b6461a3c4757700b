#include "io/util/dictionary.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

/* Each key is stored directly after its value, and the tree holds only the key. */
static int32_t *get_value(char *key) {
    return (int32_t *)(void *)key - 1;
}

static int compare_keys(const void *a, const void *b) {
    return strcmp(a, b);
}

int32_t *bary_dictionary_find_or_insert(dictionary *map, const char *key) {
    char **node = (char **)tfind(key, &map->root, compare_keys);
    if (node)
        return get_value(*node);
    int32_t *value = malloc(sizeof *value + strlen(key) + 1);
    if (!value || !tsearch(memcpy(value + 1, key, strlen(key) + 1), &map->root, compare_keys)) {
        free(value);
        return NULL;
    }
    *value = -1;
    return value;
}

void bary_dictionary_free(dictionary *map) {
    while (map->root) {
        char *key = *(char **)map->root;
        (void)tdelete(key, &map->root, compare_keys);
        free(get_value(key));
    }
}
