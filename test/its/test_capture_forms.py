"""Captures as units and sniffers write them. Wireshark confirms what each holds."""

import gzip
import struct
import zlib

import pytest
from pycrate_asn1dir import ITS
from pytest import approx

from ers_bridge.its import Cam, Capture, Frame
from ers_bridge.its._geonet import Source
from ers_bridge.its._messages import NO_LATITUDE, NO_LONGITUDE
from ers_bridge.its._site import its_time_ms
from ers_bridge.its._uper import _cam_fields, decode
from ers_bridge.protocol import BridgeError
from support.its import dissected
from support.parts import require
from support.sources import findings, replayed

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning:pcapng")

START_MS = 1_750_000_000_000
TIMES_MS = range(0, 2001, 100)
TYPE, SNAP = b"\x89\x47", b"\xaa\xaa\3\0\0\0"
ADDRESSES = b"\xff" * 6 + b"\2" + bytes(5)


def cam(time_ms, station=1, behind_ms=0):
    """It drives east at 10 m/s."""
    own_ms = (its_time_ms((START_MS + time_ms) * 10**6) - behind_ms) % 65_536
    return Cam(station, own_ms, 5, 480_000_000, 110_000_000 + round(1.34 * time_ms), 0, 900, 1000)


def framed(content):
    return Frame(Source(5, 1, 0, 0, 0, 0, 0), 2001, content).without_envelope()


def ethernet(frame):
    return ADDRESSES + TYPE + frame


def wireless(frame, control=b"\x88\0", more=b"\0\0", snap=SNAP):
    return control + bytes(2) + ADDRESSES + b"\xff" * 6 + bytes(2) + more + snap + TYPE + frame


def with_fcs(frame):
    return frame + struct.pack("<I", zlib.crc32(frame))


def radiotap(frame, flags=0x10):
    """It has two words of present fields, and a timer before its flags."""
    return struct.pack("<2xHII4xQB", 25, 0x8000_0003, 0, 2**64 - 1, flags) + frame


def padded(frame):
    whole = with_fcs(wireless(frame))
    return radiotap(whole[:26] + bytes(2) + whole[26:], 0x30)


def ppi(frame, flags=1):
    return struct.pack("<2xHIHH8xH10x", 32, 105, 2, 20, flags) + with_fcs(wireless(frame))


def signed_of_old(frame):
    """TS 103 097 V1.2.1, with a time, and with two bytes for the payload's length."""
    body = b"\1" + struct.pack(">H", 0x8000 | len(frame) - 4) + frame[4:]
    return b"\2" + frame[1:4] + b"\2\x09" + bytes(9) + body + b"\x43\1" + bytes(66)


def pcap(path, link_type, frames):
    records = [
        struct.pack("<4I", *divmod((START_MS + ms) * 1000, 10**6), len(data), len(data)) + data
        for ms, data in frames
    ]
    head = struct.pack("<IHH8xII", 0xA1B2C3D4, 2, 4, 65_535, link_type)
    path.write_bytes(head + b"".join(records))
    return path


def block(kind, body, order):
    body += bytes(-len(body) % 4)
    length = struct.pack(order + "I", len(body) + 12)
    return struct.pack(order + "I", kind) + length + body + length


def section(interfaces, frames, order="<"):
    """An interface is a link type, a resolution's byte and an offset in seconds."""
    found = block(0x0A0D0D0A, struct.pack(order + "IHHq", 0x1A2B3C4D, 1, 0, -1), order)
    for link_type, resolution, offset_s in interfaces:
        fields = link_type, 0, 9, 1, resolution, 14, 8, offset_s
        found += block(1, struct.pack(order + "H2xIHHB3xHHq4x", *fields), order)
    for number, ms, data, flags in frames:
        _, resolution, offset_s = interfaces[number]
        per_second = 2 ** (resolution - 128) if resolution > 127 else 10**resolution
        ticks = (START_MS + ms - 1000 * offset_s) * per_second // 1000
        head = struct.pack(order + "5I", number, *divmod(ticks, 2**32), len(data), len(data))
        options = struct.pack(order + "HHI4x", 2, 4, flags)
        found += block(6, head + data + bytes(-len(data) % 4) + options, order)
    return found


