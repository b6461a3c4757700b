/* Image writers, in cases that the CLI cannot reach. The CLI tests check the others with NumPy and
 * Pillow. */
#include "support/random.h"
#include "support/testing.h"

#include <bary/io.h>

#include <errno.h>
#include <png.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct fixed_buffer {
    char bytes[512];
    size_t size, capacity;
} fixed_buffer;

static bool append_bytes(void *user, const void *bytes, size_t count) {
    fixed_buffer *file = user;
    errno = ENOSPC;
    if (count > file->capacity - file->size)
        return false;
    memcpy(file->bytes + file->size, bytes, count);
    file->size += count;
    return true;
}

static uint16_t padded[2][3] = {{1, 0x1234, 9}, {0xff00, 0xffff, 9}};
static const uint16_t packed[4] = {1, 0x1234, 0xff00, 0xffff};
static const bary_image image = {padded, 2, 2, 1, BARY_UINT16, sizeof padded[0]};

static void test_png_preserves_16_bits(void **state) {
    (void)state;
    fixed_buffer file = {.capacity = sizeof file.bytes};
    assert_ok(bary_write_png(context, &image, &(bary_sink){"d.png", append_bytes, &file}));
    png_image reader = {.version = PNG_IMAGE_VERSION};
    uint16_t pixels[4];
    assert_true(png_image_begin_read_from_memory(&reader, file.bytes, file.size));
    assert_true(reader.format == PNG_FORMAT_LINEAR_Y && reader.width == 2 && reader.height == 2);
    assert_true(png_image_finish_read(&reader, NULL, pixels, 0, NULL));
    assert_memory_equal(pixels, packed, sizeof packed);
}

typedef struct memory_file {
    char *bytes;
    size_t size;
} memory_file;

static bool write_stream(void *stream, const void *bytes, size_t count) {
    return fwrite(bytes, 1, count, stream) == count;
}

typedef bary_status image_writer(bary_context *, const bary_image *, const bary_sink *);

static memory_file write_with_each_thread_count(image_writer *write, const bary_image *source) {
    memory_file files[2];
    for (int k = 0; k < 2; k++) {
        FILE *stream = open_memstream(&files[k].bytes, &files[k].size);
        bary_set_threads(context, 1 + 2 * k);
        assert_ok(write(context, source, &(bary_sink){"tall", write_stream, stream}));
        assert_int_equal(fclose(stream), 0);
    }
    assert_int_equal(files[0].size, files[1].size);
    assert_memory_equal(files[0].bytes, files[1].bytes, files[0].size);
    free(files[0].bytes);
    return files[1];
}

/* `source` is packed and has 8-bit channels; `decoded` is scratch memory of its size. */
static void assert_png_round_trip(const bary_image *source, void *decoded) {
    memory_file file = write_with_each_thread_count(bary_write_png, source);
    png_image reader = {.version = PNG_IMAGE_VERSION};
    assert_true(png_image_begin_read_from_memory(&reader, file.bytes, file.size));
    assert_true(png_image_finish_read(&reader, NULL, decoded, 0, NULL));
    assert_int_equal(reader.warning_or_error, 0); /* a wrong checksum is only a warning */
    assert_memory_equal(decoded, source->pixels,
                        (size_t)source->width * source->height * source->channels);
    free(file.bytes);
}

/* On one thread the strips need several batches. The first strips are noise, which deflate expands.
 */
static void test_strips_are_written_in_order(void **state) {
    (void)state;
    enum { WIDTH = 999, HEIGHT = 1100, NOISY_ROWS = 70 };
    static uint32_t pixels[HEIGHT][WIDTH], decoded[HEIGHT][WIDTH];
    uint64_t seed = 1;
    for (uint32_t y = 0; y < HEIGHT; y++)
        for (uint32_t x = 0; x < WIDTH; x++)
            pixels[y][x] = y < NOISY_ROWS ? (uint32_t)random_bits(&seed) : x + (y << 16);
    assert_png_round_trip(&(bary_image){pixels, WIDTH, HEIGHT, 4, BARY_UINT8, 0}, decoded);
#ifdef BARY_HAVE_OPENEXR
    bary_image floats = {pixels, 40, HEIGHT, 3, BARY_FLOAT32, sizeof pixels[0]};
    free(write_with_each_thread_count(bary_write_exr, &floats).bytes);
#endif
}

/* From one pixel to several strips, of bytes that do not compress and of bytes that all match. */
static void test_png_round_trips_at_any_size(void **state) {
    (void)state;
    enum { MAX_SIDE = 729 };
    static uint8_t pixels[MAX_SIDE * MAX_SIDE], decoded[MAX_SIDE * MAX_SIDE];
    uint64_t seed = 2;
    for (int is_noise = 0; is_noise < 2; is_noise++)
        for (int side = 1; side <= MAX_SIDE; side *= 3) {
            size_t size = (size_t)side * (size_t)side;
            for (size_t i = 0; i < size; i++)
                pixels[i] = is_noise ? (uint8_t)random_bits(&seed) : UINT8_MAX;
            assert_png_round_trip(&(bary_image){pixels, side, side, 1, BARY_UINT8, 0}, decoded);
        }
}

static void test_npy_omits_row_padding(void **state) {
    (void)state;
    fixed_buffer file = {.capacity = sizeof file.bytes};
    assert_ok(bary_write_npy(context, &image, &(bary_sink){"d.npy", append_bytes, &file}));
    size_t start = 10 + (size_t)file.bytes[8];
    assert_non_null(strstr(file.bytes + 10, "u2', 'fortran_order': False, 'shape': (2, 2)"));
    assert_int_equal(file.size, start + sizeof packed);
    assert_memory_equal(file.bytes + start, packed, sizeof packed);
}

static void test_sink_failure_is_reported_at_any_offset(void **state) {
    (void)state;
    for (size_t capacity = 0; capacity < 60; capacity++) {
        fixed_buffer file = {.capacity = capacity};
        assert_fails(bary_write_png(context, &image, &(bary_sink){"d.png", append_bytes, &file}),
                     BARY_FILE_ERROR, "cannot write d.png: No space");
    }
}

static void test_png_rejects_floats(void **state) {
    (void)state;
    bary_image floats = {&(float){0}, 1, 1, 1, BARY_FLOAT32, 0};
    assert_fails(bary_write_png(context, &floats, &(bary_sink){0}), BARY_INVALID_ARGUMENT,
                 "uint8 or uint16, not float32");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_png_preserves_16_bits),
        cmocka_unit_test(test_strips_are_written_in_order),
        cmocka_unit_test(test_png_round_trips_at_any_size),
        cmocka_unit_test(test_npy_omits_row_padding),
        cmocka_unit_test(test_sink_failure_is_reported_at_any_offset),
        cmocka_unit_test(test_png_rejects_floats),
    };
    return RUN_TESTS(tests);
}
