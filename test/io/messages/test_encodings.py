import contextlib
import io
import struct
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from strategies import damaged

from visattn_ros import VisattnError
from visattn_ros.io.messages import convert
from visattn_ros.io.messages.encodings import ENCODINGS, decode, decode_file
from visattn_ros.io.messages.types import IMAGE, deserialize, serialize

PICTURE = cv2.resize(np.random.default_rng(0).integers(0, 256, (4, 6, 3), np.uint8), (48, 32))
JPEG, PNG = (cv2.imencode(suffix, PICTURE)[1].tobytes() for suffix in (".jpg", ".png"))


def raw(pixels, encoding, padding=0, trailing=0, **fields):
    rows = [row.tobytes() + b"\xee" * padding for row in pixels]
    usual = {
        "encoding": encoding,
        "height": len(rows),
        "width": pixels.shape[1],
        "step": len(rows[0]),
        "is_bigendian": pixels.dtype.byteorder == ">",
        "data": b"".join(rows) + b"\xee" * trailing,
    }
    return SimpleNamespace(**usual | fields)


def mosaic(pattern, bits):
    cell = np.reshape([{"r": 200, "g": 100, "b": 20}[c] << bits - 8 for c in pattern], (2, 2))
    return np.tile(cell, (4, 4)).astype(f"uint{bits}")


@given(
    st.sampled_from(["bgr", "rgb", "bgra", "rgba"]),
    st.sampled_from(["u1", "<u2", ">u2"]),
    st.integers(0, 5),
    st.integers(0, 5),
)
def test_colour_frames_equal_bgr8_whatever_their_depth_and_padding(order, kind, padding, trailing):
    planes = dict(zip("bgra", [*cv2.split(PICTURE), PICTURE[..., 0]], strict=True))
    pixels = np.dstack([planes[letter] for letter in order]).astype(int)
    pixels, bits = (pixels, 8) if kind == "u1" else (pixels * 257, 16)
    assert np.array_equal(
        decode(raw(pixels.astype(kind), f"{order}{bits}", padding, trailing)), PICTURE
    )


@pytest.mark.parametrize("bits", [8, 10, 12, 14, 16])
@pytest.mark.parametrize("kind", ["<u2", ">u2"])
def test_mono16_is_scaled_by_the_bits_in_use(bits, kind):
    pixels = (PICTURE[..., 0].astype(int) << bits - 8).astype(kind)
    assert np.array_equal(decode(raw(pixels, "mono16")), PICTURE[..., 0])


@pytest.mark.parametrize("pattern", ["rggb", "bggr", "gbrg", "grbg"])
@pytest.mark.parametrize("bits", [8, 16])
def test_bayer_keeps_red_and_blue_apart(pattern, bits):
    pixels = mosaic(pattern, bits)
    assert decode(raw(pixels, f"bayer_{pattern}{bits}"))[4, 4].tolist() == [20, 100, 200]


@pytest.mark.parametrize(
    ("encoding", "rows"),
    [
        *((name, [[90, 81, 240, 81]] * 2) for name in ("yuv422", "uyvy")),
        *((name, [[81, 90, 81, 240]] * 2) for name in ("yuv422_yuy2", "yuyv")),
        ("nv12", [[81, 81], [81, 81], [90, 240]]),
        ("nv21", [[81, 81], [81, 81], [240, 90]]),
    ],
)
@pytest.mark.parametrize("padding", [0, 3])
def test_yuv_red_is_red(encoding, rows, padding):
    image = decode(raw(np.uint8(rows), encoding, padding, width=2, height=2))
    assert image.shape == (2, 2, 3) and np.allclose(image, (0, 0, 255), atol=3)


@pytest.mark.parametrize(
    "name",
    ["jpeg", "jpg", "png", "bgr8; jpeg compressed bgr8", "yuv422_yuy2; jpeg compressed mono8"],
)
def test_compressed_frames_are_judged_by_their_bytes(name):
    assert np.array_equal(decode(SimpleNamespace(format=name, data=PNG)), PICTURE)
    assert (
        np.abs(
            decode(SimpleNamespace(format=name, data=JPEG + b"\0\0")) - PICTURE.astype(int)
        ).mean()
        < 8
    )


