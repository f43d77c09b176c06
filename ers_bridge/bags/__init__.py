"""Reads and writes rosbags. It imports the package rosbags only when a bag is opened."""

from ._reader import Bag as Bag, bag_at as bag_at, natural_order as natural_order
from ._types import PACKET_TYPE as PACKET_TYPE, typestore as typestore
from ._writer import BagWriter as BagWriter
