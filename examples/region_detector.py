"""A detector node that searches only the regions which the attention node publishes.

For a full ROS 2 installation, where cv_bridge works:

    python3 region_detector.py --ros-args -r image:=/camera/image_raw
"""

import contextlib

import cv2
import rclpy
from cv_bridge import CvBridge
from message_filters import Subscriber, TimeSynchronizer
from rclpy.executors import ExternalShutdownException
from rclpy.node import Node
from sensor_msgs.msg import Image
from vision_msgs.msg import Detection2DArray

HEIGHT = 176  # of each region, so that a person in it is a little larger than HOG's 96 pixels


class RegionDetector(Node):
    def __init__(self) -> None:
        super().__init__("region_detector")
        self.bridge = CvBridge()
        self.hog = cv2.HOGDescriptor()
        self.hog.setSVMDetector(cv2.HOGDescriptor.getDefaultPeopleDetector())
        # Regions carry their frame's header, so an exact match of stamps pairs them. These
        # subscriptions are reliable; pass qos_profile= for a best-effort camera.
        inputs = [
            Subscriber(self, Image, "image"),
            Subscriber(self, Detection2DArray, "attention/regions"),
        ]
        self.pairs = TimeSynchronizer(inputs, 10)
        self.pairs.registerCallback(self.search)

    def search(self, frame: Image, regions: Detection2DArray) -> None:
        image = self.bridge.imgmsg_to_cv2(frame, "bgr8")
        for region in regions.detections:
            box, centre = region.bbox, region.bbox.center.position
            left, top = round(centre.x - box.size_x / 2), round(centre.y - box.size_y / 2)
            zoom = HEIGHT / box.size_y
            crop = image[top : top + round(box.size_y), left : left + round(box.size_x)]
            crop = cv2.resize(crop, (max(1, round(box.size_x * zoom)), HEIGHT))
            crop = cv2.copyMakeBorder(crop, 0, 0, 32, 32, cv2.BORDER_REPLICATE)
            for x, y, width, height in self.hog.detectMultiScale(crop, winStride=(8, 8))[0]:
                at = left + (x - 32 + width / 2) / zoom, top + (y + height / 2) / zoom
                self.get_logger().info(f"person at {at[0]:.0f}, {at[1]:.0f}")


if __name__ == "__main__":
    rclpy.init()
    with contextlib.suppress(KeyboardInterrupt, ExternalShutdownException):
        rclpy.spin(RegionDetector())
