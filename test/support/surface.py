"""Lists what an install offers to users' programs, as a mapping from each name to its form.

It uses public interfaces only, so it runs on any release. `python -m support.surface` prints it.
"""

import importlib
import inspect
import json
import re
import runpy
import tempfile
from pathlib import Path

import click

from ers_bridge.cli import main

from .parts import ROOT, require
from .processes import Processes, wait_for

_MODULES = ("cli", "ers", "protocol", "testing", "vehicles")


def _form(value):
    """Return a callable's parameters as text, in their order. Anything else has none."""
    if not (inspect.isfunction(value) or inspect.ismethod(value)):
        return []
    found = inspect.signature(value).parameters.values()
    return [f"{one.replace(annotation=one.empty)} {one.kind.name.lower()}" for one in found]


def python_names(modules=_MODULES):
    found = {}
    for module in (importlib.import_module(f"ers_bridge.{name}") for name in modules):
        for name in module.__all__:
            value, path = getattr(module, name), f"{module.__name__}.{name}"
            found[path] = list(getattr(value, "_fields", _form(value)))
            ours = [c for c in getattr(value, "__mro__", ()) if c.__module__.startswith("ers_b")]
            for member in (member for cls in ours for member in vars(cls)):
                if member == "__init__" or not member.startswith("_"):
                    found[f"{path}.{member}"] = _form(getattr(value, member))
    return found


def flags():
    context, found = click.Context(main), {}
    for name in main.list_commands(context):
        parameters = main.get_command(context, name).params
        arguments = [one for one in parameters if isinstance(one, click.Argument)]
        found[name] = [one.name + "=None" * (not one.required) for one in arguments]
        for option in set(parameters) - set(arguments):
            form = "switch" if option.is_flag else "repeated" if option.multiple else "value"
            found |= {f"{name} {flag}": [form] for flag in option.opts}
    return found


def messages():
    return {
        path.stem: re.findall(r"^(\S+ \w+)", re.sub("#.*", "", path.read_text()), re.M)
        for path in (ROOT / "msg").glob("*.msg")
    }


def ned():
    """Each module, with its parameters, signals, statistics and submodules."""
    found = {}
    for path in (ROOT / "omnetpp").glob("[mv]*/*.ned"):
        text = re.sub("//.*", "", path.read_text())
        for name, body in re.findall(r"^(?:simple|module|network) (\w+)(.*?)^}", text, re.S | re.M):
            module = f"{path.parent.name}.{name}"
            found[module] = []
            declared = r"^ +(?:volatile )?(bool|int|double|string|object|xml) (\w+)(.*);"
            for kind, parameter, rest in re.findall(declared, body, re.M):
                found[f"{module}.{parameter}"] = [kind + rest]
            for part in re.findall(
                r"@(?:signal|statistic)\[\w+\]|(?<=^ {8})\w+(?=\S*: )", body, re.M
            ):
                found[f"{module} {part}"] = []
    for path in (ROOT / "omnetpp" / "examples").glob("*/omnetpp.ini"):
        configs = re.findall(r"^\[(?:Config )?(\w+)\]", path.read_text(), re.M)
        found |= {f"{path.parent.name} -c {config}": [] for config in configs}
    return found


def launch_arguments():
    found = {}
    for path in (require("launch", "ros") / "share/ers_bridge/launch").glob("*.launch.py"):
        for one in runpy.run_path(str(path))[
            "generate_launch_description"
        ]().get_launch_arguments():
            found[f"{path.name} {one.name}"] = [part.text for part in one.default_value or ()]
    return found


def nodes():
    """The parameters of the real nodes, with their defaults, and the nodes' topics."""
    require("ros")
    from rcl_interfaces.srv import GetParameters, ListParameters
    from rclpy.parameter import parameter_value_to_python

    from .peer import Peer

    found = python_names(["ros"])
    with (
        tempfile.TemporaryDirectory() as folder,
        Processes(Path(folder)) as started,
        Peer() as peer,
    ):

        def call(kind, name, **request):
            client, answers = peer.node.create_client(kind, name), []

            def answered():
                # A reply can be lost while discovery is going on, so it asks until it has one.
                if client.service_is_ready():
                    answers.append(client.call_async(kind.Request(**request)))
                return next((one.result() for one in answers if one.done()), None)

            return wait_for(answered, name)

        assert started.node(time_mode="lockstep").port
        started.node("toy_publisher", time_mode="lockstep")
        for node in ("bridge_node", "toy_publisher"):
            names = call(ListParameters, f"/{node}/list_parameters").result.names
            values = call(GetParameters, f"/{node}/get_parameters", names=names).values
            for name, value in zip(names, values, strict=True):
                found[f"{node} {name}"] = [repr(parameter_value_to_python(value))]
            found.pop(f"{node} start_type_description_service", None)  # rclpy's own
            for verb, listed in (
                ("publishes", peer.node.get_publisher_names_and_types_by_node),
                ("subscribes", peer.node.get_subscriber_names_and_types_by_node),
            ):
                wait_for(lambda: node in peer.node.get_node_names())  # noqa: B023
                found |= {f"{node} {verb} {topic}": kinds for topic, kinds in listed(node, "/")}
    return found


PARTS = {one.__name__: one for one in (python_names, flags, messages, ned, launch_arguments, nodes)}

if __name__ == "__main__":
    for part, collect in PARTS.items():
        for name, form in sorted(collect().items()):
            print(json.dumps([part, name, form]))
