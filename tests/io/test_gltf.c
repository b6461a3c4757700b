/* glTF's geometry and scenes. Expected values follow from the specification's formulas. */
#include "io/gltf_builder.h"

#define ONE_TRIANGLE(uri)                                                                          \
    "{'asset':{'version':'2.0'}," TRIANGLE ",'buffers':[{'byteLength':9,'uri':'" uri "'}],"        \
    "'bufferViews':[{'buffer':0,'byteLength':9}],"                                                 \
    "'accessors':[{'bufferView':0,'componentType':5121,'count':3,'type':'VEC3'}]}"

static void untransformed_mesh_keeps_float32(void **state) {
    (void)state;
    start_triangle();
    assert_ok(load_glb(TRIANGLE ",'nodes':[{'mesh':0}],'scenes':[{'nodes':[0]}]"));
    assert_int_equal(model->mesh.positions.type, BARY_FLOAT32);
    assert_positions(0, 0, 0, 1, 0, 0, 0, 1, 0);
    assert_int_equal(model->warning_count, 0);
    assert_ok(load_bytes("upload", glb, glb_size));
    assert_string_equal(model->format, "glb");
}

static void nodes_compose_depth_first(void **state) {
    (void)state;
    start_triangle();
    assert_ok(load_glb("'meshes':[{'name':'m','primitives':[{" ATTRIBUTES(
        "") "}]}],'scene':1,"
            "'scenes':[{'nodes':[3]},{'nodes':[2]}],'nodes':["
            "{'mesh':0,'name':'rotated','scale':[2,3,1],'rotation':[0,0,0.7071,0.7071],"
            "'translation':[0,0,1]},"
            "{'mesh':0,'matrix':[1,0,0,0,5,1,0,0,0,0,1,0,0,0,7,1]},"
            "{'mesh':0,'name':'root','translation':[1e7,0,0],'children':[1,3,0]},"
            "{'children':[4],'extensions':{'KHR_node_visibility':{'visible':false}}},{'mesh':0}]"));
    const double x = 1e7;
    assert_int_equal(model->mesh.face_count, 3);
    assert_corners(POSITION, 3, 1e-8, x, 0, 0, x + 1, 0, 0, x, 1, 0, x, 0, 7, x + 1, 0, 7, x + 5, 1,
                   7, x, 0, 1, x, 2, 1, x - 3, 0, 1);
    assert_ints_equal(model->face_part, 0, 1, 2);
    assert_string_equal(model->part_names[1], "m");
    assert_string_equal(model->part_names[2], "rotated");
    assert_warned("2 scenes");
}

static void mirroring_preserves_winding_and_normals(void **state) {
    (void)state;
    start_triangle();
    ADD_FLOATS(3, 0.6F, 0, 0.8F, 0, 0, 1, 0, 0, 1);
    assert_ok(
        load_glb(MESH(ATTRIBUTES(",'NORMAL':1")) ",'nodes':[{'mesh':0,'scale':[-0.75,1,1]}]"));
    assert_exactly_equal(compute_face_area(0), 0.375);
    assert_corners(NORMAL, 3, 1e-7, -sqrt(0.5), 0, sqrt(0.5), 0, 0, 1);
}

static void instance_transform_precedes_node_transform(void **state) {
    (void)state;
    start_triangle();
    ADD_FLOATS(3, 1, 0, 0, 0, 5, 0);
    ADD_ACCESSOR(BYTE, int8_t, 4, NORMALIZED, 0, 0, 0, 127, 0, 0, -128, 0);
    assert_ok(load_glb(TRIANGLE ",'nodes':[{'mesh':0,'scale':[2,2,2],'extensions':{"
                                "'EXT_mesh_gpu_instancing':{'attributes':{'TRANSLATION':1,"
                                "'ROTATION':2}}}}]"));
    assert_positions(2, 0, 0, 4, 0, 0, 2, 2, 0, 0, 10, 0, -2, 10, 0, 0, 8, 0);
    assert_ints_equal(model->face_part, 0, 1);
}

