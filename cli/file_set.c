#include "file_set.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAX_SYMBOLIC_LINKS = 40 };

exit_status bary_cli_init_file_set(file_set *set, size_t capacity) {
    *set = (file_set){calloc(capacity + 1, 2 * sizeof(uint64_t)), 2 * (capacity + 1), 0};
    return set->slots ? STATUS_SUCCESS : FAIL("out of memory");
}

uint64_t bary_cli_hash_bytes(const char *bytes, size_t size) {
    uint64_t hash = 0xcbf29ce484222325U;
    for (size_t i = 0; i < size; i++)
        hash = (hash ^ (unsigned char)bytes[i]) * 0x100000001b3U;
    return hash;
}

/* Never 0, which marks an empty slot. */
static uint64_t hash_string(const char *text) {
    uint64_t hash = bary_cli_hash_bytes(text, strlen(text));
    return hash ? hash : 1;
}

/* Returns 0 if `path` is not a regular file. */
static uint64_t hash_file(const char *path) {
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return 0;
    char identity[40];
    snprintf(identity, sizeof identity, "%jx %jx", (uintmax_t)status.st_dev,
             (uintmax_t)status.st_ino);
    return hash_string(identity);
}

/* Returns the slot that holds `hash`, or the empty one where it belongs. */
static uint64_t *find_slot(const file_set *set, uint64_t hash) {
    size_t index = (size_t)((hash ^ hash >> 32) % set->slot_count);
    while (set->slots[index] != 0 && set->slots[index] != hash)
        index = (index + 1) % set->slot_count;
    return &set->slots[index];
}

static bool insert_hash(file_set *set, uint64_t hash) {
    uint64_t *slot = find_slot(set, hash);
    bool is_new = *slot == 0;
    *slot = hash;
    set->count += is_new;
    return is_new;
}

bool bary_cli_add_path(file_set *set, const char *path) {
    return insert_hash(set, hash_string(path));
}

bool bary_cli_add_file(file_set *set, const char *path) {
    uint64_t hash = hash_file(path);
    if (hash != 0)
        insert_hash(set, hash);
    return hash != 0;
}

exit_status bary_cli_check_input(const file_set *outputs, const char *path, const char *owner) {
    uint64_t hash = outputs->count > 0 ? hash_file(path) : 0;
    if (hash != 0 && *find_slot(outputs, hash) == hash)
        return FAIL("cannot write %s: it is an input, for %s", path, owner);
    return STATUS_SUCCESS;
}

static void remove_last_component(char *path) {
    char *slash = strrchr(path, '/');
    if (slash)
        *slash = '\0';
}

/* Appends one path component to `resolved`, where the root is "". */
static bool append_component(char resolved[PATH_MAX], const char *component, size_t length) {
    size_t resolved_length = strlen(resolved), dot_count = strspn(component, ".");
    if (dot_count == length && length <= 2) {
        if (length == 2)
            remove_last_component(resolved);
        return true;
    }
    return (size_t)snprintf(resolved + resolved_length, PATH_MAX - resolved_length, "/%.*s",
                            (int)length, component) < PATH_MAX - resolved_length;
}

bool bary_cli_resolve_path(const char *path, char resolved[PATH_MAX]) {
    char pending[PATH_MAX], target[PATH_MAX];
    if (path[0] != '/' && !getcwd(resolved, PATH_MAX))
        return false;
    if (path[0] == '/' || strcmp(resolved, "/") == 0)
        resolved[0] = '\0';
    for (int link_count = 0; *path;) {
        size_t length = strcspn(path, "/");
        if (!append_component(resolved, path, length))
            return false;
        path += length + (path[length] == '/');
        ssize_t target_length = readlink(resolved, target, sizeof target);
        if (target_length <= 0)
            continue;
        size_t capacity = sizeof target - (size_t)target_length;
        if (++link_count > MAX_SYMBOLIC_LINKS ||
            (size_t)snprintf(target + target_length, capacity, "/%s", path) >= capacity)
            return false;
        path = memcpy(pending, target, strlen(target) + 1);
        remove_last_component(resolved);
        if (path[0] == '/')
            resolved[0] = '\0';
    }
    return true;
}
