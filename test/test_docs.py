"""The docs' examples run, their links lead somewhere, and their tables are complete."""

import importlib.util
import re
import sys

import pytest

from ers_bridge import ers, study
from ers_bridge.protocol import StepClient
from ers_bridge.scenario._document import check, parse_yaml, plain
from support import scripted
from support.parts import ROOT, missing, require
from support.radio import IdealRadio
from support.scenarios import write_trace
from support.sources import replayed

PAGES = [
    *sorted(ROOT.glob("*.md")),
    *sorted((ROOT / "docs").rglob("*.md")),
    *ROOT.glob("examples/*/*.md"),
]


def page(name):
    (path,) = (ROOT / "docs").rglob(name)
    return path.read_text(encoding="utf-8")


def blocks(name, language="python"):
    return re.findall(rf"^```{language}\n(.*?)^```", page(name), re.S | re.M)


@pytest.mark.parametrize("number", [0, 1], ids=["lamp", "handover"])
def test_the_kernels_examples_print_what_the_page_shows(processes, number):
    code, shown = blocks("events.md")[number], blocks("events.md", "text")[number]
    assert processes.run(sys.executable, "-c", code) == shown


def test_the_behaviour_example_warns_twice(tmp_path, monkeypatch, capsys):
    (tmp_path / "warnings_app.py").write_text(blocks("behaviours.md")[0])
    monkeypatch.syspath_prepend(tmp_path)

    def script(time):
        return {"a": (0, 0, 0, 0, 5 if time > 0.15 else 9), "b": ()}

    server = scripted.serve(script, behaviours=["warnings_app:BrakeLight"])
    with server, IdealRadio(server.port) as radio:
        for _ in range(8):
            radio.step()
    assert capsys.readouterr().out.count("s: b hears that a brakes") == 2


def test_the_client_example_steps_a_bridge(capsys):
    with scripted.serve(lambda time: {"a": (time,)}) as server:
        exec(blocks("parameters.md")[0].replace("6666", str(server.port)), {})
        with StepClient(port=server.port) as client:
            last = client.step(0.9)["vehicles"]
    assert capsys.readouterr().out.splitlines()[9] == str(last)


def test_the_example_of_a_format_reads_its_file(tmp_path, monkeypatch):
    (tmp_path / "my_format.py").write_text(blocks("formats.md")[0])
    monkeypatch.syspath_prepend(tmp_path)
    (path := tmp_path / "log").write_text(
        '{"car": "a", "t": 0, "p": [0, 0]}\n{"car": "a", "t": 500, "p": [4, 0]}\n'
    )
    assert replayed(path, 0.5, format="my_format:rows") == [{"a": (4, 0, 0, 0, 8, 0)}]


def test_the_example_of_a_service_warns_and_hears(tmp_path):
    exec(blocks("its.md")[0], names := {})
    times = [k / 10 for k in range(20)]
    trace = write_trace(
        tmp_path / "a.csv", lambda t: {"a": (9 * min(t, 1), 0), "b": (99, 0)}, times
    )
    behaviours = {"denm": {"use": "ers_bridge.its:DenmService"}, "own": {"use": names["Driver"]}}
    results = study.run({"sources": [trace], "behaviours": behaviours})
    assert list(results.metrics["value"]) == [pytest.approx(90, abs=0.02)]
    check(plain(parse_yaml(blocks("its.md", "yaml")[0], "the example")))


def test_every_public_name_of_the_kernel_is_described():
    assert [name for name in ers.__all__ if name not in page("events.md")] == []


def test_the_table_of_settings_is_current(processes):
    assert "`max_events_at_once`" in page("parameters.md")
    processes.run(sys.executable, ROOT / "scripts/docs.py", "--check")


@pytest.mark.parametrize("path", PAGES, ids=lambda path: str(path.relative_to(ROOT)))
def test_links_lead_somewhere(path):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", path.read_text("utf-8")):
        linked = path.parent / target if target else path
        assert linked.exists(), target
        if anchor:
            titles = re.findall(r"^#+ (.*)", linked.read_text("utf-8"), re.M)
            anchors = [re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles]
            assert anchor in anchors


def test_the_index_lists_every_page():
    linked = set(re.findall(r"\]\(([^)#]*)", page("index.md"))) | {"index.md"}
    pages = {path.relative_to(ROOT / "docs").as_posix() for path in (ROOT / "docs").rglob("*.md")}
    assert pages - linked == set()


def test_the_pages_that_the_code_names_exist():
    named = {
        name
        for folder in ("ers_bridge", "src", "omnetpp", "launch", "config", "scripts", "validation")
        for path in (ROOT / folder).rglob("*")
        if path.suffix in (".py", ".cc", ".h", ".ini", ".ned", ".yaml")
        for name in re.findall(r"docs/[\w/]+\.md", path.read_text("utf-8"))
    }
    assert "docs/install.md" in named
    assert [name for name in named if not (ROOT / name).is_file()] == []


def public_names():
    rows = re.findall(r"^\| `(ers_bridge\.\w+)` \| (.*?) \|", page("api.md"), re.M)
    return {module: set(re.findall(r"`(\w+)`", names)) for module, names in rows}


@pytest.mark.slow
def test_the_site_builds_strictly_with_every_public_name(processes, tmp_path):
    if not importlib.util.find_spec("mkdocstrings"):
        missing("needs MkDocs and mkdocstrings")
    site = tmp_path / "site"
    processes.run(sys.executable, "-m", "mkdocs", "build", "--strict", "-d", site, cwd=ROOT)
    reference = (site / "reference/python.html").read_text("utf-8")
    names = [f"{module}.{name}" for module, names in public_names().items() for name in names]
    assert [name for name in names if f'id="{name}"' not in reference] == []
    assert "../repository/msg/Packet.msg.html" in (site / "reference/parameters.html").read_text(
        "utf-8"
    )
    assert (site / "repository/examples/density/delivery.svg").is_file()


def test_the_api_page_lists_exactly_what_is_public():
    require("ros")
    listed = public_names()
    files = [
        path for path in (ROOT / "ers_bridge").rglob("*.py") if "__all__" in path.read_text("utf-8")
    ]
    assert len(listed) == len(files)
    assert listed == {module: set(importlib.import_module(module).__all__) for module in listed}


@pytest.mark.parametrize("heading", ["The way of a packet", "The way of a pose"])
def test_each_way_through_the_code_has_at_most_ten_files(heading):
    section = page("architecture.md").split(f"## {heading}\n")[1].split("\n## ")[0]
    files = re.findall(r"^\| \d+ \| `(\S+)`", section, re.M)
    assert 5 < len(files) == len(set(files)) <= 10
    assert [name for name in files if not (ROOT / name).is_file()] == []


def test_the_example_scenario_has_only_valid_keys():
    document = plain(parse_yaml(blocks("scenario.md", "yaml")[0], "the example"))
    check(document)
    assert len(document) == 10
