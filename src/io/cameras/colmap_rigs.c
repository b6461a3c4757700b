/* COLMAP's `rigs` and `frames`. Where they exist, an image's pose is its camera's sensor_from_rig
 * times its frame's rig_from_world, and the pose in `images` is unused. */
#include "io/cameras/colmap.h"

typedef struct keyed_pose {
    colmap_key key;
    affine pose;
} keyed_pose;

typedef struct sensor {
    bool is_camera;
    double id;
} sensor;

static bool parse_sensor(colmap *file, sensor *parsed) {
    double type = 0;
    if (file->binary && !bary_parse_colmap_integer(file, 4, &type))
        return false;
    parsed->is_camera = type == 0;
    if (!file->binary) {
        string_view name = bary_scan_token(&file->input);
        parsed->is_camera = equals_ignore_case(name, "camera");
        if (!parsed->is_camera && !equals_ignore_case(name, "imu"))
            return SCAN_FAIL(&file->input, "expected the sensor type CAMERA or IMU, but found %s",
                             bary_quote_string(name).text);
    }
    return bary_parse_colmap_integer(file, 4, &parsed->id);
}

static bary_status add_pose(const colmap *file, dynamic_array *table, keyed_pose item) {
    return bary_dynarray_append(table, &item, 1) ? BARY_OK : FAIL_MEMORY(file->output->context);
}

static void check_record_end(colmap *file) {
    if (!file->binary && scan_has_token(&file->input))
        bary_report_unexpected_token(&file->input, "the end of the line");
}

/* The first sensor is the reference, whose pose in the rig is the identity. */
static bary_status read_rig(colmap *file) {
    double rig_id, sensor_count;
    file->uses_frames = true;
    if (!bary_parse_colmap_integer(file, 4, &rig_id) ||
        !bary_parse_colmap_integer(file, 4, &sensor_count))
        return BARY_OK;
    for (size_t index = 0; (double)index < sensor_count; index++) {
        sensor member;
        double has_pose = 1;
        affine pose = IDENTITY;
        if (!parse_sensor(file, &member) ||
            (index > 0 && !bary_parse_colmap_integer(file, 1, &has_pose)) ||
            (index > 0 && has_pose != 0 && !bary_parse_colmap_pose(file, &pose)))
            return BARY_OK;
        if (member.is_camera && has_pose != 0)
            TRY(add_pose(file, &file->rig_cameras, (keyed_pose){{rig_id, member.id}, pose}));
    }
    check_record_end(file);
    return BARY_OK;
}

static bary_status read_frame(colmap *file) {
    double frame_id, rig_id, data_count;
    affine rig_from_world;
    file->uses_frames = true;
    if (!bary_parse_colmap_integer(file, 4, &frame_id) ||
        !bary_parse_colmap_integer(file, 4, &rig_id) ||
        !bary_parse_colmap_pose(file, &rig_from_world) ||
        !bary_parse_colmap_integer(file, 4, &data_count))
        return BARY_OK;
    for (size_t index = 0; (double)index < data_count; index++) {
        sensor source;
        keyed_pose image = {.key = {0, 0}};
        if (!parse_sensor(file, &source) || !bary_parse_colmap_integer(file, 8, &image.key.id))
            return BARY_OK;
        if (!source.is_camera)
            continue;
        const keyed_pose *in_rig =
            bary_find_colmap_item(&file->rig_cameras, (colmap_key){rig_id, source.id});
        if (!in_rig) {
            bary_set_scan_error(
                &file->input, BARY_FORMAT_ERROR,
                "frame %.0f uses camera %.0f of rig %.0f, but `rigs` has no pose for it", frame_id,
                source.id, rig_id);
            return BARY_OK;
        }
        image.pose = affine_compose(&in_rig->pose, &rig_from_world);
        TRY(add_pose(file, &file->frame_poses, image));
    }
    check_record_end(file);
    return BARY_OK;
}

bary_status bary_read_colmap_rigs(colmap *file, const bary_source *rigs,
                                  const bary_source *frames) {
    file->rig_cameras = file->frame_poses = DYNARRAY_OF(keyed_pose);
    if (rigs)
        TRY(bary_read_colmap_file(file, rigs, read_rig));
    TRY(bary_sort_colmap_table(file, &file->rig_cameras, "a camera of rig"));
    if (frames)
        TRY(bary_read_colmap_file(file, frames, read_frame));
    return bary_sort_colmap_table(file, &file->frame_poses, "image");
}

bool bary_apply_colmap_frame(colmap *file, double image_id, affine *pose) {
    const keyed_pose *image = bary_find_colmap_item(&file->frame_poses, (colmap_key){image_id, 0});
    if (image)
        *pose = image->pose;
    return image || !file->uses_frames ||
           SCAN_FAIL(&file->input,
                     "image %.0f is not in `frames`, which holds the poses of a model with rigs",
                     image_id);
}
