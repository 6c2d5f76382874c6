"""Times `select` on every format, small and large, beside the usual Python reader, and prints Markdown."""

import argparse
import gzip
import io
import statistics
import sys
import tarfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from compare import (
    IMAGES,
    LABELS,
    OURS,
    PEERS,
    ROOT,
    SHARE,
    THEIRS,
    Command,
    check_agreement,
    make_large_set,
    run,
)
from numpy.typing import NDArray
from PIL import Image
from pyarrow import csv, parquet

WORK = ROOT / "target" / "formats"
BINARY = ROOT / "target/release/gpu-entsel"
FASHION = Path("/usr/share/datasets/fashion-mnist/train-images-idx3-ubyte.gz")

Array = NDArray[Any]
Writer = Callable[[Path, Array, Array], object]


def write_idx(path: Path, images: Array, labels: Array) -> None:
    for name, array in [(path.name, images), (path.name.replace("images-idx3", "labels-idx1"), labels)]:
        contents = np.array([0x800 + array.ndim, *array.shape], ">u4").tobytes() + array.tobytes()
        path.with_name(name).write_bytes(gzip.compress(contents, 6) if name.endswith(".gz") else contents)


def npy(convert: Callable[[Array], Array]) -> Writer:
    def write(path: Path, images: Array, labels: Array) -> None:
        np.save(path, convert(images))
        np.save(path.with_name(path.name.replace("images", "labels")), labels)

    return write


def in_colour(images: Array) -> Array:
    """N×3×32×32, with another garment in each channel."""
    padded = np.pad(images, ((0, 0), (2, 2), (2, 2)))
    return np.stack([padded, np.roll(padded, 1, 0), np.roll(padded, 2, 0)], 1)


def write_cifar(path: Path, images: Array, labels: Array) -> None:
    records = np.column_stack([labels, in_colour(images).reshape(len(labels), -1)]).tobytes()
    if path.suffix == ".bin":
        path.write_bytes(records)
        return
    with tarfile.open(path, "w:gz", compresslevel=6) as archive:
        member = tarfile.TarInfo("data_batch_1.bin")
        member.size = len(records)
        archive.addfile(member, io.BytesIO(records))


def wide(images: Array, labels: Array) -> pa.Table:
    columns = images.reshape(len(labels), -1).T
    return pa.table(
        {"label": labels} | {f"pixel{index}": column.copy() for index, column in enumerate(columns)}
    )


def write_csv(path: Path, images: Array, labels: Array) -> None:
    with pa.output_stream(path) as file:
        csv.write_csv(wide(images, labels), file)


def write_decimals(path: Path, images: Array, labels: Array) -> None:
    header = ",".join(wide(images[:1], labels[:1]).column_names)
    np.savetxt(
        path,
        np.column_stack([labels, images.reshape(len(labels), -1)]),
        "%.1f",
        ",",
        header=header,
        comments="",
    )


def encoded(pixels: Array, kind: str) -> bytes:
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, kind)
    return file.getvalue()


def one_column(convert: Callable[[Array], Any]) -> Writer:
    return lambda path, images, labels: parquet.write_table(
        pa.table({"image": convert(images), "label": labels}), path
    )


def folder(extension: str, kind: str, convert: Callable[[Array], Array]) -> Writer:
    def write(path: Path, images: Array, labels: Array) -> None:
        for index, (image, label) in enumerate(zip(convert(images), labels, strict=True)):
            (path / str(label)).mkdir(parents=True, exist_ok=True)
            (path / str(label) / f"{index}.{extension}").write_bytes(encoded(image, kind))

    return write


# The name of each case, its reader in the peer, its file and its writer.
CASES: list[tuple[str, str, str, Writer]] = [
    ("IDX", "idx", "plain-images-idx3-ubyte", write_idx),
    ("IDX, transposed as EMNIST", "idx", "emnist-images-idx3-ubyte", write_idx),
    ("IDX, gzipped", "idx", "packed-images-idx3-ubyte.gz", write_idx),
    (".npy, uint8", "numpy", "bytes-images.npy", npy(np.asarray)),
    (".npy, float32", "numpy", "floats-images.npy", npy(lambda x: x.astype(np.float32))),
    (".npy, int64", "numpy", "longs-images.npy", npy(lambda x: x.astype(np.int64))),
    (".npy, Fortran order", "numpy", "fortran-images.npy", npy(np.asfortranarray)),
    (".npy, 3×32×32", "numpy", "planes-images.npy", npy(in_colour)),
    (
        ".npz, compressed",
        "numpy",
        "set.npz",
        lambda path, x, y: np.savez_compressed(path, images=x, labels=y),
    ),
    ("CIFAR", "cifar", "data_batch_1.bin", write_cifar),
    ("CIFAR, .tar.gz", "cifar", "cifar.tar.gz", write_cifar),
    ("CSV", "csv", "set.csv", write_csv),
    ("CSV, gzipped", "csv", "set.csv.gz", write_csv),
    ("CSV of decimals", "csv", "decimals.csv", write_decimals),
    (
        "Parquet, a column a pixel",
        "parquet",
        "wide.parquet",
        lambda path, x, y: parquet.write_table(wide(x, y), path),
    ),
    (
        "Parquet, lists",
        "parquet",
        "lists.parquet",
        one_column(lambda x: pa.FixedSizeListArray.from_arrays(x.ravel(), 784)),
    ),
    (
        "Parquet, PNG files",
        "parquet",
        "files.parquet",
        one_column(lambda x: [{"bytes": encoded(image, "PNG")} for image in x]),
    ),
    ("PNG folders", "folder", "png", folder("png", "PNG", np.asarray)),
    (
        "JPEG folders, 32×32×3",
        "folder",
        "jpeg",
        folder("jpg", "JPEG", lambda x: in_colour(x).transpose(0, 2, 3, 1)),
    ),
]


