/* Compares bary_pad() with a brute-force search of the masked pixels. */
#include "support/configurations.h"
#include "support/random.h"

#include <stdlib.h>
#include <string.h>

enum { CAPACITY = 1 << 16, MAX_PIXEL_BYTES = 24 };

static uint8_t mask[CAPACITY], before[CAPACITY * MAX_PIXEL_BYTES],
    after[CAPACITY * MAX_PIXEL_BYTES];
static int sources[CAPACITY], masked[CAPACITY];

static bary_pad_options options;

/* If the image wraps, the result is in [-size / 2, size / 2]. */
static int compute_offset(int from, int to, int size) {
    return !options.clamp ? (to - from + size + size / 2) % size - size / 2 : to - from;
}

/* A tie goes to the leftmost source, and then to the topmost. */
static void find_sources(int width, int height, int radius) {
    int count = 0;
    for (int pixel = 0; pixel < width * height; pixel++)
        if (mask[pixel])
            masked[count++] = pixel;
    for (int pixel = 0; pixel < width * height; pixel++) {
        int nearest = pixel;
        int64_t minimum = INT64_MAX;
        bool is_in_radius = false;
        for (int k = 0; k < count; k++) {
            int64_t dx = compute_offset(pixel % width, masked[k] % width, width);
            int64_t dy = compute_offset(pixel / width, masked[k] / width, height);
            int64_t sort_key = ((dx * dx + dy * dy) * CAPACITY + dx) * CAPACITY + dy;
            is_in_radius |= llabs(dx) <= radius && llabs(dy) <= radius;
            if (sort_key < minimum)
                minimum = sort_key, nearest = masked[k];
        }
        sources[pixel] = is_in_radius ? nearest : pixel;
    }
}

static void check_padding(int width, int height, int size, int radius) {
    size_t pitch = (size_t)width * size + 1;
    bary_image image = {after, width, height, size, BARY_UINT8, pitch};
    memcpy(after, before, pitch * height);
    assert_ok(bary_pad(context, &image, &(bary_image){mask, width, height, 1, BARY_UINT8, 0},
                       radius, &options));
    for (int pixel = 0; pixel < width * height; pixel++)
        if (memcmp(after + pixel / width * pitch + pixel % width * size,
                   before + sources[pixel] / width * pitch + sources[pixel] % width * size,
                   size) != 0)
            fail_msg("pixel %d of %dx%d, with a radius of %d", pixel, width, height, radius);
}

static void padding_copies_the_nearest_masked_pixel(void **state) {
    (void)state;
    static const int shapes[][3] = {{1, 1, 1},   {33, 20, 200}, {16, 47, 9},   {40, 40, 0},
                                    {70, 50, 4}, {530, 70, 25}, {1, 32768, 2}, {32768, 1, 2}};
    static const int sizes[] = {1, 3, 4, 12, 16, 24, 5}, radii[] = {0, 1, 2, 7, INT32_MAX};
    uint64_t seed = 1;
    for (size_t k = 0; k < sizeof before; k++)
        before[k] = (uint8_t)random_bits(&seed);
    for (size_t case_index = 0; case_index < COUNT_OF(shapes) * COUNT_OF(radii); case_index++) {
        const int *shape = shapes[case_index / COUNT_OF(radii)],
                  radius = radii[case_index % COUNT_OF(radii)];
        memset(mask, 0, sizeof mask);
        for (int k = 0; k < shape[2]; k++)
            mask[random_below(&seed, shape[0] * shape[1])] = (uint8_t)(255 - k);
        for (int wrap = 0; wrap < 2; wrap++) {
            options.clamp = !wrap;
            find_sources(shape[0], shape[1], radius);
            FOR_EACH_CONFIGURATION(configuration) {
                check_padding(shape[0], shape[1], sizes[case_index % COUNT_OF(sizes)], radius);
            }
        }
    }
}

static void errors_name_their_cause(void **state) {
    (void)state;
    bary_image image = {mask, 4, 2, 1, BARY_UINT8, 0}, other = image;
    assert_fails(bary_pad(context, &image, &other, -1, NULL), BARY_INVALID_ARGUMENT, "not -1");
    assert_fails(bary_pad(context, &image, NULL, 1, NULL), BARY_INVALID_ARGUMENT, "mask is NULL");
    other.height = 3;
    assert_fails(bary_pad(context, &image, &other, 1, NULL), BARY_INVALID_ARGUMENT, "mask is 4x3");
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(padding_copies_the_nearest_masked_pixel),
                                       cmocka_unit_test(errors_name_their_cause)};
    return RUN_TESTS(tests);
}