static void strips_and_fans_follow_specified_order(void **state) {
    (void)state;
    start_empty();
    ADD_FLOATS(3, 0, 0, 0, 1, 0, 0, 0, 1, 0, 1, 1, 0, 0, 2, 0);
    ADD_ACCESSOR(USHORT, uint16_t, 1, "", 4, 3, 2, 1);
    assert_ok(load_glb(MESH(ATTRIBUTES("") ",'mode':5")));
    assert_ints_equal(model->mesh.faces, 0, 1, 2, 1, 3, 2, 2, 3, 4);
    assert_ok(load_glb(MESH(ATTRIBUTES("") ",'mode':6,'indices':1")));
    assert_ints_equal(model->mesh.faces, 3, 2, 4, 2, 1, 4);
    assert_ok(load_glb(MESH(ATTRIBUTES("") ",'mode':1},{" ATTRIBUTES(""))));
    assert_warned("points, lines");
    assert_warned("incomplete triangle");
    assert_glb_rejected(MESH(ATTRIBUTES("") ",'mode':0"), "only points or lines");
}

static void shared_vertices_are_compacted_per_primitive(void **state) {
    (void)state;
    start_empty();
    ADD_FLOATS(3, 0, 0, 0, 1, 0, 0, 2, 0, 0, 3, 0, 0, 4, 0, 0);
    ADD_FLOATS(2, 0, 0, 10, 0, 20, 0, 30, 0, 40, 0);
    ADD_INDICES(4, 2, 0);
    ADD_INDICES(1, 2, 3, 3, 2, 1);
    assert_ok(load_glb(MESH(ATTRIBUTES(",'TEXCOORD_0':1") ",'indices':2},{" ATTRIBUTES(
        ",'TEXCOORD_0':1") ",'indices':3")));
    assert_int_equal(model->mesh.positions.count, 6);
    for (size_t corner = 0; corner < 9; corner++) {
        assert_exactly_equal(POSITION(corner, 0), "420123321"[corner] - '0');
        assert_exactly_equal(UV(corner, 0), 10 * POSITION(corner, 0));
    }
}

static void accessors_may_be_interleaved_quantized_and_sparse(void **state) {
    (void)state;
    const int16_t rows[] = {9, -32768, 32767, 0, 9, 0, -32767, 0, 9, 0, 0, 32767};
    start_empty();
    add_data(
        rows, sizeof rows, ",'byteStride':8",
        "'bufferView':0,'byteOffset':2,'componentType':5122,'type':'VEC3','count':3" NORMALIZED);
    add_data((uint8_t[]){2, 0, 0, 255, 51, 0}, 6, "",
             "'componentType':5121,'type':'VEC2','count':3,'sparse':{'count':1,'indices':{"
             "'bufferView':1,'componentType':5123},'values':{'bufferView':1,'byteOffset':3}"
             "}" NORMALIZED);
    assert_ok(load_glb(MESH(ATTRIBUTES(",'TEXCOORD_0':1"))));
    assert_positions(-1, 1, 0, 0, -1, 0, 0, 0, 1);
    assert_corners(UV, 2, 1e-7, 0, 1, 0, 1, 1, 0.8);
    gltf_data.bytes[sizeof rows] = 3;
    assert_glb_rejected(MESH(ATTRIBUTES(",'TEXCOORD_0':1")), "accessors[1]: sparse index 0 is 3");
}

static bool open_escaped_name(void *user, const char *name, const char *referrer,
                              bary_source *file) {
    (void)user, (void)referrer;
    *file = (bary_source){.name = "found", .size = 9, .bytes = "\0\0\0\7\0\0\0\1\0"};
    return strcmp(name, "caf\xc3\xa9 100%.bin") == 0;
}

