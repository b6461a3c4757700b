"""Usage: bundle.py WASM OUTPUT. Bundles the page's files and the library into one HTML file."""

import base64
import gzip
import re
import sys
from pathlib import Path

WEB = Path(__file__).resolve().parent


def concatenate_files(pattern: str) -> str:
    """The scripts share one scope, and main.js, which initializes them, goes last."""
    paths = sorted(WEB.glob(pattern), key=lambda path: (path.stem == "main", path.name))
    return "".join("\n" + path.read_text("utf-8") for path in paths)


def bundle_page(wasm: bytes) -> str:
    parts = {
        "style": concatenate_files("css/*.css"),
        "script": concatenate_files("js/*.js"),
        "wasm": base64.b64encode(gzip.compress(wasm, mtime=0)).decode(),
    }
    return re.sub(r"{{(\w+)}}", lambda slot: parts[slot[1]], (WEB / "page.html").read_text("utf-8"))


if __name__ == "__main__":
    Path(sys.argv[2]).write_text(bundle_page(Path(sys.argv[1]).read_bytes()), "utf-8")
