/* Decoding what the writers wrote. tests/python/test_images.py covers each kind of file. */
#include "io/loading.h"
#include "support/faults.h"

enum { SIDE = 16 };

typedef bary_status image_writer(bary_context *context, const bary_image *image,
                                 const bary_sink *sink);

static bool write_stream(void *stream, const void *bytes, size_t count) {
    return fwrite(bytes, 1, count, stream) == count;
}

/* Encodes a black image with 50% alpha. */
static memory_file encode_test_image(image_writer *write) {
    uint8_t pixels[SIDE * SIDE][4] = {{0}};
    for (size_t i = 0; i < COUNT_OF(pixels); i++)
        pixels[i][3] = 128;
    memory_file file;
    bary_sink sink = {"a.img", write_stream, open_memory_stream(&file)};
    bary_status status = write(context, &(bary_image){pixels, SIDE, SIDE, 4, BARY_UINT8, 0}, &sink);
    assert_int_equal(fclose(file.stream), 0);
    if (status == BARY_FORMAT_ERROR) {
        free(file.bytes);
        print_message("%s\n", bary_error(context));
        skip();
    }
    assert_ok(status);
    return file;
}

static bary_status decode_prefix(const memory_file *file, size_t size, bary_image *image) {
    return bary_decode_image(
        context, &(bary_source){.name = "a.img", .size = size, .bytes = file->bytes}, image);
}

static void check_round_trip(image_writer *write, int channels, int last_byte) {
    memory_file file = encode_test_image(write);
    bary_image image;
    for (size_t size = 0; size + 20 < file.size; size++) {
        assert_fails(decode_prefix(&file, size, &image), BARY_FORMAT_ERROR, "a.img: ");
        assert_null(image.pixels);
    }
    for (long count = 0;; count++) {
        fail_allocation_after(count);
        bary_status status = decode_prefix(&file, file.size, &image);
        bool allocation_failed = reset_faults();
        assert_int_equal(status, allocation_failed ? BARY_OUT_OF_MEMORY : BARY_OK);
        if (!allocation_failed)
            break;
    }
    assert_true(image.width == SIDE && image.height == SIDE && image.channels == channels);
    assert_near(((uint8_t *)image.pixels)[SIDE * SIDE * channels - 1], last_byte, 1);
    free(image.pixels);
    free(file.bytes);
}

static void test_png_preserves_alpha(void **state) {
    (void)state;
    check_round_trip(bary_write_png, 4, 128);
}

static void test_jpeg_is_composited_over_white_in_linear_light(void **state) {
    (void)state;
    check_round_trip(bary_write_jpeg, 3, 187);
}

static void test_load_error_names_the_file(void **state) {
    (void)state;
    bary_image image;
    assert_fails(bary_load_image(context, "no such.png", &image), BARY_FILE_ERROR, "no such.png");
    assert_fails(bary_load_image(context, BARY_SOURCE_DIR "/LICENSE", &image), BARY_FORMAT_ERROR,
                 "LICENSE: not an image format");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_png_preserves_alpha),
        cmocka_unit_test(test_jpeg_is_composited_over_white_in_linear_light),
        cmocka_unit_test(test_load_error_names_the_file),
    };
    return RUN_TESTS(tests);
}
