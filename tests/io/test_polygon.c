/* Triangles whose boundary is a polygon's outline cover it exactly if their unsigned areas sum to
 * its area. */
#include "io/loading.h"
#include "support/random.h"

enum { MAX_CORNERS = 20000, SIDE = 7 };

static double outline[MAX_CORNERS][2];

/* Each corner's u is its x, and all corners are coplanar. */
static void load_outline(int count, int start, int step) {
    memory_file file;
    open_memory_stream(&file);
    for (int i = 0; i < count; i++) {
        double x = outline[i][0];
        double y = outline[i][1];
        fprintf(file.stream, "v %.17g %.17g %.17g\nvt %.17g\n", x, y, start % 2 * (3 * x - y) + 1,
                outline[count - 1 - i][0]);
    }
    fputs("f", file.stream);
    for (int i = 0; i < count; i++) {
        int corner = (start + count + step * i) % count;
        fprintf(file.stream, " %d/%d", corner + 1, count - corner);
    }
    assert_ok(load_memory_file("a.obj", &file));
    assert_int_equal(model->mesh.face_count, count - 2);
    for (size_t corner = 0; corner < 3 * model->mesh.face_count; corner++)
        assert_exactly_equal(UV(corner, 0), (float)POSITION(corner, 0));
}

static void check_outline(int count, int start, int step, double area) {
    load_outline(count, start, step);
    assert_near(compute_total_area(), area, 1e-9 * area);
    for (size_t face = 0; face < model->mesh.face_count; face++)
        assert_true(step * compute_face_area(face) >= -1e-12 * area);
}

static void check_each_start_and_winding(const double (*points)[2], int count, double area) {
    memcpy(outline, points, (size_t)count * sizeof *points);
    for (int start = 0; start < 2 * count; start++)
        check_outline(count, start / 2, start % 2 ? 1 : -1, area);
}

#define CHECK_POLYGON(area, ...)                                                                   \
    check_each_start_and_winding((const double[][2]){__VA_ARGS__},                                 \
                                 COUNT_OF(((double[][2]){__VA_ARGS__})), area)

static void test_concave_polygons_are_covered_exactly(void **state) {
    (void)state;
    CHECK_POLYGON(10, {0, 0}, {4, 0}, {4, 4}, {2, 1}, {0, 4});
    CHECK_POLYGON(4, {0, 0}, {4, 0}, {1, 1}, {0, 4});
    CHECK_POLYGON(4, {0, 0}, {1, 0}, {2, 0}, {2, 0}, {2, 2}, {3, 3}, {2, 2}, {0, 2});
}

static void test_keyhole_is_not_filled(void **state) {
    (void)state;
    CHECK_POLYGON(8, {0, 0}, {3, 0}, {3, 3}, {0, 3}, {0, 0}, {1, 1}, {1, 2}, {2, 2}, {2, 1},
                  {1, 1});
}

static int trace_outline(bool filled[SIDE + 2][SIDE + 2], int x, int y) {
    static const int steps[4][2] = {{1, 0}, {0, 1}, {-1, 0}, {0, -1}};
    static const int left_cells[4][2] = {{0, 0}, {-1, 0}, {-1, -1}, {0, -1}};
    int count = 0;
    for (int direction = 0; count == 0 || x != outline[0][0] || y != outline[0][1]; count++) {
        outline[count][0] = x;
        outline[count][1] = y;
        x += steps[direction][0];
        y += steps[direction][1];
        int right = (direction + 3) % 4;
        if (!filled[y + left_cells[direction][1]][x + left_cells[direction][0]])
            direction = (direction + 1) % 4;
        else if (filled[y + left_cells[right][1]][x + left_cells[right][0]])
            direction = right;
    }
    return count;
}

static double compute_shoelace_area(int count) {
    double area = 0;
    for (int i = 0, last = count - 1; i < count; last = i++)
        area += (outline[last][0] * outline[i][1] - outline[last][1] * outline[i][0]) / 2;
    return area;
}

/* These outlines have many collinear corners and self-contacts. */
static void test_random_grid_outlines_are_covered(void **state) {
    (void)state;
    uint64_t seed = 1;
    for (int iteration = 0; iteration < 2000; iteration++) {
        bool filled[SIDE + 2][SIDE + 2] = {{false}};
        for (int i = 0; i < SIDE * SIDE; i++)
            filled[1 + i / SIDE][1 + i % SIDE] = i == 0 || random_below(&seed, 10) < 7;
        int count = trace_outline(filled, 1, 1);
        check_outline(count, random_below(&seed, count), iteration % 2 ? 1 : -1,
                      compute_shoelace_area(count));
    }
}

