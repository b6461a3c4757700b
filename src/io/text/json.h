/* JSON through cJSON, avoiding its pitfalls: locale dependence, trailing garbage, and lookups that
 * ignore case or return a duplicate key's first value. Iterate over arrays with cJSON_ArrayForEach,
 * since indexing is O(index). */
#ifndef BARY_IO_TEXT_JSON_H
#define BARY_IO_TEXT_JSON_H

#include "io/text/scanner.h"

#include <bary/sink.h>

/* Writes formatted text, with a decimal point whatever the locale. */
__attribute__((format(printf, 3, 4))) bary_status
bary_json_print(bary_context *context, const bary_sink *sink, const char *format, ...);

/* Appends `text` to `normalized`, an array of char, as strict JSON with the same line numbers.
 * Fails only if out of memory. */
bool bary_normalize_json(string_view text, dynamic_array *normalized);

/* What a reader returns in a build that lacks cJSON. */
#define FAIL_WITHOUT_JSON(context, name)                                                           \
    FAIL(context, BARY_FORMAT_ERROR,                                                               \
         "%s: bary was built without cJSON (the package libcjson-dev), so cannot read JSON", name)

#ifdef BARY_HAVE_CJSON

#include <cJSON.h>

typedef struct json_file {
    bary_context *context;
    const char *name;
    cJSON *root; /* for cJSON_Delete() */
} json_file;

#define FAIL_JSON(file, format, ...)                                                               \
    FAIL((file)->context, BARY_FORMAT_ERROR, "%s: " format, (file)->name, __VA_ARGS__)

/* Sets `file->root` to the one object that `text` holds, or fails and leaves it NULL. */
bary_status bary_json_parse(json_file *file, const char *text, size_t size);

/* Returns NULL if `key` is absent or its value is null. */
const cJSON *bary_json_get_member(const cJSON *object, const char *key);

/* Fails if `object` has a duplicate key, or one not in the NULL-terminated `allowed_keys`. */
bary_status bary_json_check_keys(const json_file *file, const cJSON *object,
                                 const char *const *allowed_keys);

/* Each reads member `key`, and fails if it is absent or has the wrong type. */
bary_status bary_json_read_bool(const json_file *file, const cJSON *object, const char *key,
                                bool *value);
bary_status bary_json_read_number(const json_file *file, const cJSON *object, const char *key,
                                  double *value);
bary_status bary_json_read_int(const json_file *file, const cJSON *object, const char *key,
                               int *value);
/* Reads an array of `rows` arrays of `columns` numbers, in row-major order. */
bary_status bary_json_read_matrix(const json_file *file, const cJSON *object, const char *key,
                                  int rows, int columns, double *numbers);
/* An affine matrix: 4 rows of 4 numbers, of which the last may be absent or all zeros. */
bary_status bary_json_read_affine(const json_file *file, const cJSON *object, const char *key,
                                  double matrix[4][4]);

/* Copies a JSON array of exactly `count` numbers, or returns false. */
bool bary_json_read_numbers(const cJSON *array, int count, double *numbers);

#endif
#endif
