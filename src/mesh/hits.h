/* Validation of the caller's hits. */
#ifndef BARY_MESH_HITS_H
#define BARY_MESH_HITS_H

#include "base/array.h"

#include <bary/hits.h>

/* Validates the layout, and copies `hits` to `checked` with the default pitch filled in. Any array
 * may be NULL, and face indices are not read. */
bary_status bary_check_hits(bary_context *context, const bary_hits *hits, bary_hits *checked);

/* Validates `*pitch`, in samples, for an array with the shape of `hits`. Replaces 0 with the
 * width. */
bary_status bary_check_pitch(bary_context *context, const char *name, const bary_hits *hits,
                             size_t *pitch);

#endif
