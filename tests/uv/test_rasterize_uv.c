/* Compares UV rasterization with an integer brute-force search of every face, repeat and texel. */
#include "support/charts.h"
#include "support/configurations.h"
#include "support/faults.h"

#include <math.h>
#include <string.h>

enum { CAPACITY = 1 << 15, ROW_PADDING = 3 };

/* In units of 1 / (2 * steps) texel, with y up. */
typedef struct lattice_point {
    int64_t x, y;
} lattice_point;

typedef struct expected_texel {
    int overlapping_face, inside_count, containing_count;
    int containing_face; /* the lowest face that has the center inside or on an edge */
    bool is_strictly_inside;
    lattice_point overlapping[3], containing[3], center;
} expected_texel;

static int32_t faces[2][CAPACITY];
static float weights[2][CAPACITY][3];
static expected_texel expected_texels[CAPACITY];

static int64_t orient2d(lattice_point a, lattice_point b, lattice_point p) {
    return (b.x - a.x) * (p.y - a.y) - (b.y - a.y) * (p.x - a.x);
}

static int64_t min_int64(int64_t a, int64_t b) {
    return a < b ? a : b;
}

/* Whether (dx, dy) is a separating axis of the triangle and the square. */
static bool is_separated(const lattice_point t[3], lattice_point center, int64_t half, int64_t dx,
                         int64_t dy) {
    int64_t radius = half * (dx < 0 ? -dx : dx) + half * (dy < 0 ? -dy : dy);
    int before = 0, after = 0;
    for (int k = 0; k < 3; k++) {
        int64_t along = (t[k].x - center.x) * dx + (t[k].y - center.y) * dy;
        before += along<-radius, after += along> radius;
    }
    return before == 3 || after == 3;
}

static void update_expected(expected_texel *v, int face, const lattice_point t[3], int64_t half) {
    if (is_separated(t, v->center, half, 1, 0) || is_separated(t, v->center, half, 0, 1))
        return;
    int64_t area = orient2d(t[0], t[1], t[2]), minimum = area ? INT64_MAX : -1;
    for (int k = 0; k < 3; k++) {
        lattice_point a = t[k], b = t[(k + 1) % 3];
        if (is_separated(t, v->center, half, a.y - b.y, b.x - a.x))
            return;
        minimum = min_int64(minimum, orient2d(a, b, v->center) * (area < 0 ? -1 : 1));
    }
    v->inside_count += minimum > 0, v->containing_count += minimum >= 0;
    if (v->overlapping_face < 0)
        v->overlapping_face = face, memcpy(v->overlapping, t, sizeof v->overlapping);
    if (v->containing_face < 0 && minimum >= 0)
        v->containing_face = face, v->is_strictly_inside = minimum > 0,
        memcpy(v->containing, t, sizeof v->containing);
}

/* A face is in a repeat if it overlaps the interior or lies along the border. */
static bool overlaps_repeat(const uv_charts *layout, int face, int axis, int repeat) {
    int low = repeat * layout->steps, high = low + layout->steps, below = 0, above = 0, on = 0;
    for (int k = 0; k < 3; k++) {
        int index = layout->lattice[face][k][axis];
        below += index <= low, above += index >= high, on += index == low || index == high;
    }
    return (below < 3 && above < 3) || on == 3;
}

static void compute_expected(const uv_charts *layout, int width, int height) {
    const int64_t half = layout->steps;
    for (int k = 0; k < width * height; k++)
        expected_texels[k] = (expected_texel){
            .overlapping_face = -1,
            .containing_face = -1,
            .center = {(2 * (k % width) + 1) * half, (2 * (height - k / width) - 1) * half}};
    for (int face = 0; face < CHART_FACES; face++)
        for (int repeat = 0; repeat < 64; repeat++) {
            int u = repeat % 8 - 3, v = repeat / 8 - 3;
            if (!overlaps_repeat(layout, face, 0, u) || !overlaps_repeat(layout, face, 1, v))
                continue;
            lattice_point t[3];
            for (int k = 0; k < 3; k++)
                t[k] = (lattice_point){2 * (layout->lattice[face][k][0] - u * half) * width,
                                       2 * (layout->lattice[face][k][1] - v * half) * height};
            for (int k = 0; k < width * height; k++)
                update_expected(&expected_texels[k], face, t, half);
        }
}

