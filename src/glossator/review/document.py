"""Builds a self-contained HTML file whose security policy allows only its own style and script.

User content is embedded as JSON blocks, and the scripts insert it only as text nodes.
"""

import base64
import hashlib
import json
from collections.abc import Iterable, Iterator
from importlib.resources import files
from string import Template

_ASSETS = files("glossator.review") / "assets"


def render_document(name: str, title: str, blocks: Iterable[bytes]) -> Iterator[bytes]:
    """Yields the page with the assets in the directory `name`, consuming `blocks` lazily."""
    script_names = sorted(
        asset.name for asset in (_ASSETS / name).iterdir() if asset.name.endswith(".js")
    )
    script_names.sort(key="page.js".__eq__)  # The entry point must run last.
    script = _read_assets("base.js", *(f"{name}/{script_name}" for script_name in script_names))
    style = _read_assets("base.css", f"{name}/page.css")
    policy = (
        f"default-src 'none'; style-src {_compute_csp_hash(style)}; "
        f"script-src {_compute_csp_hash(script)}; "
        "base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'"
    )
    head, tail = map(Template, _read_assets("base.html").split("$data\n"))
    body = _read_assets(f"{name}/page.html")
    yield head.substitute(policy=policy, title=title, style=style, body=body).encode()
    yield from blocks
    yield tail.substitute(script=script).encode()


def build_data_block(kind: str, record: object) -> bytes:
    """Embeds `record` as JSON, which a script reads with `readDataBlocks(kind)`."""
    # Without `<`, nothing in user content can end the element or open an HTML comment.
    data = json.dumps(record, separators=(",", ":")).replace("<", "\\u003c")
    return f'<script type="application/json" class="{kind}-data">{data}</script>\n'.encode()


def _read_assets(*names: str) -> str:
    return "\n".join((_ASSETS / name).read_text("ascii") for name in names)


def _compute_csp_hash(inline: str) -> str:
    """Returns the Content-Security-Policy hash source of an `inline` script or style."""
    return f"'sha256-{base64.b64encode(hashlib.sha256(inline.encode()).digest()).decode()}'"
