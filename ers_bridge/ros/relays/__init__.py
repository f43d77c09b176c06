"""Packets between ROS topics and the radio."""

from ._packet_topics import PacketTopics as PacketTopics