static void buffers_load_from_uris(void **state) {
    (void)state;
    assert_ok(load_text("upload",
                        convert_quotes("\xef\xbb\xbf" ONE_TRIANGLE("data:;base64,AAAA/wAAAAEA"))));
    assert_string_equal(model->format, "gltf");
    assert_positions(0, 0, 0, 255, 0, 0, 0, 1, 0);
    assert_ok(load_text("a.gltf", convert_quotes(ONE_TRIANGLE("data:,%00%00%00A%00%00%00%01%00"))));
    assert_exactly_equal(POSITION(1, 0), 'A');
    assert_rejected("a.gltf", convert_quotes(ONE_TRIANGLE("data:;base64,AAAA")), "truncated at 3");
    assert_rejected("a.gltf", convert_quotes(ONE_TRIANGLE("data:;base64,AA*A")), "not base64");
    const char *text = convert_quotes(ONE_TRIANGLE("caf%C3%a9%20100%.bin"));
    assert_fails(load_text("a.gltf", text), BARY_FILE_ERROR, "100%.bin");
    bary_source source = {.name = "a.gltf", .size = strlen(text), .bytes = text};
    bary_load_options options = {.finder = &(bary_finder){.open = open_escaped_name}};
    assert_ok(bary_load_source(context, &source, &options, &model));
    assert_exactly_equal(POSITION(1, 0), 7);
}

static void node_morph_weights_override_mesh_weights(void **state) {
    (void)state;
    start_triangle();
    ADD_FLOATS(3, 0, 0, 4, 0, 0, 0, 0, 0, 0);
    ADD_FLOATS(3, 0, 0, 8, 1, 0, 0, 0, 0, 0);
    assert_ok(load_glb("'meshes':[{'weights':[0.5,0],'primitives':[{" ATTRIBUTES(
        "") ",'targets':["
            "{'POSITION':1},{'POSITION':2}]}]}],"
            "'nodes':[{'mesh':0},{'mesh':0,'weights':[1,-1],'scale':[2,2,2]}]"));
    assert_positions(0, 0, 2, 1, 0, 0, 0, 1, 0, 0, 0, -8, 0, 0, 0, 0, 2, 0);
    /* Colors without alpha have an alpha of 1, which a target may change. */
    ADD_FLOATS(4, 2, 0, 0, -1, 0, 0, 0, 0, 0, 0, 0, 0);
    assert_ok(load_glb("'meshes':[{'weights':[0.5],'primitives':[{" ATTRIBUTES(
        ",'COLOR_0':0") ",'targets':[{'COLOR_0':3}]}]}]"));
    assert_corners(COLOR, 4, 1e-7, 1, 0, 0, 0.5, 1, 0, 0, 1);
}

#define SKINNED                                                                                    \
    MESH(ATTRIBUTES(",'JOINTS_0':1,'WEIGHTS_0':2"))                                                \
    ",'skins':[{'joints':[1,2],'inverseBindMatrices':3}],'nodes':[{'mesh':0,'skin':0,"             \
    "'translation':[99,0,0]},{'translation':[0,0,1],'children':[2]},{'scale':[3,3,3]}]"

static void add_skin(void) {
    start_triangle();
    ADD_ACCESSOR(UBYTE, uint8_t, 4, "", 0, 9, 9, 9, 1, 0, 0, 0, 0, 1, 0, 0);
    ADD_ACCESSOR(UBYTE, uint8_t, 4, NORMALIZED, 255, 0, 0, 0, 255, 0, 0, 0, 127, 127, 0, 0);
    ADD_FLOATS(16, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1,
               0, 0, 0, 2, 1);
}

static void skinning_ignores_node_transform(void **state) {
    (void)state;
    add_skin();
    assert_ok(load_glb(SKINNED));
    assert_positions(0, 0, 1, 3, 0, 7, 0, 2, 4);
    gltf_data.bytes[36] = 2;
    assert_glb_rejected(SKINNED, "joint 2, but its skin has 2");
}

