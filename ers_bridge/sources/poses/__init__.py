"""The rules on poses that live topics and files share: frames, motion, order and age."""

from ._adapters import (
    ADAPTERS as ADAPTERS,
    Observation as Observation,
    frame_itself as frame_itself,
)
from ._adjustments import Adjustment as Adjustment, vehicle_adjustments as vehicle_adjustments
from ._blocks import (
    POSE as POSE,
    SIZE as SIZE,
    TWIST as TWIST,
    Block as Block,
    Column as Column,
    Row as Row,
    TrackState as TrackState,
    block_of as block_of,
    elementwise as elementwise,
    has_position as has_position,
    is_incomplete as is_incomplete,
    taken as taken,
)
from ._fixes import (
    far_from_origin as far_from_origin,
    is_on_earth as is_on_earth,
    is_usable_fix as is_usable_fix,
    misreading as misreading,
    zero_is_a_place as zero_is_a_place,
)
from ._geodesy import EnuFrame as EnuFrame
from ._geometry import rotated as rotated
from ._intervals import SamplingIntervals as SamplingIntervals
from ._jumps import jumps_between as jumps_between
from ._motion import Motion as Motion, compass_yaws as compass_yaws, yaws_of as yaws_of
from ._patterns import (
    DEFAULT_CHILD_FRAMES as DEFAULT_CHILD_FRAMES,
    ID as ID,
    first_id_in as first_id_in,
    frame_vehicle as frame_vehicle,
    id_in as id_in,
)
from ._plausibility import Plausibility as Plausibility
from ._rules import (
    JUMP_NS as JUMP_NS,
    LEAP_NS as LEAP_NS,
    StampOrder as StampOrder,
    dead_reckoned as dead_reckoned,
    is_jump as is_jump,
    is_stale as is_stale,
    stale_after_ns as stale_after_ns,
)
from ._tf import (
    MAP as MAP,
    TF_TYPES as TF_TYPES,
    StampedTransform as StampedTransform,
    TransformTree as TransformTree,
    frame_name as frame_name,
    frame_source as frame_source,
    is_static as is_static,
    likely_world as likely_world,
    stamp_of as stamp_of,
    tf_namespace as tf_namespace,
    tree_for as tree_for,
)
from ._transformer import (
    Framed as Framed,
    PoseTransformer as PoseTransformer,
    Transformers as Transformers,
    frame_warnings as frame_warnings,
    published_frame as published_frame,
    unreachable as unreachable,
)
from ._warnings import PoseWarnings as PoseWarnings
