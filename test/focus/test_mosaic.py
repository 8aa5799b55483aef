import cv2
import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from strategies import box_lists

from visattn_ros.common import boxes as geometry
from visattn_ros.common.detections import Detections
from visattn_ros.common.upright import Upright
from visattn_ros.focus import tiling
from visattn_ros.focus.mosaic import Layout
from visattn_ros.focus.settings import MosaicSettings

SIZE = 640, 480


def mosaics(targets, **settings):
    return tiling.mosaics(geometry.as_boxes(targets), SIZE, MosaicSettings(**settings), 99)


def into_look(layout, box, tile):
    source, place = layout.sources[tile], layout.places[tile]
    zoom = np.tile((place[2:] - place[:2]) / (source[2:] - source[:2]), 2)
    return (np.array(box) - np.tile(source[:2], 2)) * zoom + np.tile(place[:2], 2)


def restore(layout, boxes, scores):
    found = Detections.of_label("person", geometry.as_boxes(boxes), np.array(scores))
    return layout.restore(found).merged()


@given(box_lists(8, 30), st.sampled_from(["", "416x416", "64x96"]))
def test_tiles_do_not_overlap_and_every_target_comes_back(targets, canvas):
    layouts = mosaics(targets, canvas=canvas)
    for layout in layouts:
        assert not canvas or canvas == "{}x{}".format(*layout.size)
        assert np.array_equal(layout.places, geometry.clip(layout.places, layout.size))
        assert not np.triu(geometry.intersections(layout.places, layout.places), 1).any()
    for box in targets:
        layout = max(layouts, key=lambda x: geometry.share_inside(box[None], x.sources).max())
        tile = geometry.share_inside(box[None], layout.sources).argmax()
        assert np.allclose(
            restore(layout, [into_look(layout, box, tile)], [1]).detections.boxes, box
        )


@given(box_lists(4, 20), st.sampled_from(["128x400", "400x128", "160x120"]))
def test_the_whole_frame_fills_the_canvas_one_way_and_tiles_keep_beside_it(targets, canvas):
    layout = tiling.whole_look(targets, SIZE, MosaicSettings(canvas=canvas, enlarge_below=99))
    assert (
        layout.sources[0].tolist() == [0, 0, *SIZE] and (layout.places[0, 2:] == layout.size).any()
    )
    assert np.array_equal(layout.places, geometry.clip(layout.places, layout.size))
    assert not np.triu(geometry.intersections(layout.places, layout.places), 1).any()


def test_far_targets_grow_near_ones_shrink_and_gaps_are_no_grey():
    targets, image = [(20, 20, 35, 60), (300, 50, 420, 450)], np.zeros((480, 640, 3), np.uint8)
    for x0, y0, x1, y1 in targets:
        image[y0:y1, x0:x1] = 255
    (layout,) = mosaics(targets, target_size=96, max_zoom=3, surround=0.2, canvas="400x400")
    look = layout.render(Upright(image))
    stats = cv2.connectedComponentsWithStats(np.uint8(look[..., 0] > 127))[2]
    assert np.allclose(stats[1:, cv2.CC_STAT_HEIGHT], [96, 96], atol=2)
    assert 0 < look[-1, -1].min() < look[-1, -1].max() < 64


def test_in_a_stream_a_mosaic_has_no_more_pixels_than_the_whole_frame_is_seen_with():
    corners = np.random.default_rng(0).uniform(0, 1000, (80, 2))
    targets = np.hstack([corners, corners + np.array([20, 50])])
    still, stream = (
        tiling.mosaics(targets, (1920, 1080), MosaicSettings(), 1, in_stream)[0].size
        for in_stream in (False, True)
    )
    assert stream[0] * stream[1] <= 640 * 360 < still[0] * still[1]


def test_a_box_across_two_tiles_is_dropped():
    (layout,) = mosaics([(20, 20, 50, 100), (300, 50, 330, 130)])
    across = [*layout.places[:, :2].min(axis=0), *layout.places[:, 2:].max(axis=0)]
    assert len(restore(layout, [across], [1]).rows) == 0


def test_of_two_views_of_one_object_the_one_that_is_not_cut_off_stays():
    sources = np.array([[100, 100, 200, 200], [150, 100, 300, 200]])
    layout = Layout(SIZE, (256, 100), sources, np.array([[0, 0, 100, 100], [102, 0, 252, 100]]))
    views = [into_look(layout, (185, 120, 200, 180), 0), into_look(layout, (185, 120, 230, 180), 1)]
    seen = restore(layout, views, [0.9, 0.5])
    assert np.allclose(seen.detections.boxes, [(185, 120, 230, 180)]) and seen.rows.tolist() == [1]


def test_the_whole_frames_view_wins_over_a_tiles_and_over_its_parts():
    person = geometry.as_boxes([300, 200, 316, 240])
    layout = tiling.whole_look(person, SIZE, MosaicSettings(canvas="320x400"))
    views = [(person[0], 1), ((304, 202, 312, 212), 1), (person[0], 0)]
    seen = restore(layout, [into_look(layout, *view) for view in views], [0.9, 0.8, 0.4])
    assert seen.rows.tolist() == [2]