/* The weights are a point of the triangle, and no corner lies on the center's side of it. That is
 * the nearest point, since the triangle is convex. */
static void assert_nearest(const lattice_point t[3], lattice_point center, const float w[3],
                           double texel) {
    double x = 0, y = 0;
    assert_near((double)w[0] + w[1] + w[2], 1, 1e-6);
    for (int k = 0; k < 3; k++) {
        assert_true(w[k] >= 0 && w[k] <= 1);
        x += w[k] * (double)(t[k].x - center.x) / texel,
            y += w[k] * (double)(t[k].y - center.y) / texel;
    }
    for (int k = 0; k < 3; k++) {
        double dx = (double)(t[k].x - center.x) / texel - x,
               dy = (double)(t[k].y - center.y) / texel - y;
        assert_true(dx * x + dy * y >= -1e-3 * (hypot(dx, dy) + 1));
    }
}

static void check_texel(const expected_texel *v, size_t index, double texel) {
    int center_face = faces[0][index];
    if (v->containing_face < 0 || v->is_strictly_inside) {
        assert_int_equal(center_face, v->containing_face);
        if (center_face >= 0)
            assert_nearest(v->containing, v->center, weights[0][index], texel);
    }
    assert_int_equal(faces[1][index], center_face >= 0 ? center_face : v->overlapping_face);
    if (center_face < 0 && v->overlapping_face >= 0)
        assert_nearest(v->overlapping, v->center, weights[1][index], texel);
    else
        assert_memory_equal(weights[1][index], weights[0][index], sizeof(float[3]));
}

static void check_layout(const uv_charts *layout, int width, int height) {
    bary_mesh mesh = get_charts_mesh(layout);
    size_t pitch = (size_t)width + ROW_PADDING, overlaps, min_overlaps = 0, max_overlaps = 0;
    for (int mode = 0; mode < 2; mode++) {
        bary_hits hits = {width, height, faces[mode], weights[mode], .pitch = pitch};
        assert_ok(bary_rasterize_uv(context, &mesh, &(bary_rasterize_uv_options){mode}, &hits));
    }
    for (int k = 0; k < width * height; k++) {
        check_texel(&expected_texels[k], k / width * pitch + k % width, 2.0 * layout->steps);
        max_overlaps += expected_texels[k].containing_count > 1;
        min_overlaps += expected_texels[k].inside_count > 1;
    }
    assert_ok(bary_count_uv_overlaps(context, &mesh, width, height, &overlaps));
    assert_in_range(overlaps, min_overlaps, max_overlaps);
}

/* At most 256 steps put every corner on a subpixel, so snapping moves nothing. */
static void layouts_match_brute_force(void **state) {
    (void)state;
    static const int sizes[][2] = {{1, 1},    {8, 8},   {16, 32}, {37, 21},
                                   {131, 70}, {600, 9}, {2, 4500}};
    for (uint64_t seed = 0; seed < 4 * COUNT_OF(sizes); seed++) {
        const int *size = sizes[seed / 4];
        uv_charts layout;
        fill_charts(&layout, seed, seed % 2 ? 256 : 16, seed / 2 % 2);
        compute_expected(&layout, size[0], size[1]);
        FOR_EACH_CONFIGURATION(configuration) {
            check_layout(&layout, size[0], size[1]);
        }
    }
}

static const int32_t square_faces[] = {0, 1, 2, 0, 2, 3};
static const float square_corners[4][2] = {{0, 0}, {1, 0}, {1, 1}, {0, 1}};
static float square_uv[4][2];

static bary_mesh make_square(float low, float high) {
    for (int k = 0; k < 8; k++)
        square_uv[k / 2][k % 2] = square_corners[k / 2][k % 2] ? high : low;
    return (bary_mesh){{square_corners, 4, 2, BARY_FLOAT32, 0},
                       square_faces,
                       2,
                       .uv = {square_uv, 4, 2, BARY_FLOAT32, 0}};
}

static bary_status rasterize_conservative(const bary_mesh *mesh) {
    bary_hits hits = {8, 8, .face = faces[0]};
    return bary_rasterize_uv(context, mesh, &(bary_rasterize_uv_options){true}, &hits);
}

