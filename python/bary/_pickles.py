"""Pickles are a stored format: every later version must open them.

A state is a dict of `version` and public names, whose values are plain Python, NumPy arrays or
bary's own classes. A new name is omitted while it has its default, so older pickles need no
converting. Raise the version only if a name changes its meaning, and keep reading the old one.
"""

import pickle
from collections.abc import Collection, Mapping
from typing import Any

VERSION = 1


def create_state(fields: Mapping[str, Any]) -> dict[str, Any]:
    return {"version": VERSION} | {name: item for name, item in fields.items() if item is not None}


def read_state(
    class_name: str, state: Mapping[str, Any], known_names: Collection[str]
) -> dict[str, Any]:
    """Returns the stored fields. Raises on a name that is not in `known_names`."""
    fields = dict(state)
    version = fields.pop("version")
    unknown = sorted(fields.keys() - known_names)
    if version > VERSION or unknown:
        description = ", ".join(unknown) or f"format {version}"
        raise pickle.UnpicklingError(
            f"this {class_name} was pickled by a newer bary: it has {description}"
        )
    return fields
