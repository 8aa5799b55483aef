"""The library's time, from array to boxes, beside its peers."""

from common import hog_map, opencv_hog, parser, pysaliency, race, scenes, show, yolox

from visattn_ros import Attention, OnnxDetector

arguments = parser(__doc__, "yolox", "pysaliency").parse_args()
vga, full_hd = scenes(arguments.data, (640, 480)), scenes(arguments.data, (1920, 1080))
ultra_hd, small = scenes(arguments.data, (3840, 2160)), scenes(arguments.data, (320, 240))
hog, saliency = opencv_hog(), pysaliency(arguments.pysaliency)

columns = []
for threads in (2, 1):
    attention = Attention(threads=threads)
    coarse = Attention(threads=threads, resolution=416)
    columns.append(
        race(
            {
                "attention, 640x480": (attention, vga),
                "attention, 320x240": (attention, small),
                "attention, 1080p": (attention, full_hd),
                "attention, 4K": (attention, ultra_hd[::3]),
                "attention, three targets": (attention.changed(targets="person,car,tree"), vga),
                "attention, 1080p at resolution 416": (coarse, full_hd),
                "attention, 4K at resolution 416": (coarse, ultra_hd),
                "YOLOX-nano, 640x480": (yolox(arguments.yolox, threads, 0.3), vga),
                "YOLOX-nano, shrunk to 416x416": (
                    OnnxDetector(arguments.yolox, threads=threads),
                    vga,
                ),
                "OpenCV HOG": (
                    lambda image: hog.detectMultiScale(image, winStride=(8, 8)),
                    vga[::3],
                ),
                "saliency alone": (attention.changed(targets=()), vga),
                "pySaliencyMap": (saliency, vga[::3]),
                "attention, hog features": (Attention(threads=threads, features="hog"), vga[::6]),
                "attention, boosted features": (
                    Attention(threads=threads, features="boosted"),
                    vga[::6],
                ),
                "HOG map and pySaliencyMap": (
                    lambda image: (hog_map(image), saliency(image)),
                    vga[::9],
                ),
            }
        )
    )
rows = [[name, *columns[0][name], *columns[1][name]] for name in columns[0]]
show("Milliseconds a frame", rows, ["", "2 threads", "CPU", "1 thread", "CPU"], 1)
