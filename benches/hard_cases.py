"""Writes the spoilt copies of Fashion-MNIST that docs/results.md compares on. Their test split is untouched."""

import gzip
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

FASHION_MNIST = Path("/usr/share/datasets/fashion-mnist")


def read(split: str) -> tuple[NDArray[np.uint8], NDArray[np.uint8]]:
    def values(name: str, header: int) -> NDArray[np.uint8]:
        packed = (FASHION_MNIST / f"{split}-{name}-ubyte.gz").read_bytes()
        return np.frombuffer(gzip.decompress(packed), np.uint8, offset=header)

    return values("images-idx3", 16).reshape(-1, 28, 28), values("labels-idx1", 8)


def main() -> None:
    (images, labels), (x_test, y_test) = read("train"), read("t10k")
    random = np.random.default_rng(0)

    def save(name: str, counts: list[int], given: NDArray[np.uint8]) -> None:
        kept = np.sort(
            np.concatenate([np.flatnonzero(labels == c)[:count] for c, count in enumerate(counts)])
        )
        np.savez(name, x_train=images[kept], y_train=given[kept], x_test=x_test, y_test=y_test)

    shifts = np.where(random.random(len(labels)) < 0.2, random.integers(1, 10, len(labels)), 0)
    save("wrong-labels.npz", [6000] * 10, ((labels + shifts) % 10).astype(np.uint8))
    save("imbalanced.npz", [round(6000 * 100 ** (-c / 9)) for c in range(10)], labels)
    save("tiny.npz", [20] * 10, labels)


if __name__ == "__main__":
    main()
