"""Where each released module now lives. Its old name imports the very same module."""

import sys
from importlib import import_module
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from importlib.util import find_spec
from types import CodeType, ModuleType
from typing import Any

HOMES = {
    "numlib.backend": "numlib.models.backend",
    "numlib.blobs": "numlib.counters.blobs",
    "numlib.checkpoints": "numlib.models.checkpoints",
    "numlib.children": "numlib.tasks.children",
    "numlib.components": "numlib.models.components",
    "numlib.datasets": "numlib.stimuli.datasets",
    "numlib.experiments": "numlib.tasks.experiments",
    "numlib.generation": "numlib.models.generation",
    "numlib.give_n": "numlib.tasks.give_n",
    "numlib.initialisation": "numlib.models.initialisation",
    "numlib.interventions": "numlib.tasks.interventions",
    "numlib.lab.labels": "numlib.files.labels",
    "numlib.lab.pictures": "numlib.files.pictures",
    "numlib.lab.spreadsheets": "numlib.files.tables",
    "numlib.lab.stimuli": "numlib.files.folders",
    "numlib.layouts": "numlib.stimuli.layouts",
    "numlib.likelihood": "numlib.models.likelihood",
    "numlib.number_line": "numlib.models.number_line",
    "numlib.probes": "numlib.models.probes",
    "numlib.published": "numlib.verdicts.published",
    "numlib.quantifiers.words": "numlib.files.vectors",
    "numlib.recipes": "numlib.models.recipes",
    "numlib.resnet": "numlib.counters.resnet",
    "numlib.tally": "numlib.models.tally",
    "numlib.training": "numlib.models.training",
    "numlib.transformer": "numlib.models.transformer",
}


class _Forwarder(MetaPathFinder, Loader):
    def find_spec(self, name: str, path: object, target: object = None) -> ModuleSpec | None:
        home = find_spec(HOMES[name]) if name in HOMES else None
        return home and ModuleSpec(name, self, origin=home.origin)

    def exec_module(self, module: ModuleType) -> None:
        sys.modules[module.__name__] = import_module(HOMES[module.__name__])

    def get_code(self, name: str) -> CodeType:
        """For `python -m`."""
        spec: Any = find_spec(HOMES[name])
        return spec.loader.get_code(spec.name)


def attribute(package: str, name: str) -> ModuleType:
    """For a package's `__getattr__`, so that `numlib.give_n` needs no import of its own."""
    if f"{package}.{name}" not in HOMES:
        raise AttributeError(f"module {package!r} has no attribute {name!r}")
    return import_module(HOMES[f"{package}.{name}"])


sys.meta_path.append(_Forwarder())