def medians(commands: list[Command], rounds: int) -> list[float]:
    """Taking turns spreads the machine's moods over all commands alike."""
    times: list[list[float]] = [[] for _ in commands]
    for _ in range(rounds):
        for taken, command in zip(times, commands, strict=True):
            start = time.perf_counter()
            run(command)
            taken.append(time.perf_counter() - start)
    return [statistics.median(taken) for taken in times]


def beside_peer(kind: str, path: Path, rounds: int) -> str:
    ours: Command = [BINARY, "select", path, "--method", "centmax", "--keep", SHARE, "--out", OURS]
    peer: Command = [sys.executable, PEERS / "read_and_select.py", kind, path, SHARE, THEIRS]
    medians([ours, peer], 1)
    check_agreement(path.name)
    own, theirs = medians([ours, peer], rounds)
    return f"{own:.2f} s | {theirs:.2f} s | {theirs / own:.1f}×"


def every_format(only: str, rounds: int) -> None:
    with gzip.open(FASHION) as file:
        images = np.frombuffer(file.read(), np.uint8, offset=16).reshape(-1, 28, 28)
    with gzip.open(FASHION.with_name("train-labels-idx1-ubyte.gz")) as file:
        labels = np.frombuffer(file.read(), np.uint8, offset=8)
    print(
        "| format | 1,000 samples | Python | ratio | 60,000 samples | Python | ratio |\n" + "| --- " * 7 + "|"
    )
    for name, kind, file_name, write in (case for case in CASES if only in case[0]):
        cells = [name]
        for count in [1000, 60_000]:
            path = WORK / str(count) / file_name
            if not path.exists():
                path.parent.mkdir(parents=True, exist_ok=True)
                write(path, images[:count], labels[:count])
            cells.append(beside_peer(kind, path, rounds))
        print("|", " | ".join(cells), "|", flush=True)


def ten_times(rounds: int) -> None:
    make_large_set(FASHION)
    large = WORK / "ten-times-images-idx3-ubyte"
    for source, target, header in [(IMAGES, large, 16), (LABELS, WORK / "ten-times-labels-idx1-ubyte", 8)]:
        sizes = np.fromfile(source, ">u4", header // 4)
        sizes[1] *= 10
        with target.open("wb") as file:
            file.writelines([sizes.tobytes(), *[np.memmap(source, np.uint8, "r", offset=header).data] * 10])
    print("| output | 1× | 10× | ratio | peak memory |\n" + "| --- " * 5 + "|")
    for out in [OURS, WORK / "ours.csv"]:
        commands: list[Command] = [
            [BINARY, "select", data, "--method", "spread", "--out", out] for data in [IMAGES, large]
        ]
        once, tenfold = medians(commands, rounds)
        figures = f"{once:.3f} s | {tenfold:.2f} s | {tenfold / once:.1f}× | {peak_memory(commands[1])}"
        print(f"| {out.suffix} | {figures} |", flush=True)
    started = time.perf_counter()
    peak = peak_memory([BINARY, "select", large, "--out", WORK / "ours.csv"])
    print(f"| predictive, .csv | | {time.perf_counter() - started:.0f} s | | {peak} |")


def peak_memory(command: Command) -> str:
    # A child of this large process would count its parent's memory.
    measure = "import resource as r, subprocess as s, sys; s.run(sys.argv[1:], stdout=s.DEVNULL, check=True); print(r.getrusage(r.RUSAGE_CHILDREN).ru_maxrss)"
    return f"{int(run([sys.executable, '-c', measure, *command])) * 1024 / 1e6:.0f} MB"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default="", metavar="TEXT", help="time the formats whose names hold this")
    parser.add_argument("--folder", type=Path, help="time these class folders of JPEG or PNG files instead")
    parser.add_argument(
        "--ten-times", action="store_true", help="time EMNIST's size and ten times that instead"
    )
    parser.add_argument("--rounds", type=int, default=7, help="runs of each command")
    parser.add_argument("--built", action="store_true", help="use the release binary as it is")
    args = parser.parse_args()
    if not args.built:
        run(["cargo", "build", "--release"])
    for work in [WORK, OURS.parent]:
        work.mkdir(parents=True, exist_ok=True)
    if args.folder:
        print(f"| {args.folder} | {beside_peer('folder', args.folder.resolve(), args.rounds)} |")
    elif args.ten_times:
        ten_times(args.rounds)
    else:
        every_format(args.only, args.rounds)


if __name__ == "__main__":
    main()
