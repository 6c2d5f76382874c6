"""What `inspect` and `validation-set` measure, in scikit-image and NumPy. Prints the mean, and the seconds
that it took once the pixels were in memory."""

import argparse
import gzip
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from functools import partial
from itertools import pairwise
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

Pixels = NDArray[np.uint8]


def read(path: Path) -> Pixels:
    """As N × H × W × C."""
    if path.suffix != ".gz":
        from PIL import Image

        return np.atleast_3d(np.array(Image.open(path)))[None]
    return np.frombuffer(bytearray(gzip.decompress(path.read_bytes())), np.uint8, offset=16).reshape(
        -1, 28, 28, 1
    )


def sum_of_planes(radius: int, work: tuple[Pixels, slice]) -> float:
    from skimage.filters.rank import entropy
    from skimage.morphology import disk

    (images, lines), footprint = work, disk(radius)
    planes = np.ascontiguousarray(images.transpose(0, 3, 1, 2)).reshape(-1, *images.shape[1:3])
    return sum(float(entropy(plane, footprint)[lines].sum()) for plane in planes)


def local_entropy(images: Pixels, radius: int, workers: int) -> float:
    if workers == 1:
        return sum_of_planes(radius, (images, slice(None))) / images.size
    if len(images) > 1:
        work = [(part, slice(None)) for part in np.array_split(images, workers)]
    else:
        # Bands of one image, each with the lines that its disks reach.
        cuts = np.linspace(0, images.shape[1], workers + 1, dtype=int)
        bands = [(max(top - radius, 0), top, bottom) for top, bottom in pairwise(cuts)]
        work = [
            (images[:, first : end + radius], slice(top - first, end - first)) for first, top, end in bands
        ]
    with ProcessPoolExecutor(workers) as pool:
        return sum(pool.map(partial(sum_of_planes, radius), work)) / images.size


def surprisal(images: Pixels, workers: int) -> float:
    rows = images.reshape(len(images), -1)

    def of_columns(first: int) -> NDArray[np.float64]:
        totals = np.zeros(len(rows))
        for column in np.ascontiguousarray(rows[:, first : first + 64].T):
            levels = column.astype(np.intp)
            totals -= np.log2(np.maximum(np.bincount(levels), 1) / len(rows)).take(levels)
        return totals

    with ThreadPoolExecutor(workers) as pool:
        totals = np.sum(list(pool.map(of_columns, range(0, rows.shape[1], 64))), axis=0)
    return float(totals.mean() / rows.shape[1])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="an image, or gzipped IDX of 28×28")
    parser.add_argument("--radius", type=int, help="that of local entropy; without it, surprisal")
    parser.add_argument("--workers", type=int, default=1)
    args = parser.parse_args()
    images = read(args.data)
    if args.radius:
        # Importing scikit-image is no part of the measuring.
        sum_of_planes(1, (images[:1, :1], slice(None)))
    start = time.perf_counter()
    mean = (
        local_entropy(images, args.radius, args.workers) if args.radius else surprisal(images, args.workers)
    )
    print(mean, time.perf_counter() - start)


if __name__ == "__main__":
    main()