def places(path, time_s=1.5):
    (step,) = replayed(path, time_s, origin="48,11", interpolate=True)
    return {name: pose.x for name, pose in step.items()}


FORMS = {
    "two VLAN tags": (1, lambda f: ADDRESSES + b"\x88\xa8\0\1\x81\0\0\2" + TYPE + f),
    "cooked": (113, lambda f: b"\0\1\0\1\0\6" + bytes(8) + TYPE + f),
    "cooked, version 2": (276, lambda f: TYPE + bytes(6) + b"\0\1\1\6" + bytes(8) + f),
    "no QoS": (105, lambda f: wireless(f, b"\x08\0", b"")),
    "four addresses and HT": (105, lambda f: wireless(f, b"\x88\x83", bytes(12))),
    "no LLC/SNAP": (127, lambda f: radiotap(with_fcs(wireless(f, snap=b"")))),
    "FCS": (127, lambda f: radiotap(with_fcs(wireless(f)))),
    "padded": (127, padded),
    "PPI": (192, ppi),
    "signed of old": (1, lambda f: ethernet(signed_of_old(f))),
}


@pytest.mark.slow
@pytest.mark.parametrize("form", FORMS)
def test_each_link_layer_is_read(tmp_path, form):
    link_type, wrap = FORMS[form]
    path = pcap(tmp_path / "a.pcap", link_type, [(ms, wrap(framed(cam(ms)))) for ms in TIMES_MS])
    assert len(dissected(path, "its.stationID == 1", "frame.len")) == len(TIMES_MS)
    assert (places(path), findings(path)) == ({"1": approx(15, abs=0.02)}, {})


@pytest.mark.slow
def test_each_interface_has_its_own_link_type_and_time(tmp_path):
    def frames(number, station, wrap):
        # These senders' clocks are far off, so the capture's time is what counts.
        return [(number, ms, wrap(framed(cam(ms, station, 9999 * station))), 0) for ms in TIMES_MS]

    first = frames(0, 1, ethernet) + frames(1, 2, wireless) + frames(2, 1, ppi)
    path = tmp_path / "a.pcapng"
    path.write_bytes(
        section([(1, 9, 0), (105, 3, 1_700_000_000), (192, 6, 0)], first)
        + section([(127, 128 + 20, 0)], frames(0, 3, padded), ">")
    )
    times = dissected(path, "its", "frame.time_epoch")
    assert {round(float(text) * 1000) - START_MS for (text,) in times} == set(TIMES_MS)
    assert (places(path), findings(path)) == (dict.fromkeys("123", approx(15, abs=0.03)), {})


def test_damaged_frames_and_unusable_stations_leave_the_good_one(tmp_path):
    frames = []
    for ms in TIMES_MS:
        good, other = (wireless(framed(cam(ms, station))) for station in (1, 2))
        lost = cam(ms, 3)._replace(latitude=NO_LATITUDE, longitude=NO_LONGITUDE)
        frames += [
            (0, ms, radiotap(with_fcs(good)), 0),
            (0, ms, radiotap(other, 0x40), 0),
            (0, ms, radiotap(other + with_fcs(good)[-4:]), 0),
            (0, ms, radiotap(other, 0), 1 << 24),
            (0, ms, radiotap(other[:-9], 0), 0),
            (0, ms, radiotap(b"")[:11], 0),
            (0, ms, radiotap(wireless(framed(b"\x09\2" + bytes(40))), 0), 0),
            (1, ms, b"on a CAN bus", 0),
            (0, ms, radiotap(wireless(framed(lost)), 0), 0),
            (0, ms, radiotap(b"\xd4\0" + bytes(8), 0), 0),  # an acknowledgement
        ]
    path = tmp_path / "a.pcapng"
    path.write_bytes(section([(127, 6, 0), (227, 6, 0)], frames))
    assert places(path) == {"1": approx(15, abs=0.02)}
    assert findings(path) == {"bad_row": 7 * len(TIMES_MS), "no_fix": len(TIMES_MS)}
    with pytest.raises(BridgeError, match="The first is frame 2: it is damaged"):
        replayed(path, 0, max_bad_rows=0)


