"""Renders thousands of depth maps on a Dask cluster, as .npz files of 100 views each."""

import argparse
from pathlib import Path

import numpy as np
from distributed import Client, LocalCluster

import bary

BATCH_SIZE = 100


def create_cameras(mesh: bary.Mesh, count: int, size: int) -> list[bary.Camera]:
    """Distributes `count` cameras evenly over a sphere, along a golden-angle spiral."""
    center, radius = mesh.bounds.mean(axis=0), np.linalg.norm(np.ptp(mesh.bounds, axis=0)) / 2
    height = 1 - (2 * np.arange(count) + 1) / count
    angle, ring_radius = np.pi * (3 - np.sqrt(5)) * np.arange(count), np.sqrt(1 - height**2)
    eyes = center + 4 * radius * np.column_stack(
        [ring_radius * np.sin(angle), height, ring_radius * np.cos(angle)]
    )
    return [bary.Camera.look_at(eye, center, size, size, up=mesh.up, fov=30) for eye in eyes]


def save_views(mesh: bary.Mesh, cameras: list[bary.Camera], path: Path) -> None:
    # Dask already runs a task on each core, so each task takes one thread.
    depth = [bary.rasterize(mesh, camera, weights=False, threads=1).depth for camera in cameras]
    poses = [camera.world_to_camera for camera in cameras]
    path.parent.mkdir(parents=True, exist_ok=True)
    np.savez(path, depth=depth, world_to_camera=poses, K=cameras[0].K)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("output_directory", type=Path, help="must be writable by the workers")
    parser.add_argument("--views", type=int, default=2000)
    parser.add_argument("--size", type=int, default=256)
    parser.add_argument("--scheduler", help="a cluster's address; by default, two local workers")
    options = parser.parse_args()

    mesh = bary.load(options.model)
    cameras = create_cameras(mesh, options.views, options.size)
    starts = range(0, len(cameras), BATCH_SIZE)
    batches = [cameras[start : start + BATCH_SIZE] for start in starts]
    paths = [options.output_directory.resolve() / f"{start:06}.npz" for start in starts]

    cluster = options.scheduler or LocalCluster(n_workers=2, dashboard_address="127.0.0.1:0")
    with Client(cluster) as client:
        shared = client.scatter(mesh, broadcast=True)  # sent once to each worker
        client.gather(client.map(save_views, [shared] * len(batches), batches, paths))
        print(f"{len(cameras)} views on {len(client.nthreads())} workers")
    if not options.scheduler:
        cluster.close()


if __name__ == "__main__":
    main()
