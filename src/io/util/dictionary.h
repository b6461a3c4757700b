/* A map from strings to int32. It is a balanced tree, so lookups are O(log n) for any keys. */
#ifndef BARY_IO_UTIL_DICTIONARY_H
#define BARY_IO_UTIL_DICTIONARY_H

#include <bary/base.h>

/* Zero-initialize it to get an empty map. */
typedef struct dictionary {
    void *root;
} dictionary;

/* Returns a pointer to the value for `key`, inserting -1 if absent, or NULL if out of memory. */
int32_t *bary_dictionary_find_or_insert(dictionary *map, const char *key);

void bary_dictionary_free(dictionary *map);

#endif
