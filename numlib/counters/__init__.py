"""The paper's two counters, and a third that counts objects. They know no generator."""

from numlib.counters.area import count_area
from numlib.counters.resnet import count_resnet

__all__ = ["count_area", "count_resnet"]
