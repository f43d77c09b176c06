"""Antenna patterns."""

from math import cos, pi, radians, sin

import pytest

from ers_bridge.core import BridgeError
from support.links import At, Links

PAIRS = [[0, 6], [90, 1.5], [180, -10], [-90, -3]]


def gains(pattern, yaw=0.0, type="rsu"):
    ring = [
        At(90 * cos(angle), 90 * sin(angle), type=type) for angle in map(radians, range(0, 360, 45))
    ]
    places = [At(0, yaw=yaw), *ring]
    links = Links(*places, antenna_pattern_by_type={"c*": pattern})
    back = [links.losses(row)[0] for row in range(1, 9)]
    assert back == pytest.approx(links.losses()[1:], abs=0.001)
    return pytest.approx((Links(*places).losses()[1:] - back).tolist(), abs=0.01)


AROUND = [6, 3.75, 1.5, -4.25, -10, -6.5, -3, 1.5]


def test_it_turns_with_the_heading_and_counts_at_both_ends():
    assert gains(PAIRS) == AROUND
    assert gains(dict(PAIRS), pi / 2) == AROUND[-2:] + AROUND[:-2]
    assert gains(PAIRS, type="car") == [AROUND[n] + AROUND[n - 4] for n in range(8)]
    assert gains(3, type="car") == [6] * 8


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("0,6\n90,1.5\n180,-10\n270,-3\n360,6", "utf-8"),
        ("Winkel (°);Gewinn (dBi)\r\n0;6\r\n90;1,5\r\n180;-10\r\n270;-3\r\n;\r\n", "cp1252"),
        ('"gain_dbi","azimuth"\n6,0\n"1,5",90\n-10,-180\n\N{MINUS SIGN}3,-90\n', "utf-8-sig"),
        (
            "Roof antenna\nTheta\tPhi\tGain\n90\t0\t6\n90\t90\t1.5\n90\t180\t-10\n90\t270\t-3",
            "utf-16",
        ),
        ("# measured\n  0   6\n 90  1.5\n\n180 -10\n270  -3\n", "utf-8"),
    ],
)
def test_a_file_as_people_save_it(tmp_path, text, encoding):
    (tmp_path / "roof.csv").write_bytes(text.encode(encoding))
    assert gains(str(tmp_path / "roof.csv")) == AROUND


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "needs pairs"),
        ("0,1\n90,n/a", "line 2 has no azimuth and gain"),
        ("0,1\n90,nan", "needs pairs"),
        ("0,0,1\n1,90,2", "more than two columns"),
        ("0,1\n0,9", "several gains for the azimuth 0"),
        ("0,1\n1.57,2\n3.14,1\n4.71,0", "radians"),
        ("0,1\n60,2\n120,1\n180,0", "no gain from 180 to 360"),
        ("1,0\n2,180", "180 is no gain"),
    ],
)
def test_a_file_that_cannot_be_trusted(tmp_path, text, message):
    (tmp_path / "roof.csv").write_text(text)
    with pytest.raises(BridgeError, match=rf"roof\.csv: .*{message}"):
        gains(str(tmp_path / "roof.csv"))
