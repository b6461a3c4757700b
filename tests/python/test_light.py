import numpy as np

import bary


def test_offscreen_geometry_does_not_change_the_lighting():
    knot = bary.example()
    camera = bary.Camera.fit(knot, 96, 64)
    pose_behind_camera = np.eye(4)
    pose_behind_camera[:3, 3] = 50 * camera.position
    visible_entries, all_entries = (
        [(knot, np.eye(4))],
        [(knot, np.eye(4)), (knot, pose_behind_camera)],
    )
    image = bary.render(bary.merge(visible_entries), camera)
    assert image[..., 3].any()
    assert np.array_equal(bary.render(bary.merge(all_entries), camera), image)