@pytest.mark.parametrize("name", ["a.pcap", "a.pcapng", "a.pcapng.gz"])
@pytest.mark.parametrize("missing", [4, 30])
def test_a_file_that_is_cut_off_reads_up_to_there(tmp_path, name, missing):
    frames = [(ms, ethernet(framed(cam(ms)))) for ms in TIMES_MS]
    path = pcap(tmp_path / name, 1, frames)
    data = path.read_bytes()
    if "pcapng" in name:
        data = section([(1, 6, 0)], [(0, ms, frame, 0) for ms, frame in frames])
    path.write_bytes((gzip.compress(data) if name.endswith("gz") else data)[:-missing])
    assert (places(path, 1), findings(path)) == ({"1": approx(10, abs=0.02)}, {"bad_row": 1})


@pytest.mark.parametrize(
    ("link_type", "message"),
    [(1, "it holds no CAM$"), (227, "link type is 227"), (0, "no capture")],
)
def test_a_file_with_no_cam_says_why(tmp_path, link_type, message):
    path = pcap(tmp_path / "a.pcap", link_type, [(0, bytes(60))])
    if not link_type:
        path.write_text("This is a text, and it is longer than a header.")
    with pytest.raises(BridgeError, match=message):
        places(path)


@pytest.mark.parametrize("behind_ms", [0, 5000, -2000, 18_000, 32_768, None])
def test_a_senders_clock_may_be_off_or_stand(tmp_path, behind_ms):
    frames = []
    for ms in TIMES_MS:
        delay_ms = 0 if behind_ms is None else ms % 300 // 4
        own = cam(ms, 2, ms if behind_ms is None else behind_ms)
        frames += [(ms, ethernet(framed(cam(ms)))), (ms + delay_ms, ethernet(framed(own)))]
    path = pcap(tmp_path / "a.pcap", 1, frames)
    for time_s in (0.5, 1, 1.45):
        assert places(path, time_s) == dict.fromkeys("12", approx(10 * time_s, abs=0.02))


@pytest.mark.slow
def test_cams_of_version_1(tmp_path):
    def of_old(message):
        fields = _cam_fields(message._replace(curvature=3 * 900))
        fields["header"]["protocolVersion"] = 1
        return ITS.CAM_PDU_Descriptions.CAM.to_uper(fields)

    turning = cam(0)._replace(curvature=900, yaw_rate=-77)
    assert decode(2001, of_old(turning)) == turning
    path = pcap(
        tmp_path / "a.pcap", 1, [(ms, ethernet(framed(of_old(cam(ms))))) for ms in TIMES_MS]
    )
    assert dissected(path, "its", "itsv1.speedValue") == [["1000"]] * len(TIMES_MS)
    assert places(path) == {"1": approx(15, abs=0.02)}


@pytest.mark.parametrize(
    ("name", "stations", "time_s"),
    [
        ("two_interfaces.pcapng", "12", 1),
        ("bad_fcs.pcap", "1", 3.8),
        ("no_leap_seconds.pcap", "1", 11.5),
        ("cam_v1.pcap", "1", 1.8),
    ],
)
def test_the_shared_cases(name, stations, time_s):
    found = places(require("cases") / "real_files" / name, time_s)
    assert found == dict.fromkeys(stations, approx(10 * time_s, abs=0.02))


def test_a_capture_leaves_a_file_that_is_there_as_it_is(tmp_path):
    (path := tmp_path / "sent.pcap").write_bytes(b"a user's")
    with pytest.raises(BridgeError, match="cannot write the capture"):
        Capture(path).flush()
    assert path.read_bytes() == b"a user's"
