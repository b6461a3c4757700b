"""Composites a mesh over a photograph, from the photograph's OpenCV calibration.

Save the results of cv2.calibrateCamera or cv2.solvePnP as they are:
    np.savez("calibration.npz", K=K, dist=dist, rvec=rvec, tvec=tvec)
"""

import argparse

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps

import bary


def compute_rotation(rvec: NDArray[np.float64]) -> NDArray[np.float64]:
    """Like cv2.Rodrigues: the rotation about `rvec` by its length in radians."""
    angle = np.linalg.norm(rvec)
    cross = np.cross(np.eye(3), rvec.ravel() / (angle or 1))
    return np.asarray(np.eye(3) + np.sin(angle) * cross + (1 - np.cos(angle)) * cross @ cross)


parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
for name in ("model", "photograph", "calibration", "output"):
    parser.add_argument(name)
parser.add_argument("--opacity", type=float, default=0.7)
options = parser.parse_args()

# cv2.imread applies EXIF orientation, so the calibration is of the upright image.
photograph = ImageOps.exif_transpose(Image.open(options.photograph)).convert("RGBA")
with np.load(options.calibration) as saved:
    pose = np.column_stack([compute_rotation(saved["rvec"]), saved["tvec"].ravel()])
    camera = bary.Camera.opencv(saved["K"], pose, *photograph.size, distortion=saved["dist"])

layer = bary.render(bary.load(options.model), camera)
layer[..., 3] = np.rint(layer[..., 3] * options.opacity)
Image.alpha_composite(photograph, Image.fromarray(layer)).convert("RGB").save(options.output)
