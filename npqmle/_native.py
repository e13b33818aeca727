"""Loads the build of the compiled core that suits this processor."""

import os
from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING


def _load() -> ModuleType:
    # libgomp reads this as it loads. By default a waiting thread spins for milliseconds, which on
    # a busy machine keeps the thread that it waits for off the core.
    ours = not os.environ.keys() & {"GOMP_SPINCOUNT", "OMP_WAIT_POLICY"}
    if ours:
        os.environ["GOMP_SPINCOUNT"] = "3000"
    try:
        widest = import_module("npqmle._machine").WIDEST_BUILD
        return import_module(f"npqmle._core_{os.environ.get('NPQMLE_BUILD', widest)}")
    except ModuleNotFoundError as error:
        raise ImportError(
            f"npqmle was imported from {os.path.dirname(__file__)}, where {error.name} is not "
            "built. If that is a source checkout, start Python in another folder, or install it "
            "for development as its README shows."
        ) from error
    finally:
        if ours:
            del os.environ["GOMP_SPINCOUNT"]


if TYPE_CHECKING:
    from npqmle import _core as core
else:
    core = _load()

if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=core.stay_on_one_thread)

__all__ = ["core"]
