"""Notice what a user has attached to a model: hooks, parts of other classes, replaced methods.

Finding nothing proves nothing, since the source itself may have been edited: numbers show that.
But numbers miss an edit that acts only now and then, so a fast path needs both.
"""

from collections.abc import Callable
from typing import Any, TypeVar

from torch import nn

T = TypeVar("T", bound=type)
HOOKS = ("_forward_hooks", "_forward_pre_hooks", "_backward_hooks", "_backward_pre_hooks")
_methods: dict[type, dict[str, Any]] = {}


def watch(*names: str) -> Callable[[T], T]:
    """Remember a class's own versions of the methods that do its computing."""

    def remember(kind: T) -> T:
        _methods[kind] = {name: getattr(kind, name) for name in names}
        return kind

    return remember


for _kind in (nn.Identity, nn.LayerNorm, nn.Linear, nn.ModuleList, nn.ReLU, nn.Sequential):
    watch("forward")(_kind)


def find(model: nn.Module) -> str | None:
    """The first edit, in words."""
    if any(getattr(nn.modules.module, f"_global{hooks}") for hooks in HOOKS):
        return "a hook is set on all modules"
    for name, part in model.named_modules(prefix="model"):
        if any(getattr(part, hooks) for hooks in HOOKS):
            return f"{name} has a hook"
        kind = next((kind for kind in type(part).__mro__ if kind in _methods), None)
        if kind is None:
            return f"{name} is a {type(part).__name__}"
        for method, own in _methods[kind].items():
            if getattr(getattr(part, method), "__func__", None) is not own:
                return f"{name} has its own {method}"
    return None
