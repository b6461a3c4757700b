/* Decodes geometry from bytes. Each input runs twice: with portable kernels and with SIMD ones, and
 * with the mesh prepared in one of the runs. Everything that the two runs record must be
 * bit-identical. */
#ifndef TESTS_FUZZ_FUZZ_CASE_H
#define TESTS_FUZZ_FUZZ_CASE_H

#include "fuzz.h"

#include <math.h>

enum { MAX_BLOCKS = 64, MAX_RECORDS = 32 };

typedef struct fuzz_case {
    bary_context *context;
    fuzz_input remaining;
    bool is_second_run;
    double recent[16];                   /* numbers that later ones may repeat */
    double min_magnitude, max_magnitude; /* over all finite, nonzero numbers */
    bool has_invalid_index;              /* an index is out of range */
    bary_prepared *prepared;
    bary_texture *textures[2];
    void *blocks[MAX_BLOCKS];
    struct {
        uint64_t hash;
        int line;
    } records[MAX_RECORDS];
    size_t block_count, record_count;
} fuzz_case;

void run_differential_test(bary_context *context, fuzz_input input,
                           void (*run_case)(fuzz_case *state));

/* Allocates memory for the rest of the run. Its fill byte differs between the two runs, which
 * exposes uninitialized output. */
void *allocate_block(fuzz_case *state, size_t count, size_t size);

void record_bytes(fuzz_case *state, const void *bytes, size_t size, int line);
#define RECORD(state, items, count) record_bytes(state, items, (count) * sizeof *(items), __LINE__)

/* Records a status, and returns whether it is BARY_OK. */
bool record_status(fuzz_case *state, bary_status status, int line);
#define RECORD_STATUS(state, call) record_status(state, call, __LINE__)

/* Returns 0 to `count` - 1, which is at most 255, or 0 once the input is exhausted. */
int consume_choice(fuzz_case *state, int count);
/* Often a small multiple of 1/8 or close to a previous number, and sometimes an extreme value. */
double consume_number(fuzz_case *state);
void consume_numbers(fuzz_case *state, double *numbers, size_t count);
/* `type` is float32, float64 or uint8. The rows may be padded. */
bary_array consume_array(fuzz_case *state, size_t count, int width, bary_type type);
bary_type consume_float_type(fuzz_case *state);
/* The mesh may have attributes and materials if `with_attributes`. */
const bary_mesh *consume_mesh(fuzz_case *state, bool with_attributes);
/* The camera may be invalid. */
bary_camera consume_camera(fuzz_case *state);

bary_hits allocate_hits(fuzz_case *state, size_t width, size_t height, bary_type weight_type);
/* Checks and records the faces and the weights. */
void check_hits(fuzz_case *state, const bary_hits *hits, const bary_mesh *mesh);

/* Returns 0 if `column` is beyond the array's width. */
double get_array_value(const bary_array *array, size_t row, int column);
/* Returns whether all the corners are finite. */
bool get_face_corners(const bary_mesh *mesh, size_t face, double corners[3][3]);

/* Whether every finite number so far is 0, or from 1 / `limit` to `limit` in magnitude. */
static inline bool are_magnitudes_within(const fuzz_case *state, double limit) {
    return state->min_magnitude >= 1 / limit && state->max_magnitude <= limit;
}

#endif
