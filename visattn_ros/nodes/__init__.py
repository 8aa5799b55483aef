"""ROS 2 nodes. Nothing else in the package imports ROS."""
