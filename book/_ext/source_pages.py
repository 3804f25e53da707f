"""Lead a link to a ``.py`` file to a highlighted page of it, in place of a download.

The links are ordinary relative Markdown so that they also open the file in JupyterLab.
"""

from collections.abc import Iterator
from html import escape
from pathlib import Path

from docutils import nodes
from sphinx import addnodes
from sphinx.application import Sphinx
from sphinx.highlighting import PygmentsBridge


def page_name(file: str) -> str:
    """Return the page that shows a file, which is named from the root of the repository."""
    return f"source/{file.removesuffix('.py')}"


def redirect_links(app: Sphinx, doctree: nodes.document) -> None:
    if app.builder.format != "html":
        return
    docname = app.env.docname
    for link in list(doctree.findall(addnodes.download_reference)):
        if link.get("reftype") == "myst" and link["reftarget"].endswith(".py"):
            file, _ = app.env.relfn2path(link["reftarget"], docname)
            app.env.metadata[docname].setdefault("source_files", []).append(file)
            address = app.builder.get_relative_uri(docname, page_name(file))
            text = link.children[0].children  # Less the wrapper that draws a download's icon.
            link.replace_self(nodes.reference("", "", *text, internal=True, refuri=address))


def write_pages(app: Sphinx) -> Iterator[tuple[str, dict[str, str], str]]:
    files = {file for page in app.env.metadata.values() for file in page.get("source_files", [])}
    for file in sorted(files):
        source = Path(app.srcdir, file).read_text(encoding="utf-8")
        code = PygmentsBridge("html").highlight_block(source, "python")
        heading = escape(file).replace("/", "/<wbr>")
        body = f'<section class="source-page"><h1>{heading}</h1>{code}</section>'
        yield page_name(file), {"title": escape(file), "body": body}, "page.html"


def setup(app: Sphinx) -> dict[str, bool]:
    app.connect("doctree-read", redirect_links, priority=400)  # Before downloads are collected.
    app.connect("html-collect-pages", write_pages)
    return {"parallel_read_safe": True}
