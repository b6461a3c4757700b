/* The files that a camera file names. bary never opens them, and must not overwrite them. */
#ifndef BARY_CLI_PHOTOGRAPHS_H
#define BARY_CLI_PHOTOGRAPHS_H

#include "file_set.h"

/* Fails if a file that `cameras` names is among `outputs`. */
exit_status bary_cli_check_photographs(const bary_cameras *cameras, const file_set *outputs);

/* COLMAP does not record its image directory. If the photograph of camera `index` is in none of
 * the usual ones, this fails for an existing output `path` of that name that bary did not write. */
exit_status bary_cli_check_unlocated_photograph(const bary_cameras *cameras, size_t index,
                                                const char *path);

#endif
