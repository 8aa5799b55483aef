import numpy as np
from hypothesis import strategies as st


def box_lists(least_side=1, most=12):
    """(N, 4) boxes inside a 640x480 frame."""
    side = st.integers(least_side, 200)
    box = st.builds(
        lambda x, y, w, h: (x, y, x + w, y + h),
        st.integers(0, 440),
        st.integers(0, 280),
        side,
        side,
    )
    return st.lists(box, max_size=most).map(lambda boxes: np.array(boxes, float).reshape(-1, 4))


@st.composite
def damaged(draw, data):
    """`data` with a few stretches replaced, and perhaps cut short."""
    data = bytearray(data)
    tokens = st.sampled_from([b"", b"null", b"[]", b"{}", b"-1", b"1e999", b"nan", b'"x"', b"0"])
    for _ in range(draw(st.integers(1, 3))):
        at = draw(st.integers(0, len(data)))
        data[at : at + draw(st.integers(0, 4))] = draw(tokens | st.binary(max_size=4))
    return bytes(data[: draw(st.none() | st.integers(0, len(data)))])
