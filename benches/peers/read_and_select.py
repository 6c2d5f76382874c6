"""`select --method centmax` on any format, through its usual Python library on all cores.

Arguments: kind, path, keep, out. Unlike gpu-entsel, it is told the layout and checks nothing.
"""

import gzip
import io
import mmap
import multiprocessing
import os
import sys
import tarfile
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from numpy_threads import select  # isort: skip

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    import pyarrow

Data = tuple[NDArray[Any], NDArray[Any]]
SIDE = 64


def read_idx(path: str) -> Data:
    def body(name: str, offset: int) -> NDArray[np.uint8]:
        if not name.endswith(".gz"):
            return np.asarray(np.memmap(name, np.uint8, "r", offset=offset))
        with gzip.open(name) as file:
            return np.frombuffer(file.read(), np.uint8, offset=offset)

    return body(path, 16), body(path.replace("images-idx3", "labels-idx1"), 8)


def read_numpy(path: str) -> Data:
    if path.endswith(".npz"):
        arrays = np.load(path)
        return arrays["images"], arrays["labels"]
    return np.load(path, mmap_mode="r"), np.load(path.replace("images", "labels"))


def read_cifar(path: str) -> Data:
    if path.endswith(".bin"):
        records = np.fromfile(path, np.uint8)
    else:
        with tarfile.open(path, "r|gz") as archive:
            files = (archive.extractfile(member) for member in archive)
            records = np.concatenate([np.frombuffer(file.read(), np.uint8) for file in files if file])
    return records.reshape(-1, 3073)[:, 1:], records[::3073]


def from_columns(table: "pyarrow.Table") -> Data:
    columns = [np.concatenate([np.from_dlpack(chunk) for chunk in column.chunks]) for column in table.columns]
    return np.stack(columns[1:]).T, columns[0]


def read_csv(path: str) -> Data:
    from pyarrow import csv

    return from_columns(csv.read_csv(path, csv.ReadOptions(block_size=8 << 20)))


def read_parquet(path: str) -> Data:
    from pyarrow import parquet, types

    table = parquet.ParquetFile(path).read()
    if table.num_columns > 2:
        return from_columns(table)
    images, labels = table["image"].combine_chunks(), np.from_dlpack(table["label"].combine_chunks())
    if types.is_struct(images.type):
        return decode_all(images.field("bytes").to_pylist(), "png"), labels
    return np.from_dlpack(images.flatten()), labels


def read_folder(path: str) -> Data:
    classes = [
        sorted(file.path for file in os.scandir(f"{path}/{name}")) for name in sorted(os.listdir(path))
    ]
    files = [file for files in classes for file in files]
    return decode_all(files, files[0][-3:]), np.repeat(np.arange(len(classes)), list(map(len, classes)))


def decode_all(files: Sequence[str | bytes], extension: str) -> NDArray[np.uint8]:
    """A process for each core decodes into shared memory."""
    from PIL import Image, JpegImagePlugin, PngImagePlugin

    def decode(file: str | bytes) -> bytes:
        opened = JpegImagePlugin.JpegImageFile if extension == "jpg" else PngImagePlugin.PngImageFile
        with opened(io.BytesIO(file) if isinstance(file, bytes) else file) as image:
            if max(image.size) <= 128:
                return image.tobytes()
            image.draft(None, (2 * SIDE, 2 * SIDE))
            return image.resize((SIDE, SIDE), Image.Resampling.BILINEAR).tobytes()

    size, cores = len(decode(files[0])), os.cpu_count() or 1
    pixels = mmap.mmap(-1, size * len(files))

    def work(core: int) -> None:
        for index in range(len(files) * core // cores, len(files) * (core + 1) // cores):
            pixels[index * size : (index + 1) * size] = decode(files[index])

    workers = [
        multiprocessing.get_context("fork").Process(target=work, args=(core,)) for core in range(cores)
    ]
    for worker in workers:
        worker.start()
    for worker in workers:
        worker.join()
    return np.frombuffer(pixels, np.uint8)


READERS: dict[str, Callable[[str], Data]] = {
    "idx": read_idx,
    "numpy": read_numpy,
    "cifar": read_cifar,
    "csv": read_csv,
    "parquet": read_parquet,
    "folder": read_folder,
}


def main(kind: str, path: str, share: str, out: str) -> None:
    images, labels = READERS[kind](path)
    select(
        np.ascontiguousarray(images, np.uint8).reshape(len(labels), -1), labels.astype(int), float(share), out
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
