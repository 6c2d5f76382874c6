import io
import os

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from PIL import Image, ImageOps
from skimage.filters.rank import entropy
from skimage.morphology import disk


def entropy_map(levels, radius):
    planes = np.atleast_3d(levels).astype(np.uint8).transpose(2, 0, 1)
    maps = [entropy(plane.copy(), disk(radius)) for plane in planes]
    return np.stack(maps, -1).reshape(levels.shape)


def assert_measures(rows, images, levels_of=np.asarray, radius=1):
    for row, image in zip(rows, images, strict=True):
        levels, values = levels_of(image), image.astype(float)
        shares = np.unique(levels, return_counts=True)[1] / levels.size
        expected = [
            entropy_map(levels, radius).mean(),
            -(shares * np.log(shares)).sum(),
            values.mean() / values.std(),
        ]
        measured = [float(row[name]) for name in ["local_entropy", "shannon_entropy", "snr"]]
        np.testing.assert_allclose(measured, expected, rtol=2e-6, atol=1e-5)


def in_bins(lowest, highest):
    return lambda image: np.minimum((image.astype(float) - lowest) * 256 // (float(highest) - lowest), 255)


@pytest.fixture(scope="module")
def crops(photos):
    rng = np.random.default_rng(0)
    return [photo[: rng.integers(2, 33), : rng.integers(2, 33)] for photo in photos[0][:60]]


@pytest.mark.parametrize("radius", [1, 2, 3, 8, 9, 64])
def test_the_map_of_a_photograph_is_scikit_images(inspect, data, radius):
    photo = np.array(Image.open(data / "exif/Landscape_1.jpg"))[500:790, 900:1111]
    Image.fromarray(photo).save("photo.png")
    rows = inspect.rows("photo.png", "--radius", radius, "--map", "map.npy")
    np.testing.assert_allclose(np.load("map.npy"), entropy_map(photo, radius), rtol=0, atol=1e-5)
    assert_measures(rows, [photo], radius=radius)


def test_a_turned_jpeg_is_measured_upright_at_its_own_size(inspect, data):
    path = data / "exif/Landscape_6.jpg"
    inspect.ok(path, "--map", "map.npy")
    red = np.array(ImageOps.exif_transpose(Image.open(path)))[..., 0]
    np.testing.assert_allclose(np.load("map.npy")[..., 0], entropy_map(red, 1), rtol=0, atol=1e-6)


STORED = {
    "bytes": (lambda images: images, lambda image: image),
    "12 bits": (lambda images: images.astype(np.int64) * 16 + 5, lambda image: image >> 4),
    "shares": (lambda images: images / 255, lambda image: np.round(255 * image)),
    "signed": (lambda images: images.astype(np.int16) * 11 - 1000, in_bins(-1000, 1805)),
    "far from zero": (lambda images: images.astype(np.float32) + 5000.5, in_bins(5000.5, 5255.5)),
}


@pytest.mark.parametrize("stored", STORED)
def test_arrays_of_any_type(inspect, validation_set, photos, stored):
    store, levels_of = STORED[stored]
    images = store(photos[0][:40])
    np.save("set.npy", images.transpose(0, 3, 1, 2))
    rows = inspect.rows("set.npy", "--radius", 3, "--map", "map.npy", "--map-index", 17)
    assert_measures(rows, images, levels_of, radius=3)
    np.testing.assert_allclose(np.load("map.npy"), entropy_map(levels_of(images[17]), 3), rtol=0, atol=1e-5)

    levels = levels_of(images).reshape(40, -1)
    surprisals = -np.log2((levels[:, None] == levels).mean(1)).mean(1)
    rows = validation_set.rows("set.npy", "--rule", "probable")
    np.testing.assert_allclose([float(row["surprisal"]) for row in rows], surprisals, rtol=0, atol=2e-6)
    assert {index for index, row in enumerate(rows) if row["selected"] == "1"} == set(
        surprisals.argsort()[:4]
    )


def test_files_of_many_sizes_in_a_folder_and_in_parquet(inspect, crops):
    os.mkdir("set")
    files = []
    for index, crop in enumerate(crops):
        Image.fromarray(crop).save(file := io.BytesIO(), "png")
        Image.fromarray(crop).save(f"set/{index:02}.png")
        files.append({"bytes": file.getvalue(), "path": None})
    pq.write_table(pa.table({"image": files, "label": np.arange(60) % 2}), "set.parquet", row_group_size=7)
    assert_measures(inspect.rows("set", "--radius", 5), crops, radius=5)
    assert_measures(inspect.rows("set.parquet", "--only-classes", 1), crops[1::2])


@pytest.mark.parametrize("kind", ["12 bits", "floats"])
def test_deep_files_take_their_levels_from_all_the_files(inspect, crops, kind):
    # Each reaches further than those before it.
    images = [crop[..., 0].astype(np.uint16) * (1 + index // 4) for index, crop in enumerate(crops)]
    images[-1][0, 0] = 4095
    if kind == "floats":
        images = [image.astype(np.float32) - 0.5 for image in images]
    os.mkdir("set")
    for index, image in enumerate(images):
        Image.fromarray(image).save(f"set/{index:02}.tif")
    levels_of = in_bins(min(map(np.min, images)), 4094.5) if kind == "floats" else lambda image: image >> 4
    assert_measures(inspect.rows("set", "--map", "map.npy"), images, levels_of)
    np.testing.assert_allclose(np.load("map.npy"), entropy_map(levels_of(images[0]), 1), rtol=0, atol=1e-6)
    assert len(inspect.json("set")["levels"]) == 1


def test_whole_numbers_in_a_float_tiff_are_pixels(inspect, photos):
    grey = photos[0][0, ..., 0]
    os.mkdir("set")
    Image.fromarray(grey.astype(np.float32)).save("set/a.tif")
    Image.fromarray(grey).save("set/b.png")
    for size in [[], ["--size", 32]]:
        rows = inspect.rows("set", *size)
        assert_measures(rows, [grey, grey])
        assert rows[1]["duplicate_of"] == "0"


def test_fifty_megapixels_of_floats(inspect):
    tile = np.random.default_rng(0).integers(0, 9, (10, 10)).astype(np.float32)
    Image.fromarray(np.tile(tile, (500, 1000))).save("large.tif")
    summary = inspect.json("large.tif", "--radius", 3)
    # A tile at a border or a corner, or between them, stands for all such tiles.
    means = entropy_map(np.tile(tile, (3, 3)), 3).reshape(3, 10, 3, 10).mean((1, 3))
    expected = np.average(means, weights=np.outer([1, 498, 1], [1, 998, 1]))
    assert summary["local_entropy_bits"] == pytest.approx(expected, abs=2e-6)
    assert summary["snr"] == pytest.approx(tile.mean() / tile.std(), abs=1e-5)
