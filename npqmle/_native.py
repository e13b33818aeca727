"""Loads the build of the compiled core that suits this processor."""

import os
from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from npqmle import _core as core
else:
    try:
        from npqmle._machine import WIDEST_BUILD
    except ModuleNotFoundError as error:
        raise ImportError(
            f"npqmle was imported from {os.path.dirname(__file__)}, where its compiled core is not "
            "built. If that is a source checkout, start Python in another folder, or install it "
            "for development as its README shows."
        ) from error
    core = import_module(f"npqmle._core_{os.environ.get('NPQMLE_BUILD', WIDEST_BUILD)}")

if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=core.stay_on_one_thread)

__all__ = ["core"]
