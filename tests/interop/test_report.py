"""Each command's report, in headless Chromium."""

import base64
import io
import shutil

import numpy as np
import pytest
from conftest import Command
from PIL import Image
from playwright.sync_api import sync_playwright

NAMES = ['<img src=x onerror="document.title=1">', "a&amp;b'<b>", "W" * 200]
QUIET = ["--disable-quic", "--disable-background-networking", "--disable-component-update", "--disable-sync"]


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)


@pytest.fixture(scope="module")
def photos(tmp_path_factory):
    """Each class has a bright band of its own. One image is filed under a wrong class, and one under two."""
    root, random = tmp_path_factory.mktemp("photos"), np.random.default_rng(0)
    for split, count in [("train", 80), ("test", 5)]:
        for band, name in enumerate(NAMES):
            (root / split / name).mkdir(parents=True)
            for number in range(count):
                pixels = random.integers(0, 100, (12, 12, 3), np.uint8)
                pixels[4 * band : 4 * band + 4] += 155
                Image.fromarray(pixels).save(root / split / name / f'"><i>{number}.png')
        (root / split / NAMES[0] / '"><i>0.png').rename(root / split / NAMES[1] / "<b>misfiled.png")
    shutil.copy(root / "train" / NAMES[2] / '"><i>1.png', root / "train" / NAMES[0] / "<b>copy.png")
    return root


def opened(browser, path, **options):
    page, loaded, problems = browser.new_page(**options), [], []
    page.on("request", lambda request: loaded.append(request.url))
    page.on("console", lambda message: problems.append(message.text))
    page.goto(path.as_uri())
    assert [url for url in loaded if not url.startswith("data:")] == [path.as_uri()]
    assert not problems
    assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
    return page


def pixels_of(image):
    return np.asarray(Image.open(io.BytesIO(base64.b64decode(image.get_attribute("src").split(",")[1]))))


def brightness(page, style):
    colour = page.evaluate(f"getComputedStyle(document.body).{style}")
    return np.mean([int(channel) for channel in colour[4:-1].split(",")])


@pytest.mark.parametrize(
    ("command", "options", "texts"),
    [
        ("select", [], [*NAMES[:2], f"given {NAMES[1]}", f"predicted {NAMES[0]}", "<b>misfiled.png"]),
        ("inspect", [], [*NAMES[:2], "Entropy maps", "2 copies, labels differ", "<b>copy.png"]),
        ("train", ["--steps", 30], [*NAMES[:2], "Learning curves", "93.3%", "<b>misfiled.png"]),
        ("diagnose", [], ["Feature maps and kernels", "conv1", "10×10×28, by kernels of 3×3"]),
        ("compare", ["--steps", 3, "--seeds", 2], ["% of the data kept", "predictive 10% against random"]),
        ("compare", ["--steps", 3, "--seeds", 1, "--vary", "lr=1e-3,1e30"], ["lr=1e-3", "diverged"]),
    ],
)
def test_it_fits_a_phone_in_the_dark_and_shows_names_as_text(
    browser, photos, tmp_path, command, options, texts
):
    run = ["run"] if command == "diagnose" else []
    if run:
        Command(tmp_path, "train").ok(photos, "--steps", 3)
    Command(tmp_path, command).ok(*run, photos, *options, "--report", "page.html")
    for scheme, sign in [("light", 1), ("dark", -1)]:
        page = opened(
            browser, tmp_path / "page.html", color_scheme=scheme, viewport={"width": 340, "height": 5000}
        )
        assert page.evaluate("document.documentElement.scrollWidth") <= 340
        assert sign * (brightness(page, "backgroundColor") - brightness(page, "color")) > 180
        shown = page.text_content("body")
        assert [text for text in texts if text not in shown] == []
        assert page.locator("script, [onerror], figcaption b, td b, h3 b, i i").count() == 0


def test_the_pictures_are_the_pivot_and_the_kept_and_dropped_samples(browser, tmp_path):
    images = np.random.default_rng(0).integers(0, 256, (10, 6, 6, 3), np.uint8)
    np.save(tmp_path / "images.npy", images)
    rows = Command(tmp_path, "select").rows("images.npy", "--keep", "0.3", "--report", "page.html")
    pivot, kept, dropped = map(
        pixels_of, opened(browser, tmp_path / "page.html").locator("article img").all()
    )
    assert np.abs(pivot - images.mean(0)).max() <= 0.501
    rows.sort(key=lambda row: float(row["score"]))
    for strip, mark in [(kept, "1"), (dropped, "0")]:
        assert (
            strip == np.hstack([images[int(row["index"])] for row in rows if row["selected"] == mark])
        ).all()


def test_a_thousand_classes_of_noise_stay_under_ten_megabytes(browser, tmp_path):
    images = np.random.default_rng(0).integers(0, 256, (14_000, 40, 40, 3), np.uint8)
    np.savez(tmp_path / "many.npz", x=images, y=[f"{'<' * 300}{index % 1000}" for index in range(14_000)])
    Command(tmp_path, "select").ok("many.npz", "--method", "spread", "--report", "page.html")
    assert (tmp_path / "page.html").stat().st_size < 10_000_000
    assert opened(browser, tmp_path / "page.html").locator("article").count() == 1000
