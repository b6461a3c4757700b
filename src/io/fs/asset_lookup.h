/* Resolves the paths in a model, often from another machine, to files in the allowed directories.
 */
#ifndef BARY_IO_FS_ASSET_LOOKUP_H
#define BARY_IO_FS_ASSET_LOOKUP_H

#include "io/fs/directory_cache.h"

#include <bary/model.h>

#include <limits.h>

/* The model's directory, that of its target if it is a symbolic link, and `options->assets`. */
typedef struct search_directories {
    char roots[3][PATH_MAX];     /* canonical */
    int count, model_root_count; /* the assets come last */
    directory_listings listings;
} search_directories;

/* `model` may be NULL. It fails if `options->assets` is not a directory. */
bary_status bary_init_search_directories(bary_context *context, const char *model,
                                         const bary_load_options *options,
                                         search_directories *directories);
void bary_free_search_directories(search_directories *directories);

typedef struct resolved_asset {
    char path[PATH_MAX];
    bool is_substitute; /* whether the name may denote a different, disallowed file */
} resolved_asset;

/* Resolves `name` to the canonical path of a regular file under one of `directories`, or sets
 * errno. Tries the full name and then drops leading components, each time exactly and then with
 * name folding, in the directory of `referrer_path` (canonical, or NULL) and then in each of the
 * others. A relative name of a file outside them never matches another file in the model's
 * directory. */
bool bary_resolve_asset(search_directories *directories, const char *name,
                        const char *referrer_path, resolved_asset *resolved);

#endif