@pytest.mark.parametrize(
    ("name", "is_rgb"),
    [
        ("rgb8; jpeg compressed rgb8", True),
        ("bgr8; png compressed rgb8", True),
        ("rgba8; png compressed ", True),
        ("rgb8; jpeg compressed bgr8", False),
        ("bgr8; png compressed", False),
        ("bayer_rggb8; jpeg compressed bgr8", False),
    ],
)
def test_the_format_says_in_which_order_the_colours_were_compressed(name, is_rgb):
    data = cv2.imencode(".png", PICTURE[..., ::-1] if is_rgb else PICTURE)[1]
    assert np.array_equal(decode(SimpleNamespace(format=name, data=data)), PICTURE)


@pytest.mark.parametrize("pattern", ["rggb", "bggr", "gbrg", "grbg"])
@pytest.mark.parametrize("bits", [8, 16])
def test_compressed_bayer_is_demosaiced(pattern, bits):
    data = cv2.imencode(".png", mosaic(pattern, bits))[1]
    message = SimpleNamespace(format=f"bayer_{pattern}{bits}; png compressed ", data=data)
    assert decode(message)[4, 4].tolist() == [20, 100, 200]


def claiming(side):
    at = JPEG.index(b"\xff\xc0") + 5
    return JPEG[:at] + struct.pack(">HH", side, side) + JPEG[at + 4 :]


@pytest.mark.parametrize(
    ("message", "words"),
    [
        (raw(PICTURE, "16UC1"), "'16UC1' is depth; supported are .*bgr8"),
        (raw(PICTURE, "32FC1"), "'32FC1' is depth"),
        (raw(PICTURE, "sepia"), "'sepia' is not supported"),
        (raw(PICTURE, "bgr8", data=b"x" * 30), "needs 4608 bytes, but has 30"),
        (raw(PICTURE, "bgr8", step=10), "step of at least 144"),
        (raw(PICTURE, "bgr8", width=0), "empty"),
        (raw(PICTURE, "bgr8", width=9000, height=9000), "64 megapixels"),
        (
            SimpleNamespace(format="16UC1; compressedDepth png", data=PNG),
            "compressedDepth.*is depth",
        ),
        (SimpleNamespace(format="h264", data=b"\0\0\0\1abc"), "h264.*supported are JPEG"),
        (SimpleNamespace(format="jpeg", data=JPEG[:-200]), "cut short"),
        (SimpleNamespace(format="jpeg", data=b""), "0 bytes"),
        (SimpleNamespace(format="jpeg", data=claiming(9000)), "64 megapixels"),
        (SimpleNamespace(format="jpeg", data=claiming(60000)), "64 megapixels"),
    ],
)
def test_unusable_frames_are_refused_with_the_cause(message, words):
    with pytest.raises(VisattnError, match=words):
        decode(message)


def test_photos_are_turned_as_exif_says_but_messages_are_not():
    exif, file = Image.Exif(), io.BytesIO()
    exif[0x0112] = 6
    Image.fromarray(PICTURE).save(file, "JPEG", exif=exif.tobytes())
    assert decode_file(file.getvalue(), "photo").shape == (48, 32, 3)
    assert decode(SimpleNamespace(format="jpeg", data=file.getvalue())).shape == (32, 48, 3)


@given(
    st.sampled_from(sorted(ENCODINGS)),
    *[st.integers(0, 5)] * 2,
    st.integers(0, 41),
    st.integers(0, 220),
)
def test_any_header_gives_a_picture_or_a_refusal(encoding, width, height, step, length):
    message = raw(PICTURE, encoding, width=width, height=height, step=step, data=b"\x80" * length)
    with contextlib.suppress(VisattnError):
        image = decode(message)
        assert image.dtype == np.uint8 and image.shape in ((height, width), (height, width, 3))


@given(damaged(JPEG) | damaged(PNG))
def test_any_damaged_file_gives_a_picture_or_a_refusal(data):
    with contextlib.suppress(VisattnError):
        assert decode_file(data, "file").dtype == np.uint8


def test_a_received_frame_is_decoded_without_a_copy():
    data = serialize(convert.image(convert.header(0, "camera"), np.zeros((4, 6, 3), np.uint8)))
    assert np.shares_memory(decode(deserialize(data, IMAGE)), np.frombuffer(data, np.uint8))