static void errors_name_the_object_and_the_cause(void **state) {
    (void)state;
    start_triangle();
    ADD_INDICES(0, 1, 3);
    ADD_FLOATS(3, 0, 0, 1);
    add_data("abcd", 4, "", "'bufferView':3,'componentType':5126,'type':'VEC3','count':3");
    assert_glb_rejected(MESH(ATTRIBUTES("") ",'indices':1"),
                        "a.glb: meshes[0]: index 2 of a primitive is 3");
    assert_glb_rejected(MESH(ATTRIBUTES("") ",'indices':7"),
                        "references accessors[7], but the file has 4");
    assert_glb_rejected(MESH(ATTRIBUTES("") ",'indices':-1"), "not -1");
    assert_glb_rejected(MESH(ATTRIBUTES(",'NORMAL':2")), "\"NORMAL\" has 1 elements");
    assert_glb_rejected(MESH(ATTRIBUTES(",'NORMAL':1")), "requires 3 components");
    assert_glb_rejected(MESH(ATTRIBUTES(",'NORMAL':3")), "accessors[3]: \"count\" is 3, but");
    assert_glb_rejected(TRIANGLE ",'nodes':[{'mesh':0,'scale':[1,2]}]", "nodes[0]: \"scale\" must");
    assert_glb_rejected(TRIANGLE
                        ",'scenes':[{'nodes':[0]}],'nodes':[{'children':[1]},{'children':[0]}]",
                        "nodes[0]: is its own ancestor");
    assert_glb_rejected(TRIANGLE ",'extensionsRequired':['ACME_solids']",
                        "extension \"ACME_solids");
    assert_ok(load_glb(TRIANGLE ",'extensionsRequired':['KHR_lights_punctual'],"
                                "'extensionsUsed':['ACME_solids']"));
    assert_rejected("a.gltf", "{\"asset\":{\"version\":\"1.0\"}}", "is not supported; expected 2");
    assert_rejected("a.gltf", convert_quotes("{'asset':{'version':'20.0'}}"),
                    "is not supported; expected 2");
    assert_rejected("a.gltf", convert_quotes("{'asset':{'version':'2.1','minVersion':'2.1'}}"),
                    "requires glTF \"2.1\"");
    assert_rejected("a.gltf", "{}", "not glTF");
}

/* Each node has the next as its child twice. */
static bary_status load_exponential_hierarchy(int levels) {
    char members[2048] = TRIANGLE ",'nodes':[";
    for (int i = 1; i <= levels; i++)
        APPEND(members, "{'children':[%d,%d]},", i, i);
    APPEND(members, "{'mesh':0}]");
    return load_glb(members);
}

static void expansion_beyond_limits_is_rejected(void **state) {
    (void)state;
    start_empty();
    add_data("", 0, "", "'componentType':5126,'type':'VEC3','count':30000");
    assert_fails(load_exponential_hierarchy(15), BARY_LIMIT_EXCEEDED, "counting every instance");
    assert_fails(load_exponential_hierarchy(60), BARY_LIMIT_EXCEEDED, "node and instance count");
    start_empty();
    add_data("", 0, "", "'componentType':5126,'type':'VEC3','count':1e12");
    assert_fails(load_glb(TRIANGLE), BARY_LIMIT_EXCEEDED, "limit");
}

static void deep_hierarchy_loads_on_multiple_threads(void **state) {
    (void)state;
    enum { DEPTH = 40000 };
    memory_file file;
    FILE *stream = open_memory_stream(&file);
    const char *start = convert_quotes(ONE_TRIANGLE("data:;base64,AAAAAQAAAAEA"));
    fprintf(stream, "%.*s,\"nodes\":[", (int)strlen(start) - 1, start);
    for (int i = 1; i <= DEPTH; i++)
        fprintf(stream, "{\"mesh\":0,\"translation\":[0,0,1],\"children\":[%d]},", i);
    fputs("{}]}", stream);
    bary_set_threads(context, 3);
    assert_ok(load_memory_file("a.gltf", &file));
    assert_int_equal(model->mesh.face_count, DEPTH);
    for (int face = 0; face < DEPTH; face++)
        assert_true(POSITION(3 * face, 2) == face + 1 && compute_face_area(face) == 0.5);
}

