/* Splits a fuzz input into files, and packs files into a container. */
#include "fuzz.h"

void split_bundle(fuzz_input input, const char *first_name, bundle *result) {
    const char *cursor = (const char *)input.bytes, *end = cursor + input.size;
    snprintf(result->names[0], sizeof result->names[0], "%s", first_name);
    for (result->count = 1;; result->count++) {
        size_t last = result->count - 1;
        const char *marker = memmem(cursor, (size_t)(end - cursor), "\n@@", 3);
        const char *next = marker ? memchr(marker + 1, '\n', (size_t)(end - marker - 1)) : NULL;
        bool has_next = next && result->count < MAX_BUNDLE_FILES;
        size_t size = (size_t)((has_next ? marker : end) - cursor);
        void *copy = malloc(max_size(size, 1));
        REQUIRE(copy);
        result->files[last] =
            (bary_source){result->names[last], size, memcpy(copy, cursor, size), 0, 0};
        if (!has_next)
            return;
        snprintf(result->names[last + 1], sizeof result->names[0], "%.*s", (int)(next - marker - 3),
                 marker + 3);
        cursor = next + 1;
    }
}

void free_bundle(const bundle *files) {
    for (size_t i = 0; i < files->count; i++)
        free((void *)files->files[i].bytes);
}

static void write_little_endian(FILE *out, uint64_t value, int size) {
    for (int k = 0; k < size; k++, value >>= 8)
        fputc((int)(value & 255), out);
}

static uint32_t compute_crc32(const bary_source *file) {
    static uint32_t table[256];
    for (uint32_t n = 0, bits = 0; !table[255]; table[n] = bits, bits = ++n)
        for (int k = 0; k < 8; k++)
            bits = bits >> 1 ^ (bits & 1 ? 0xedb88320 : 0);
    uint32_t crc = UINT32_MAX;
    for (size_t i = 0; i < file->size; i++)
        crc = crc >> 8 ^ table[(crc ^ ((const uint8_t *)file->bytes)[i]) & 255];
    return ~crc;
}

/* Writes the fields common to a ZIP entry's local and central headers. */
static void write_entry_fields(FILE *out, const bary_source *file, uint32_t crc) {
    write_little_endian(out, 20, 10); /* version 2.0; stored, with no flags or date */
    write_little_endian(out, crc, 4);
    write_little_endian(out, file->size, 4);
    write_little_endian(out, file->size, 4);
    write_little_endian(out, strlen(file->name), 4);
}

static void write_zip(FILE *out, const bundle *files) {
    uint64_t offsets[MAX_BUNDLE_FILES];
    uint32_t crcs[MAX_BUNDLE_FILES];
    for (size_t i = 0; i < files->count; i++) {
        offsets[i] = (uint64_t)ftell(out);
        crcs[i] = compute_crc32(&files->files[i]);
        fputs("PK\3\4", out);
        write_entry_fields(out, &files->files[i], crcs[i]);
        fputs(files->names[i], out);
        fwrite(files->files[i].bytes, 1, files->files[i].size, out);
    }
    uint64_t directory_offset = (uint64_t)ftell(out);
    for (size_t i = 0; i < files->count; i++) {
        fputs("PK\1\2\24\3", out);
        write_entry_fields(out, &files->files[i], crcs[i]);
        write_little_endian(out, 0, 10);
        write_little_endian(out, offsets[i], 4);
        fputs(files->names[i], out);
    }
    uint64_t end = (uint64_t)ftell(out);
    write_little_endian(out, 0x06054b50, 8);
    write_little_endian(out, files->count * 0x10001, 4);
    write_little_endian(out, end - directory_offset, 4);
    write_little_endian(out, directory_offset, 6);
}

static void write_glb(FILE *out, const bundle *files) {
    fputs("glTF", out);
    write_little_endian(out, 2, 4);
    write_little_endian(out, 28 + files->files[0].size + files->files[1].size, 4);
    for (int i = 0; i < 2; i++) {
        write_little_endian(out, files->files[i].size, 4);
        fwrite(i ? "BIN" : "JSON", 1, 4, out);
        fwrite(files->files[i].bytes, 1, files->files[i].size, out);
    }
}

static bary_source pack_bundle(const bundle *files, const char *name,
                               void (*write)(FILE *out, const bundle *files)) {
    char *bytes = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&bytes, &size);
    REQUIRE(out);
    write(out, files);
    REQUIRE(fclose(out) == 0);
    return (bary_source){.name = name, .size = size, .bytes = bytes};
}

bary_source pack_zip(const bundle *files) {
    return pack_bundle(files, "model.3mf", write_zip);
}

bary_source pack_glb(const bundle *files) {
    return pack_bundle(files, "model.glb", write_glb);
}
