/* Named groups of consecutive faces, such as a file's objects or materials. */
#ifndef BARY_IO_MODEL_FACE_GROUPS_H
#define BARY_IO_MODEL_FACE_GROUPS_H

#include "io/text/scanner.h"

typedef struct face_group_run {
    size_t first_face;
    size_t name; /* an offset in `text` */
} face_group_run;

typedef struct face_groups {
    dynamic_array runs, text;
    bool merge; /* whether runs with the same name form one group */
} face_groups;

#define EMPTY_FACE_GROUPS ((face_groups){DYNARRAY_OF(face_group_run), DYNARRAY_OF(char), false})

/* Names the faces from `first_face` until the next run. These fail only if out of memory. */
bool bary_start_face_group(face_groups *groups, size_t first_face, string_view name);

/* Appends the runs of `other`, whose face 0 is `first_face`. */
bool bary_append_face_groups(face_groups *groups, const face_groups *other, size_t first_face);

/* Assigns indices to the non-empty runs in order of first use; faces before the first run are named
 * "". `face_group_indices` has `face_count` zeros on entry. `group_names` receives a const char *
 * for each index, pointing into `groups`. */
bool bary_index_face_groups(const face_groups *groups, size_t face_count,
                            int32_t *face_group_indices, dynamic_array *group_names);

void bary_free_face_groups(face_groups *groups);

#endif
