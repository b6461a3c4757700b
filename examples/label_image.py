"""Renders a PLY file's vertex labels as a label image: a 16-bit PNG of each label plus one."""

import argparse

import numpy as np
from PIL import Image

import bary

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("model")
parser.add_argument("output")
parser.add_argument("--property", default="label", help="the vertex property that holds labels")
parser.add_argument("--camera", help="a camera file; by default the whole model is framed")
options = parser.parse_args()

mesh = bary.load(options.model)
if options.property not in mesh.vertex_data:
    parser.error(f"the model has no {options.property!r}, only {list(mesh.vertex_data)}")
if options.camera:
    camera = next(iter(bary.load_cameras(options.camera).values()))
else:
    camera = bary.Camera.fit(mesh, 1024, 768)

# Halfway between labels 2 and 8 is not label 5, so pick the nearest corner's: never interpolate.
hits = bary.rasterize(mesh, camera)
labels = bary.pick(hits, mesh.faces, mesh.vertex_data[options.property].astype(np.int64))
if labels.min() < -1 or labels.max() > 65534:
    parser.error(f"labels range from {labels.min()} to {labels.max()}, outside -1 to 65534")
Image.fromarray((labels + 1).astype(np.uint16)).save(options.output)