static void corruption_gives_model_or_error(void **state) {
    (void)state;
    add_skin();
    assert_ok(load_glb(SKINNED));
    char copy[sizeof glb];
    for (size_t offset = 0; offset < glb_size; offset++) {
        assert_false(try_load_bytes("a.glb", glb, offset));
        memcpy(copy, glb, glb_size);
        for (const char *replacement = "019-x\xff"; *replacement; replacement++) {
            copy[offset] = *replacement;
            (void)try_load_bytes("a.glb", copy, glb_size);
        }
    }
}

#define RTC ",'extensions':{'CESIUM_RTC':{'center':[6378137,0.25,-3]}}"

static void cesium_rtc_center_is_added_to_world_positions(void **state) {
    (void)state;
    start_triangle();
    assert_ok(load_glb(TRIANGLE RTC ",'extensionsRequired':['CESIUM_RTC']"));
    assert_positions(6378137, 0.25, -3, 6378138, 0.25, -3);
    assert_ok(load_glb(TRIANGLE RTC ",'nodes':[{'scale':[2,2,2],'children':[1]},{'mesh':0}]"));
    assert_positions(6378137, 0.25, -3, 6378139, 0.25, -3);
}

#define LOD_NODES                                                                                  \
    ",'nodes':[{'mesh':0,'scale':[2,2,2],'extensions':{'MSFT_lod':{'ids':[1,2]}}},{'mesh':0},"     \
    "{'children':[3]},{'mesh':0}]"

static void only_the_highest_level_of_detail_is_read(void **state) {
    (void)state;
    const char *const documents[] = {
        TRIANGLE LOD_NODES ",'scenes':[{'nodes':[0]}],'extensionsRequired':['MSFT_lod']",
        TRIANGLE LOD_NODES ",'scenes':[{'nodes':[2,1,0]}]", TRIANGLE LOD_NODES};
    start_triangle();
    for (size_t i = 0; i < COUNT_OF(documents); i++) {
        assert_ok(load_glb(documents[i]));
        assert_int_equal(model->mesh.face_count, 1);
        assert_positions(0, 0, 0, 2, 0, 0);
        assert_int_equal(model->warning_count, i > 0);
    }
}

static void print_reference(void *stream, const char *path) {
    fprintf(stream, "%s;", path);
}

static void every_referenced_file_is_reported(void **state) {
    (void)state;
    start_triangle();
    assert_ok(load_glb(TRIANGLE ",'images':[{'uri':'normal%20map.png'},{'uri':'data:,a'}],"
                                "'extensions':{'EXT_lights_ies':{'lights':[{'uri':'a.ies'}]}}"));
    bary_model_destroy(model);
    char paths[64] = "";
    bary_load_options options = {.on_reference = print_reference,
                                 .user = fmemopen(paths, sizeof paths, "w")};
    bary_source source = {.name = "a.glb", .size = glb_size, .bytes = glb};
    assert_ok(bary_load_source(context, &source, &options, &model));
    assert_int_equal(fclose(options.user), 0);
    assert_string_equal(paths, "normal map.png;a.ies;");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(cesium_rtc_center_is_added_to_world_positions),
        cmocka_unit_test(only_the_highest_level_of_detail_is_read),
        cmocka_unit_test(every_referenced_file_is_reported),
        cmocka_unit_test(untransformed_mesh_keeps_float32),
        cmocka_unit_test(nodes_compose_depth_first),
        cmocka_unit_test(mirroring_preserves_winding_and_normals),
        cmocka_unit_test(instance_transform_precedes_node_transform),
        cmocka_unit_test(strips_and_fans_follow_specified_order),
        cmocka_unit_test(shared_vertices_are_compacted_per_primitive),
        cmocka_unit_test(accessors_may_be_interleaved_quantized_and_sparse),
        cmocka_unit_test(buffers_load_from_uris),
        cmocka_unit_test(node_morph_weights_override_mesh_weights),
        cmocka_unit_test(skinning_ignores_node_transform),
        cmocka_unit_test(errors_name_the_object_and_the_cause),
        cmocka_unit_test(expansion_beyond_limits_is_rejected),
        cmocka_unit_test(deep_hierarchy_loads_on_multiple_threads),
        cmocka_unit_test(corruption_gives_model_or_error),
    };
    return RUN_TESTS(tests);
}