static void set_corner(int index, double x, double y) {
    outline[index][0] = x;
    outline[index][1] = y;
}

static void create_star(int count) {
    uint64_t seed = 2;
    for (int i = 0; i < count; i++) {
        double radius = random_between(&seed, 0.01, 2), angle = 2 * M_PI * i / count;
        set_corner(i, radius * cos(angle), radius * sin(angle));
    }
}

static void create_comb(int count) {
    for (int i = 0; i < count - 2; i++)
        set_corner(i, count - 3 - i, 1 + i % 2 * count);
    set_corner(count - 2, 0, 0);
    set_corner(count - 1, count - 3, 0);
}

static void create_spiral(int count) {
    for (int i = 0; i < count / 2; i++) {
        set_corner(i, (20 + i) * cos(i / 4.0), (20 + i) * sin(i / 4.0));
        set_corner(count - 1 - i, (10 + i) * cos(i / 4.0), (10 + i) * sin(i / 4.0));
    }
}

/* Each triangular hole has a bridge to the bottom side, which is a run of collinear corners. */
static void create_keyholes(int count) {
    static const double offsets[6][2] = {{0, 0}, {0, 1}, {-1, 2}, {1, 2}, {0, 1}, {0, 0}};
    for (int i = 0, x = 0; i < count - 4; i++, x += i % 6 ? 0 : 3)
        set_corner(i, x + offsets[i % 6][0], offsets[i % 6][1]);
    for (int i = 0; i < 4; i++)
        set_corner(count - 4 + i, i < 2 ? count : -2, i == 1 || i == 2 ? 3 : 0);
}

static void rotate_outline(int count, double angle) {
    for (int i = 0; i < count; i++)
        set_corner(i, outline[i][0] * cos(angle) - outline[i][1] * sin(angle),
                   outline[i][0] * sin(angle) + outline[i][1] * cos(angle));
}

static void test_large_polygons_are_covered_in_any_orientation(void **state) {
    (void)state;
    void (*const generators[])(int) = {create_star, create_comb, create_spiral, create_keyholes};
    for (size_t i = 0; i < 3 * COUNT_OF(generators); i++) {
        int count = 6 * 1000 + 4;
        generators[i / 3](count);
        rotate_outline(count, (double[]){0, 0.7, M_PI / 2}[i % 3]);
        check_outline(count, (int)i, i % 2 ? 1 : -1, compute_shoelace_area(count));
    }
}

/* The sweep rejects a crossing, however small, and ear clipping keeps its effect local. */
static void test_small_crossing_in_large_polygon_stays_local(void **state) {
    (void)state;
    create_comb(1000);
    set_corner(500, outline[500][0], -0.01);
    load_outline(1000, 0, 1);
    assert_near(compute_total_area(), compute_shoelace_area(1000),
                0.01 * compute_shoelace_area(1000));
}

static void test_self_intersecting_polygons_keep_their_face_count(void **state) {
    (void)state;
    uint64_t seed = 3;
    for (int count = 4; count < 20000; count += count / 2) {
        for (int i = 0; i < 2 * count; i++)
            outline[i / 2][i % 2] = random_below(&seed, count % 2 ? 4 : 1000);
        load_outline(count, 0, 1);
    }
}

static void test_nonplanar_polygon_is_projected_along_its_normal(void **state) {
    (void)state;
    assert_ok(load_text("a.obj", "v 0 0 0\nv 4 0 .3\nv 4 4 0\nv 2 1 .4\nv 0 4 -.2\nf 1 2 3 4 5"));
    assert_exactly_equal(compute_total_area(), 10);
}

static void test_corner_count_above_limit_is_rejected(void **state) {
    (void)state;
    memory_file file;
    fputs("v 0 0 0\nf", open_memory_stream(&file));
    for (int i = 0; i <= BARY_MAX_POLYGON_CORNERS; i++)
        fputs(" 1", file.stream);
    assert_fails(load_memory_file("a.obj", &file), BARY_LIMIT_EXCEEDED, "limit of 1048576");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_concave_polygons_are_covered_exactly),
        cmocka_unit_test(test_keyhole_is_not_filled),
        cmocka_unit_test(test_random_grid_outlines_are_covered),
        cmocka_unit_test(test_large_polygons_are_covered_in_any_orientation),
        cmocka_unit_test(test_small_crossing_in_large_polygon_stays_local),
        cmocka_unit_test(test_self_intersecting_polygons_keep_their_face_count),
        cmocka_unit_test(test_nonplanar_polygon_is_projected_along_its_normal),
        cmocka_unit_test(test_corner_count_above_limit_is_rejected),
    };
    return RUN_TESTS(tests);
}
