from collections.abc import Callable
from typing import Any

version: str

class FormatError(ValueError): ...

# The functions of python/native. Each takes `threads` first, and is private to this package.
def __getattr__(name: str) -> Callable[..., Any]: ...
