"""The mosaic node and a detector that takes 300 ms, at 1080p and 30 Hz.

With bad frames, size changes, cuts, parameter changes and camera restarts.
"""

import time
from itertools import islice, pairwise

import cv2
from common import VIDEOS, labelled, parser
from rcl_interfaces.srv import SetParameters
from rclpy.parameter import Parameter
from rig import Rig, isolate, megabytes, packed, send

from visattn_ros import OnnxDetector
from visattn_ros.nodes.support.process import node_process

made = parser(__doc__, "yolox")
made.add_argument("--minutes", type=int, default=20, choices=range(2, 121))
made.add_argument("--model", default="", help="A model folder, in place of the bundled one")
arguments = made.parse_args()
isolate()
sizes = [(1920, 1080)] * 4 + [(1242, 375), (1920, 1080), (1080, 1920)]
video = [frame.image for frame, _ in islice(labelled(arguments.data / "video" / VIDEOS[1]), 150)]
clips = {size: packed([cv2.resize(image, size) for image in video]) for size in set(sizes)}
changes = [
    ("effort", 1),
    ("targets", "person,car"),
    ("effort", 2),
    ("top_percent", -1),
    ("targets", "none"),
    ("targets", "person"),
]
rig = Rig()
rig.slow_detector(OnnxDetector(arguments.yolox, confidence=0.25, threads=1), 0.3)
camera, setter = rig.camera(), rig.node.create_client(SetParameters, "mosaic/set_parameters")
with node_process(
    "mosaic",
    {"canvas": "416x416", "letterbox": "grey", "model": arguments.model},
    ["--log-level", "error"],
) as node:
    rig.warm([camera], clips[sizes[0]], ["mosaic/detections"])
    start, memory, count = time.monotonic(), [], arguments.minutes * 1800
    for index in range(count):
        time.sleep(max(0, start + index / 30 - time.monotonic()))
        clip = clips[sizes[index // 150 % len(sizes)]]
        frame = clip[index % len(clip)]
        # A bad frame claims more rows than it holds.
        send(camera, frame if index % 100 != 99 else frame[:24] + b"\xff\x0f" + frame[26:])
        if index % 200 == 0:
            name, value = changes[index // 200 % len(changes)]
            setter.call_async(
                SetParameters.Request(parameters=[Parameter(name, value=value).to_parameter_msg()])
            )
        if index % 900 == 450:
            rig.node.destroy_publisher(camera)
            camera = rig.camera()
        if index % 30 == 0:
            memory.append(megabytes(node.pid))
    time.sleep(1.5)
    stamps = [stamp for stamp, _ in rig.heard["mosaic/detections"]]
    drops = {key: value for key, value in rig.health["/mosaic: image"].items() if "dropped" in key}
    settled, highest = max(memory[:60]), max(memory[60:])
    print(f"{count} frames in {time.monotonic() - start:.0f} s, {len(stamps)} answered; {drops}")
    print(
        f"Running: {node.poll() is None}; out of order: {sum(a >= b for a, b in pairwise(stamps))}"
    )
    print(
        f"Peak memory: {settled:.0f} MB in the first minute, "
        f"{highest:.0f} MB after ({highest / settled - 1:+.1%})"
    )
rig.close()
