/* COLLADA under allocation failures. tests/python/test_collada_*.py cover what is read. */
#include "io/loading.h"
#include "support/faults.h"

/* A skinned triangle of area 40.5 with a hole of area 0.5, under a joint that doubles its size. */
static const char document[] =
    "<COLLADA><geometry id='g'><mesh><source id='p'>"
    "<float_array>0 0 0 9 0 0 0 9 0 1 1 0 2 1 0 1 2 0</float_array></source><vertices>"
    "<input semantic='POSITION' source='#p'/><input semantic='NORMAL' source='#p'/>"
    "<input semantic='TEXCOORD' source='#p'/></vertices><polygons material='m'>"
    "<input semantic='VERTEX'/><ph><p>0 1 2</p><h>3 4 5</h></ph></polygons></mesh></geometry>"
    "<material id='m'><instance_effect url='#e'/></material><effect id='e'><profile_COMMON>"
    "<technique><phong><diffuse><texture texture='i'/></diffuse></phong></technique>"
    "</profile_COMMON></effect><image id='i'><init_from>absent.png</init_from></image>"
    "<controller id='c'><skin source='#g'><source id='j'><Name_array>a</Name_array></source>"
    "<source id='w'><float_array>1</float_array></source><joints>"
    "<input semantic='JOINT' source='#j'/></joints><vertex_weights>"
    "<input semantic='JOINT' source='#j'/><input semantic='WEIGHT' source='#w'/>"
    "<vcount>1 1 1 1 1 1</vcount><v>0 0 0 0 0 0</v></vertex_weights></skin></controller>"
    "<library_visual_scenes><visual_scene><node sid='a'><scale>2 2 2</scale></node>"
    "<node><instance_controller url='#c'/></node></visual_scene></library_visual_scenes></COLLADA>";

static void each_allocation_failure_is_reported(void **state) {
    (void)state;
    for (long count = 0;; count++) {
        fail_allocation_after(count);
        bary_status status = load_text("a.dae", document);
        if (!reset_faults()) {
            assert_ok(status);
            break;
        }
        assert_fails(status, BARY_OUT_OF_MEMORY, "out of memory");
    }
    assert_exactly_equal(compute_total_area(), 160);
    assert_warned("absent.png");
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(each_allocation_failure_is_reported)};
    return RUN_TESTS(tests);
}
