"""A hook of MkDocs that brings the files which the manual links to into its site.

The pages link to examples and sources outside docs/ by relative paths, as a forge needs them. In
the site those files are under repository/, and a source file is a page that shows its text.
"""

from __future__ import annotations

import os
import re
from pathlib import Path
from typing import Any

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files
from mkdocs.structure.pages import Page

ROOT = Path(__file__).resolve().parents[1]
DOCS = ROOT / "docs"

_LINK = re.compile(r"(?<=\]\()(?!https?:)[^)#\s]+")
_SHOWN_AS_THEY_ARE = (".md", ".png", ".svg")


def on_files(files: Files, config: MkDocsConfig) -> Files:
    pages = sorted(DOCS.rglob("*.md"))
    while pages:
        page = pages.pop()
        for link in _LINK.findall(page.read_text("utf-8")):
            path = (page.parent / link).resolve()
            if not path.is_file() or _uri(path) in files.src_uris:
                continue
            if path.suffix in _SHOWN_AS_THEY_ARE:
                files.append(File.generated(config, _uri(path), abs_src_path=str(path)))
            else:
                listing = f"# `{path.relative_to(ROOT)}`\n\n````\n{path.read_text('utf-8')}````\n"
                files.append(File.generated(config, _uri(path), content=listing))
            if path.suffix == ".md":
                pages.append(path)
    return files


def on_page_markdown(markdown: str, page: Page, **_: Any) -> str:
    if page.file.abs_src_path is None:  # a listing
        return markdown
    folder, site_folder = Path(page.file.abs_src_path).parent, Path(page.file.src_uri).parent
    return _LINK.sub(
        lambda link: os.path.relpath(_uri((folder / link[0]).resolve()), site_folder), markdown
    )


def _uri(path: Path) -> str:
    """Return where a file of the repository is among the site's sources."""
    if path.is_relative_to(DOCS):
        return path.relative_to(DOCS).as_posix()
    ending = "" if path.suffix in _SHOWN_AS_THEY_ARE else ".md"
    return f"repository/{path.relative_to(ROOT).as_posix()}{ending}"
