"""Times `inspect` and `validation-set` beside their peers in one run, and checks that they agree."""

import gzip
import json
import os
import statistics
import sys
import time
from pathlib import Path

import numpy as np
from compare import PEERS, ROOT, WORK, Command, built, json_lines, parser_for, read_gzipped, run
from numpy.typing import NDArray
from PIL import Image

PHOTO = WORK / "photo.jpg"
HEIGHT, WIDTH = 3000, 4000
SAMPLES = 60_000

Pixels = NDArray[np.uint8]


def make_photo(source: Path) -> None:
    """Mirrored up to 12 megapixels. Enlarging would make it smoother than a photograph is."""
    pixels = np.array(Image.open(source).convert("RGB"))[:HEIGHT, :WIDTH]
    missing = ((0, HEIGHT - pixels.shape[0]), (0, WIDTH - pixels.shape[1]), (0, 0))
    WORK.mkdir(parents=True, exist_ok=True)
    Image.fromarray(np.pad(pixels, missing, "symmetric")).save(PHOTO, quality=92)


def whole_set(source: Path) -> Path:
    """A smaller set is repeated."""
    images = read_gzipped(source, 16).reshape(-1, 28, 28)
    if len(images) >= SAMPLES:
        return source.resolve()
    header, repeated = np.array([0x803, SAMPLES, 28, 28], ">u4"), WORK / "repeated-images-idx3-ubyte.gz"
    repeated.write_bytes(gzip.compress(header.tobytes() + np.resize(images, (SAMPLES, 28, 28)).tobytes(), 6))
    return repeated


def timed(command: Command) -> tuple[float, str]:
    start = time.perf_counter()
    output = run(command)
    return time.perf_counter() - start, output


def check(name: str, ours: float, theirs: float) -> None:
    if not abs(ours - theirs) < 1e-4:
        sys.exit(f"{name}: the peer measures {theirs}, and we {ours}")


def whole_process(binary: Path, cases: list[tuple[str, Path, int | None]], rounds: int) -> dict[str, float]:
    """Returns the peer's time on one core, without starting and reading."""
    cores, alone = str(os.cpu_count()), {}
    print(f"| whole process | time | peer | ratio | peer on {cores} cores | ratio |\n" + "| --- " * 6 + "|")
    for data_name, data, radius in cases:
        options = ["--radius", str(radius)] if radius else []
        name = f"{data_name}, r = {radius}" if radius else f"{data_name}, validation-set"
        ours: Command = [binary, "inspect" if radius else "validation-set", data, "--json", *options]
        ours += [] if radius else ["--out", WORK / "validation.npy"]
        peer: Command = [sys.executable, PEERS / "entropy_measures.py", data, *options, "--workers"]
        mean = json.loads(run(ours))["local_entropy_bits" if radius else "entropy_bits"]

        # Taking turns spreads the machine's moods over all commands alike.
        times: list[list[float]] = [[], [], []]
        measuring = []
        for _ in range(rounds if radius else 7 * rounds):
            for workers, taken in zip(["1", cores], times[1:], strict=True):
                times[0] += [timed(ours)[0] for _ in range(2)]
                seconds, output = timed([*peer, workers])
                theirs, inner_seconds = map(float, output.split())
                check(name, mean, theirs)
                measuring += [inner_seconds] if taken is times[1] else []
                taken.append(seconds)
        own, on_one, on_all, alone[name] = map(statistics.median, [*times, measuring])
        peers = [f"{seconds:.2f} s | {seconds / own:.1f}×" for seconds in (on_one, on_all)]
        print(f"| {name} | {own:.3f} s |", " | ".join(peers), "|", flush=True)
    return alone


def write_idx(name: str, images: Pixels) -> Path:
    path = WORK / f"{name}.idx"
    path.write_bytes(np.array([0x804, *images.shape], ">u4").tobytes() + images.tobytes())
    return path


def resident(
    bench: Command,
    images: Pixels,
    name: str,
    radii: list[int],
    torch_device: str | None,
    scikit: dict[str, float],
) -> None:
    path = write_idx(name, images)
    _, _, *lines = json_lines([*bench, "--measure", path])
    means = {line["name"]: line["mean"] for line in lines if "mean" in line}
    ways = (
        json_lines([sys.executable, PEERS / "torch_entropy.py", path, torch_device, *map(str, radii)])
        if torch_device
        else []
    )
    # torch.compile has been seen to get arithmetic on small integers wrong. Such a way does not count.
    for way in [way for way in ways if not abs(means[way["name"]] - way.get("mean", -1)) < 1e-4]:
        print(f"left out, as it did not give {means[way['name']]}: {way}", file=sys.stderr)
        ways.remove(way)

    for case in (line for line in lines if "seconds" in line):
        own, seconds = case["name"], case["seconds"]
        cells = [own, f"{seconds * 1e3:.3f} ms", f"{images.size / seconds / 1e6:,.0f}"]
        cells.append(f"{scikit[own] / seconds:.0f}×" if own in scikit else "")
        best = min((way for way in ways if way["name"] == own), key=lambda way: way["seconds"], default=None)
        cells += (
            [f"{best['seconds'] * 1e3:.3f} ms, {best['way']}", f"{best['seconds'] / seconds:.2f}×"]
            if best
            else ["", ""]
        )
        print("|", " | ".join(cells), "|", flush=True)


def main() -> None:
    parser = parser_for(__doc__, rounds=3)
    reference = ROOT / os.environ.get("GPU_ENTSEL_REFERENCE", "../shared")
    parser.add_argument(
        "--photo", type=Path, default=reference / "data/exif/Landscape_1.jpg", help="any photograph"
    )
    args = parser.parse_args()
    binary, bench = built(args.built)
    make_photo(args.photo)

    images = whole_set(args.images)
    data = {"set": (images, [1, 5]), "photo": (PHOTO, [5, 15])}
    cases: list[tuple[str, Path, int | None]] = [
        (name, path, radius) for name, (path, radii) in data.items() for radius in radii
    ]
    scikit = whole_process(binary, [*cases, ("set", images, None)], args.rounds)
    print(
        "\n| resident | time | million values a second | against scikit-image | PyTorch | ratio |\n"
        + "| --- " * 6
        + "|"
    )
    pixels = {
        "set": read_gzipped(images, 16).reshape(-1, 28, 28, 1),
        "photo": np.array(Image.open(PHOTO))[None],
    }
    for name, (_, radii) in data.items():
        resident(bench, pixels[name], name, radii, args.torch, scikit)


if __name__ == "__main__":
    main()
