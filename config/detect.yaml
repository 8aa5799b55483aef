# The defaults, written by `make docs`. Copy this, and pass the copy as params_file.
/**/mosaic:
  ros__parameters:
    # Most threads at work, in all libraries together; 0 for two (a whole number from 0 to 256)
    threads: 0
    # Where the network runs (one of cpu, gpu, tensorrt)
    device: cpu
    # What to look for; `none` gives saliency alone (names from the model, as a list or with commas)
    targets: [person]
    # The target feature model (one of network, boosted, hog)
    features: network
    # How the weighted cues are combined (one of product, sum)
    fusion: product
    # Weights of features, context and saliency; `model` takes the model's own (`model`, or three numbers of 0 or more that are not all 0, such as 60-25-15)
    weights: model
    # Share of the map in each target's mask (a number from 0.01 to 100)
    top_percent: 5.0
    # Regions scored lower are dropped; large ones need more than this (a number from 0 to 1)
    min_score: 0.002
    # Room on each side of a target, as a share of its size (a number from 0 to 2)
    margin: 0.45
    # Most regions in one frame; past it, likely ones are merged (a whole number from 1 to 256)
    max_regions: 64
    # Targets are searched for down to this many of the frame's pixels, with `network` features (a whole number from 8 to 4096)
    min_size: 16
    # Search with as many pixels as a 4:3 picture of this width; 0 to follow `min_size` (0, or a whole number from 64 to 4608)
    resolution: 0
    # Degrees by which frames must be turned clockwise to be upright (0, 90, 180 or 270)
    rotation: 0
    # A picture that is white where the frames are to be ignored; empty for none (text)
    ignore: ''
    # A model folder; empty for the bundled model (text)
    model: ''
    # The detector's input size, which every look then has; empty if it takes any size (empty, or WIDTHxHEIGHT with sides from 64 to 4096)
    # canvas: ''
    # How the whole frame fills `canvas`; best as the detector would do it, `grey` for a YOLO (one of dark, grey, black, stretch)
    # letterbox: dark
    # Targets with fewer pixels than this in the whole-frame look are also shown enlarged (a whole number from 0 to 1024)
    # enlarge_below: 48
    # Pixels that a target's longer side gets in a tile (a whole number from 16 to 1024)
    # target_size: 96
    # Targets scored lower get no tile (a number from 0 to 1)
    # tile_score: 0.002
    # Most that a target is enlarged (a number from 0.1 to 8)
    # max_zoom: 1.6
    # Room on each side of a target, as a share of its size (a number from 0 to 2)
    # surround: 0.7
    # When the detector is asked: as needed, or about every frame that it has time for (one of auto, every_frame)
    schedule: auto
    # Seconds after which the whole frame is looked at, whatever attention thinks (a number from 0.01 to 600)
    max_wait: 1.0
    # Trades calls against accuracy: 1 allows about 3 looks a second, or 8 at a still (a number from 0.05 to 20)
    effort: 1.0
    # Show only attention's targets, but for the `max_wait` looks; other classes get lost (true or false)
    only_targets: false
    # Seconds after which an unanswered look is given up, and the detections expire (a number from 0.01 to 600)
    reply_timeout: 2.0
    # `hog` or an ONNX file, to run in this node; `none` for a detector on ROS topics. Empty is `none`, but `hog` in detect.launch.py (text)
    detector: ''
    # Names for numbered classes, in order; empty for the file's own (names, as a list or with commas)
    classes: ''
    # Detections scored lower are dropped (a number from 0 to 1)
    confidence: 0.3
    # The encoding of `~/image` (one of bgr8, rgb8)
    look_encoding: bgr8
    # Several cameras: each NAME has the input `NAME/image` and the outputs `~/NAME/...` (names of letters, digits and underscores, as a list or with commas)
    cameras: ''
    # Configure and activate without a lifecycle manager (true or false)
    autostart: true
    # Subscribe to the camera only while an output has a listener (true or false)
    lazy: false
