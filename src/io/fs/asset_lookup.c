#include "io/fs/asset_lookup.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

/* Only this many trailing components of a name are tried, since each attempt traverses them all. */
enum { MAX_COMPONENTS = 32 };

static bool is_in_directory(const char *path, const char *directory) {
    size_t length = strlen(directory);
    return strncmp(path, directory, length) == 0 && (length == 1 || path[length] == '/');
}

static void get_parent_directory(const char *path, char directory[PATH_MAX]) {
    const char *slash = strrchr(path, '/');
    int length = slash && slash > path ? (int)(slash - path) : 1;
    (void)snprintf(directory, PATH_MAX, "%.*s", length, slash ? path : ".");
}

/* A model called /dev/stdin or /dev/fd/3 gets no access to the other files in that directory. */
static void add_parent_directory(search_directories *directories, const char *path) {
    char directory[PATH_MAX];
    char *root = directories->roots[directories->count];
    get_parent_directory(path, directory);
    if (realpath(directory, root) && strcmp(root, "/dev") != 0 && !is_in_directory(root, "/proc") &&
        (directories->count == 0 || strcmp(root, directories->roots[0]) != 0))
        directories->count++;
}

bary_status bary_init_search_directories(bary_context *context, const char *model,
                                         const bary_load_options *options,
                                         search_directories *directories) {
    char target[PATH_MAX];
    *directories =
        (search_directories){.listings = bary_init_listings(context, options->reuse_listings)};
    if (model && realpath(model, target)) {
        add_parent_directory(directories, model);
        add_parent_directory(directories, target);
    }
    directories->model_root_count = directories->count;
    const char *assets = options->assets;
    if (!assets)
        return BARY_OK;
    struct stat file_stat;
    char *root = directories->roots[directories->count++];
    bool exists = realpath(assets, root) && stat(root, &file_stat) == 0;
    if (exists && S_ISDIR(file_stat.st_mode))
        return BARY_OK;
    errno = exists ? ENOTDIR : errno;
    return FAIL(context, BARY_FILE_ERROR, "the assets directory %s: %s", assets, strerror(errno));
}

void bary_free_search_directories(search_directories *directories) {
    bary_release_listings(&directories->listings);
}

static bool append_component(char path[PATH_MAX], const char *component) {
    size_t length = strlen(path);
    return (size_t)snprintf(path + length, PATH_MAX - length, "/%s", component) < PATH_MAX - length;
}

typedef struct path_components {
    char text[PATH_MAX];
    const char *components[MAX_COMPONENTS];
    int first; /* the components occupy the end of the array */
} path_components;

static void split_components(const char *name, path_components *result) {
    size_t length = strlen(name);
    result->first = MAX_COMPONENTS;
    if (length >= PATH_MAX)
        return;
    result->text[length] = '\0';
    for (size_t i = length; i-- > 0 && result->first > 0;) {
        bool separator = strchr("/\\", name[i]);
        result->text[i] = (char)(separator ? '\0' : name[i]);
        if (!separator && (i == 0 || strchr("/\\", name[i - 1])))
            result->components[--result->first] = result->text + i;
    }
}

typedef struct asset_lookup {
    search_directories *directories;
    char referrer_directory[PATH_MAX]; /* the directory of the file that holds the name, or "" */
    path_components name;
    int first_root;      /* -1 stands for `referrer_directory` */
    bool exists_outside; /* whether any attempt found a regular file that is not allowed */
    char *result;
} asset_lookup;

static bool try_directory(asset_lookup *lookup, const char *base, bool fold_names) {
    char path[PATH_MAX];
    (void)snprintf(path, sizeof path, "%s", base);
    for (int k = lookup->name.first; k < MAX_COMPONENTS; k++) {
        const char *component = lookup->name.components[k];
        component = fold_names ? bary_match_entry(&lookup->directories->listings, path, component)
                               : component;
        if (!component || !append_component(path, component))
            return false;
    }
    struct stat file_stat;
    if (stat(path, &file_stat) != 0 || !S_ISREG(file_stat.st_mode) ||
        !realpath(path, lookup->result))
        return false;
    for (int k = 0; k < lookup->directories->count; k++)
        if (is_in_directory(lookup->result, lookup->directories->roots[k]))
            return true;
    lookup->exists_outside = true;
    return false;
}

static bool try_all_directories(asset_lookup *lookup) {
    for (int fold_names = 0; fold_names < 2; fold_names++)
        for (int k = lookup->first_root; k < lookup->directories->count; k++)
            if (try_directory(lookup,
                              k < 0 ? lookup->referrer_directory : lookup->directories->roots[k],
                              fold_names))
                return true;
    return false;
}

static bool is_absolute(const char *name) {
    return name[0] && (strchr("/\\", name[0]) || name[1] == ':');
}

/* Whether dropping the first components of a relative name removed a "..", and either a directory's
 * name too or every directory. "../maps/a.png" for "maps/a.png" is only a model that has moved. */
static bool is_guess(const path_components *name, int first_component) {
    bool has_parent = false, has_directory = false;
    for (int k = first_component; k < name->first; k++) {
        has_parent |= strcmp(name->components[k], "..") == 0;
        has_directory |= name->components[k][strspn(name->components[k], ".")] != '\0';
    }
    return has_parent && (has_directory || name->first == MAX_COMPONENTS - 1);
}

/* A model that was copied with its textures still names the originals. */
static bool differs_in_size(const char *path, const char *other_path) {
    struct stat status, other_status;
    return stat(path, &status) == 0 && stat(other_path, &other_status) == 0 &&
           status.st_size != other_status.st_size;
}

bool bary_resolve_asset(search_directories *directories, const char *name,
                        const char *referrer_path, resolved_asset *resolved) {
    asset_lookup lookup = {
        .directories = directories, .first_root = referrer_path ? -1 : 0, .result = resolved->path};
    if (referrer_path)
        get_parent_directory(referrer_path, lookup.referrer_directory);
    split_components(name, &lookup.name);
    int first_component = lookup.name.first;
    bool names_outside_file = false;
    for (; lookup.name.first < MAX_COMPONENTS && !directories->listings.out_of_memory;
         lookup.name.first++) {
        if (try_all_directories(&lookup)) {
            resolved->is_substitute =
                is_absolute(name) ? differs_in_size(name, resolved->path)
                                  : names_outside_file || is_guess(&lookup.name, first_component);
            return true;
        }
        names_outside_file |=
            lookup.name.first == first_component && lookup.exists_outside && !is_absolute(name);
        if (names_outside_file)
            lookup.first_root = directories->model_root_count;
    }
    errno = directories->listings.out_of_memory ? ENOMEM : ENOENT;
    return false;
}
