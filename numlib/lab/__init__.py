"""What a notebook needs around its experiment: parameters, results, controls and sweeps."""

from typing import TYPE_CHECKING, Any

from numlib import moved

if TYPE_CHECKING:
    from numlib.lab.controls import interact
    from numlib.lab.report import begin, label, say

__all__ = ["begin", "interact", "label", "say"]


def __getattr__(name: str) -> Any:
    # On demand, so that importing numlib on a bare server needs no plotting or Jupyter package.
    if name not in __all__:
        return moved.attribute(__name__, name)
    from numlib.lab import controls, report

    return getattr(controls if name == "interact" else report, name)
