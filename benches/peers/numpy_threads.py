"""`select --method centmax` in NumPy, with a class on each core. Arguments: images, labels, keep, out."""

import os
import sys
from concurrent.futures import ThreadPoolExecutor

# The cores go to the classes; BLAS threads would only fight over them.
os.environ["OPENBLAS_NUM_THREADS"] = "1"

import numpy as np
from numpy.typing import NDArray

# Few enough for the weights to stay in cache, and for 16-bit sums.
BLOCK_ROWS = 256


def keep_best(images: NDArray[np.uint8], members: NDArray[np.intp], share: float) -> NDArray[np.intp]:
    rows = images.take(members, axis=0)
    starts = range(0, len(rows), BLOCK_ROWS)
    total = np.zeros(rows.shape[1], np.uint32)
    for start in starts:
        total += rows[start : start + BLOCK_ROWS].sum(axis=0, dtype=np.uint16)

    # One product gives both the numerator and the denominator of each softmax.
    columns = np.ones((rows.shape[1], 2), np.float32)
    columns[:, 0] = total / (255 * len(rows))
    scratch = np.empty((BLOCK_ROWS, rows.shape[1]), np.float32)
    sums = np.empty((len(rows), 2), np.float32)
    for start in starts:
        block = rows[start : start + BLOCK_ROWS]
        weights = np.multiply(block, np.float32(1 / 255), out=scratch[: len(block)])
        np.matmul(np.exp(weights, out=weights), columns, out=sums[start : start + BLOCK_ROWS])

    quota = max(round(share * len(rows)), 1)
    return members[np.argpartition(sums[:, 0] / sums[:, 1], quota - 1)[:quota]]


def select(images: NDArray[np.uint8], labels: NDArray[np.integer], share: float, out: str) -> None:
    classes = np.split(np.argsort(labels, kind="stable"), np.cumsum(np.bincount(labels))[:-1])
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        kept = pool.map(lambda members: keep_best(images, members, share), filter(len, classes))
        np.save(out, np.sort(np.concatenate(list(kept))))


def main(images_path: str, labels_path: str, share: str, out: str) -> None:
    labels = np.fromfile(labels_path, np.uint8, offset=8)
    images = np.asarray(np.memmap(images_path, np.uint8, "r", offset=16)).reshape(len(labels), -1)
    select(images, labels, float(share), out)


if __name__ == "__main__":
    main(*sys.argv[1:])
