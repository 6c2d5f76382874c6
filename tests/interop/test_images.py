import io
import os

import numpy as np
import pytest
from PIL import Image, ImageOps


def shown(path):
    """As Pillow shows it, in RGB of 8 bits."""
    image = ImageOps.exif_transpose(Image.open(path))
    if image.mode.startswith("I"):
        image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    return np.asarray(image.convert("RGBA"))[..., :3]


def as_shown(pixels):
    pixels = pixels if pixels.dtype == np.uint8 else pixels >> 8
    return pixels if pixels.shape[-1] == 3 and pixels.ndim == 3 else np.stack([pixels] * 3, -1)


def test_each_pngsuite_image_is_what_pillow_shows(select, data):
    files = sorted((data / "pngsuite").glob("*.png"))
    assert len(files) > 150
    for file in files:
        expected = shown(file)
        pixels = select.arrays(file)[0].reshape(*expected.shape[:2], -1)
        assert np.array_equal(
            np.broadcast_to(pixels >> 8 * (pixels.itemsize - 1), expected.shape), expected
        ), file
    assert select.json(data / "pngsuite")["samples"] == len(files)


CASES = [
    *[("png", mode, {}) for mode in ["1", "L", "LA", "P", "RGB", "RGBA", "I;16"]],
    *[("bmp", mode, {}) for mode in ["1", "L", "P", "RGB", "RGBA"]],
    *[("tif", mode, {}) for mode in ["1", "L", "LA", "P", "RGB", "RGBA", "CMYK", "I;16", "I;16B"]],
    *[("tif", "RGB", {"compression": way}) for way in ["tiff_lzw", "tiff_adobe_deflate", "packbits"]],
    ("tif", "1", {"compression": "group4"}),
    *[("ppm", mode, {}) for mode in ["1", "L", "RGB", "I;16"]],
    *[("webp", mode, {"lossless": True}) for mode in ["L", "RGB", "RGBA"]],
    ("webp", "RGB", {"quality": 80}),
    *[("jpg", mode, {}) for mode in ["L", "RGB", "CMYK"]],
    *[("jpg", "RGB", {"subsampling": way, "progressive": way == 1}) for way in range(3)],
    ("gif", "P", {}),
]


@pytest.mark.parametrize(("extension", "mode", "options"), CASES)
def test_each_format_and_mode_is_what_pillow_shows(select, photos, extension, mode, options):
    photo = Image.fromarray(photos[0][3, :29])
    if mode.startswith("I;16"):
        deep = np.asarray(photo)[..., 0].astype(np.uint16) * 251
        photo = Image.frombytes(
            mode, photo.size, deep.astype(">u2" if mode.endswith("B") else "<u2").tobytes()
        )
    photo.convert(mode).save(f"photo.{extension}", **options)
    difference = as_shown(select.arrays(f"photo.{extension}")[0][0]).astype(int) - shown(f"photo.{extension}")
    assert np.abs(difference).max() <= (mode == "CMYK")


def test_tiff_of_jpeg_of_pages_and_of_floats(select, photos):
    Image.fromarray(photos[0][3]).save("jpeg.tif", compression="jpeg")
    assert np.abs(select.arrays("jpeg.tif")[0][0].astype(int) - shown("jpeg.tif")).max() <= 3
    Image.fromarray(photos[0][3]).convert("YCbCr").save("luma.tif", compression="jpeg")
    assert np.abs(select.arrays("luma.tif")[0][0].astype(int) - shown("luma.tif")).max() <= 5
    Image.new("L", (8, 8)).save("stack.tif", save_all=True, append_images=[Image.new("L", (8, 8))])
    select.refuses("stack.tif", saying="3-D volume")
    floats = photos[0][3, ..., 0].astype("f4") / 300
    Image.fromarray(floats).save("floats.tif")
    assert np.array_equal(select.arrays("floats.tif")[0][0], floats)


@pytest.mark.parametrize("extension", ["jpg", "png", "webp", "tif"])
def test_every_orientation(select, photos, extension):
    for orientation in range(1, 9):
        exif = Image.Exif()
        exif[0x0112] = orientation
        Image.fromarray(photos[0][3, :20]).save(f"photo.{extension}", exif=exif, lossless=True)
        assert np.array_equal(select.arrays(f"photo.{extension}")[0][0], shown(f"photo.{extension}"))


def test_photographs_are_turned_upright_and_scaled_as_pillow_does(select, data):
    files = sorted((data / "exif").iterdir())
    expected = [Image.fromarray(shown(file)).resize((64, 48), Image.Resampling.BILINEAR) for file in files]
    difference = np.abs(select.arrays(data / "exif", "--size", "48x64")[0].astype(int) - expected)
    assert difference.mean() < 0.5 and difference.max() <= 8
    assert "scaled to 64×64" in select.json(data / "exif")["notes"][0]


@pytest.mark.parametrize("extension", ["png", "bmp", "webp", "tif", "pgm"])
def test_grey_files_score_as_the_array_does(select, digits, extension):
    images, labels = digits
    for index, (image, label) in enumerate(zip(images, labels, strict=True)):
        os.makedirs(f"set/{label}", exist_ok=True)
        Image.fromarray(image).save(f"set/{label}/{index:03}.{extension}", lossless=True)
    order = np.argsort(labels, kind="stable")
    select.agrees("set", images=images[order], labels=labels[order])


def test_mixed_depths_channels_and_sizes(select, photos):
    os.mkdir("set")
    rng = np.random.default_rng(0)
    for index, pixels in enumerate(photos[0][:200]):
        image = Image.fromarray(pixels).convert(rng.choice(["L", "P", "RGB", "RGBA", "LA"]))
        if index == 150:
            image = Image.fromarray(pixels[..., 0].astype(np.uint16) * 257)
        image.save(f"set/{index:03}.png")
    expected = np.stack([shown(f"set/{index:03}.png") for index in range(200)])
    assert np.array_equal(select.arrays("set")[0], expected.astype(np.uint16) * 257)

    Image.fromarray(photos[0][0, :20]).save("set/200.png")
    files = [Image.fromarray(shown(f"set/{index:03}.png")) for index in range(201)]
    expected = np.stack([file.resize((64, 64), Image.Resampling.BILINEAR) for file in files])
    scaled, _ = select.arrays("set", "--size", "64")
    assert np.abs(scaled / 257 - expected).max() <= 1.5
    select.agrees("set", images=scaled, labels=[""] * 201, divisor=65535)


def test_a_cut_file_of_any_format_is_unreadable(select, photos):
    os.mkdir("set")
    for name, kind in [
        ("a.jpg", "JPEG"),
        ("b.png", "PNG"),
        ("c.bmp", "BMP"),
        ("d.webp", "WEBP"),
        ("e.tif", "TIFF"),
    ]:
        whole = io.BytesIO()
        Image.fromarray(photos[0][0]).save(whole, kind)
        (select.folder / "set" / name).write_bytes(whole.getvalue()[:-40])
        (select.folder / "set" / f"whole-{name}").write_bytes(whole.getvalue())
    summary = select.json("set", "--skip-unreadable")
    assert [image["index"] for image in summary["unreadable"]] == [0, 1, 2, 3, 4]
    assert summary["samples"] == 5
