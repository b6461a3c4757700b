#include "io/model/face_groups.h"

#include <stdlib.h>
#include <string.h>

bool bary_start_face_group(face_groups *groups, size_t first_face, string_view name) {
    face_group_run run = {first_face, groups->text.count};
    return bary_dynarray_append(&groups->text, name.start, name.length) &&
           bary_dynarray_append(&groups->text, "", 1) &&
           bary_dynarray_append(&groups->runs, &run, 1);
}

bool bary_append_face_groups(face_groups *groups, const face_groups *other, size_t first_face) {
    for (size_t i = 0; i < other->runs.count; i++) {
        const face_group_run *run = dynarray_get(&other->runs, i);
        const char *name = dynarray_get(&other->text, run->name);
        if (!bary_start_face_group(groups, first_face + run->first_face, make_string_view(name)))
            return false;
    }
    return true;
}

/* A run that has faces. */
typedef struct group_range {
    const char *name;
    size_t first, end;
    size_t group_first_face; /* the first face of the first range in the same group */
} group_range;

static int compare_first_faces(const void *a, const void *b) {
    size_t left = ((const group_range *)a)->first;
    size_t right = ((const group_range *)b)->first;
    return (left > right) - (left < right);
}

static int compare_group_names(const void *a, const void *b) {
    int order = strcmp(((const group_range *)a)->name, ((const group_range *)b)->name);
    return order ? order : compare_first_faces(a, b);
}

static size_t collect_ranges(const face_groups *groups, size_t face_count, group_range *ranges) {
    const face_group_run *runs = groups->runs.items;
    size_t count = 0;
    for (size_t i = 0; i <= groups->runs.count; i++) {
        size_t first = i > 0 ? runs[i - 1].first_face : 0;
        size_t end = i < groups->runs.count ? runs[i].first_face : face_count;
        if (first < end)
            ranges[count++] = (group_range){
                i > 0 ? dynarray_get(&groups->text, runs[i - 1].name) : "", first, end, first};
    }
    return count;
}

/* Sorting, unlike hashing, has no worst case that a file can trigger. */
static void merge_by_name(group_range *ranges, size_t count) {
    qsort(ranges, count, sizeof *ranges, compare_group_names);
    for (size_t i = 1; i < count; i++)
        if (strcmp(ranges[i].name, ranges[i - 1].name) == 0)
            ranges[i].group_first_face = ranges[i - 1].group_first_face;
    qsort(ranges, count, sizeof *ranges, compare_first_faces);
}

static bool assign_group_indices(const group_range *ranges, size_t count,
                                 int32_t *face_group_indices, dynamic_array *group_names) {
    for (const group_range *run = ranges; run < ranges + count; run++) {
        bool is_new = run->group_first_face == run->first;
        int32_t group_index =
            is_new ? (int32_t)group_names->count : face_group_indices[run->group_first_face];
        if (is_new && !bary_dynarray_append(group_names, (const void *)&run->name, 1))
            return false;
        /* Zero pages that are never written use no physical memory. */
        for (size_t face = run->first; group_index != 0 && face < run->end; face++)
            face_group_indices[face] = group_index;
    }
    return true;
}

bool bary_index_face_groups(const face_groups *groups, size_t face_count,
                            int32_t *face_group_indices, dynamic_array *group_names) {
    group_range *ranges = bary_allocate(groups->runs.count + 1, sizeof *ranges);
    if (!ranges)
        return false;
    size_t count = collect_ranges(groups, face_count, ranges);
    if (groups->merge)
        merge_by_name(ranges, count);
    bool succeeded = assign_group_indices(ranges, count, face_group_indices, group_names);
    free(ranges);
    return succeeded;
}

void bary_free_face_groups(face_groups *groups) {
    bary_dynarray_free(&groups->runs);
    bary_dynarray_free(&groups->text);
}