static int count_covered_texels(const bary_mesh *mesh) {
    int count = 0;
    assert_ok(rasterize_conservative(mesh));
    for (int k = 0; k < 64; k++)
        count += faces[0][k] >= 0;
    return count;
}

static void conservative_coverage_is_exact(void **state) {
    (void)state;
    bary_mesh mesh = make_square(0.25F, 0.75F);
    assert_int_equal(count_covered_texels(&mesh), 36);
    mesh = make_square(nextafterf(0.25F, 1), nextafterf(0.75F, 0));
    assert_int_equal(count_covered_texels(&mesh), 16);
    mesh = make_square(0, 0.2F);
    assert_int_equal(count_covered_texels(&mesh), 4);
    mesh = make_square(-1e-30F, 0.2F);
    assert_int_equal(count_covered_texels(&mesh), 9);
    mesh = make_square(0, 0);
    assert_int_equal(count_covered_texels(&mesh), 4);
}

static void only_non_finite_corners_remove_faces(void **state) {
    (void)state;
    bary_mesh mesh = make_square(0, 1);
    bary_material transparent = bary_default_material();
    transparent.alpha_mode = BARY_ALPHA_MASK, transparent.color[3] = 0;
    mesh.materials = &transparent, mesh.material_count = 1;
    assert_ok(bary_rasterize_uv(context, &mesh, NULL, &(bary_hits){1, 2, .face = faces[0]}));
    assert_true(faces[0][0] == 1 && faces[0][1] == 0);
    square_uv[1][0] = INFINITY;
    assert_int_equal(count_covered_texels(&mesh), 36 + 7);
    assert_int_equal(faces[0][0], 1);
    mesh.positions.data = (const float[4][2]){{0, NAN}};
    assert_int_equal(count_covered_texels(&mesh), 0);
    assert_int_equal(count_covered_texels(&(bary_mesh){0}), 0);
}

static void errors_name_their_cause(void **state) {
    (void)state;
    bary_mesh mesh = make_square(0, 181);
    assert_int_equal(count_covered_texels(&mesh), 64);
    mesh = make_square(0, 182);
    assert_fails(rasterize_conservative(&mesh), BARY_LIMIT_EXCEEDED, "face 0 spans 33124 repeats");
    mesh = make_square(1e30F, 1e30F);
    assert_fails(rasterize_conservative(&mesh), BARY_LIMIT_EXCEEDED,
                 "face 0 has a UV that exceeds the limit");
    mesh = make_square(0, 1);
    assert_fails(bary_rasterize_uv(context, &mesh, NULL, &(bary_hits){.width = 40000, .height = 1}),
                 BARY_LIMIT_EXCEEDED, "40000x1");
    mesh.uv_faces = (const int32_t[]){0, 1, 2, 0, 4, 3};
    assert_fails(rasterize_conservative(&mesh), BARY_INVALID_ARGUMENT, "uv_faces[1][1] is 4");
    mesh.uv.count = 0;
    assert_fails(rasterize_conservative(&mesh), BARY_INVALID_ARGUMENT, "no UVs");
}

static void any_allocation_may_fail(void **state) {
    (void)state;
    bary_mesh mesh = make_square(-0.25F, 0.25F);
    bary_hits hits = {8, 8, .weights = weights[0]};
    for (long allowed = 0, has_failed = true; has_failed; allowed++) {
        bary_context *new_context = bary_context_create();
        size_t overlaps;
        bary_set_threads(new_context, 1);
        fail_allocation_after(allowed);
        bary_status status =
            bary_rasterize_uv(new_context, &mesh, &(bary_rasterize_uv_options){true}, &hits);
        if (status == BARY_OK)
            status = bary_count_uv_overlaps(new_context, &mesh, 300, 300, &overlaps);
        has_failed = reset_faults();
        assert_int_equal(status, has_failed ? BARY_OUT_OF_MEMORY : BARY_OK);
        bary_context_destroy(new_context);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(layouts_match_brute_force),
        cmocka_unit_test(conservative_coverage_is_exact),
        cmocka_unit_test(only_non_finite_corners_remove_faces),
        cmocka_unit_test(errors_name_their_cause),
        cmocka_unit_test(any_allocation_may_fail),
    };
    return RUN_TESTS(tests);
}
