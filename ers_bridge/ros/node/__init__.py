"""The bridge node: its subscriptions to poses, its own radio, and what it shows of a run."""

from ._bridge_node import main as main
