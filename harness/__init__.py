"""Preregistered studies of agent memory: freeze a protocol, run it, and read the sealed deposit.

A type checker reads the names from `harness.api`. At run time that module is imported when a name is first
used, so that the command line starts at once.
"""

from importlib import import_module, util
from typing import TYPE_CHECKING

__version__ = "0.2.0"

if TYPE_CHECKING:
    from harness.api import *  # noqa: F403
    from harness.api import __all__ as __all__
else:

    def __getattr__(name: str) -> object:
        # `from harness import cli` asks here first, and must not load the whole API.
        if not name.startswith("__") and util.find_spec(f"harness.{name}") is not None:
            return import_module(f"harness.{name}")
        api = import_module("harness.api")
        if name == "__all__" or name in api.__all__:
            globals()[name] = getattr(api, name)
            return globals()[name]
        raise AttributeError(f"module 'harness' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return ["__version__", *import_module("harness.api").__all__]
