/* Wavefront OBJ. obj_lines.c parses each text chunk independently, and obj.c merges the results. */
#ifndef BARY_IO_FORMATS_OBJ_OBJ_H
#define BARY_IO_FORMATS_OBJ_OBJ_H

#include "io/formats/readers.h"
#include "io/model/colors.h"
#include "io/text/text_chunks.h"

/* A face's corners index positions, UVs and normals. */
enum { OBJ_CHANNELS = NORMALS + 1 };

/* A negative index may refer to an element in an earlier chunk. It is stored relative to the
 * chunk's first element, minus this bias, which exceeds the element count of any chunk. */
enum { RELATIVE_BIAS = 1 << 24 };

/* Statements that name the following faces, or material libraries. */
enum { OBJ_OBJECTS, OBJ_GROUPS, OBJ_MATERIALS, OBJ_LIBRARIES, OBJ_NAME_KINDS };

/* Statements that produce no faces. */
enum { OBJ_POINTS, OBJ_LINES, OBJ_CURVES, OBJ_UNKNOWN, OBJ_OMISSION_KINDS };

typedef struct omitted_statements {
    size_t count, line; /* `line` and `keyword` describe the first occurrence */
    quoted_string keyword;
} omitted_statements;

/* The largest positive or most negative index. Only this one needs a range check. */
typedef struct extreme_index {
    int64_t required_count; /* elements in the file, or before the chunk if `index` < 0 */
    int64_t index;
    size_t line;
} extreme_index;

/* #MRGB lines with no vertex between them. */
typedef struct polypaint_block {
    size_t vertex_end; /* the number of vertices before the block */
    size_t color_count;
} polypaint_block;

typedef struct polypaint {
    dynamic_array colors, blocks;
} polypaint;

/* The non-geometry data of a chunk, or of the whole file. */
typedef struct obj_metadata {
    face_groups names[OBJ_NAME_KINDS];
    omitted_statements omitted[OBJ_OMISSION_KINDS];
    extreme_index max_index[OBJ_CHANNELS];
    polypaint paint;
    bool has_alpha;
} obj_metadata;

typedef struct obj_chunk {
    builder model;
    obj_metadata metadata;
    extreme_index min_relative_index[OBJ_CHANNELS];
    bool has_relative_indices;           /* whether any index is negative */
    dynamic_array corners[OBJ_CHANNELS]; /* the indices of the current face */
} obj_chunk;

/* The chunk parser's line callback. `result` is an obj_chunk. */
bool bary_parse_obj_line(void *result, scanner *text);

/* Like bary_parse_obj_line(), but skips every statement except `mtllib`. */
bool bary_parse_obj_library_line(void *result, scanner *text);

/* Parses a line that has no statement, and keeps the colors of an #MRGB comment. */
bool bary_parse_obj_comment(obj_chunk *chunk, scanner *text);

/* Appends `chunk_paint`, whose chunk starts at `first_vertex`. Returns false if out of memory. */
bool bary_append_polypaint(polypaint *paint, const polypaint *chunk_paint, size_t first_vertex);

/* Sets the vertex colors, unless `model` has colors or a color texture. Its materials must be
 * complete. */
bary_status bary_apply_polypaint(builder *model, const polypaint *paint);

#endif
