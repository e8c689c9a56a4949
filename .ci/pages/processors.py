"""nbdev processors for the site: exported code, relative cross-links and downloads.

They stand in for nbdev's `show_doc`, which runs every cell that holds an import, and for its
cross-links, which need the address at which the site will be published.
"""

import ast
import os
import re
from importlib import import_module
from pathlib import Path

from fastcore.nbio import mk_cell
from nbdev.process import Processor
from nbdev.processors import FilterDefaults
from reference import reference

REPLACED = {"add_show_docs", "exec_show_docs", "add_fold", "mv_exports"}
INTERNALS = {"command", "engine", "models"}  # folders whose pages explain their code
Targets = dict[str, tuple[Path, str]]  # a name in backticks -> its page and anchor


def exported_module(notebook) -> str | None:
    """The name of the module that `notebook` exports, if any."""
    for cell in notebook.cells:
        if cell.cell_type == "code" and "default_exp" in cell.directives:
            return "knn_nb." + cell.directives["default_exp"]
    return None


def defined_names(source: str) -> list[str]:
    """The functions and classes that `source` defines."""
    nodes = [n for n in ast.parse(source).body if isinstance(n, ast.FunctionDef | ast.ClassDef)]
    return list(dict.fromkeys(node.name for node in nodes))


def public_names(source: str) -> list[str]:
    return [name for name in defined_names(source) if not name.startswith("_")]


def link_targets(notebooks: dict) -> Targets:
    """Every unambiguous way to write an exported name, and where it is defined."""
    found = {}
    for page, notebook in notebooks.items():
        module = exported_module(notebook)
        for cell in notebook.cells:
            if cell.cell_type != "code" or not cell.directives.keys() & {"export", "exports"}:
                continue
            for name in public_names(cell.source):
                spellings = [f"{module}.{name}", f"{module.split('.')[-1]}.{name}"]
                if name[0].isupper():  # A bare `load` or `class_weight` may mean something else.
                    spellings += [name, f"knn_nb.{name}"]
                for spelling in spellings:
                    found.setdefault(spelling, set()).add((page, name.lower()))
    return {spelling: places.pop() for spelling, places in found.items() if len(places) == 1}


class ShowExports(Processor):
    """Give each exported name an anchor, and each name that users call a reference entry.

    `#| exports` shows its source, and so does `#| export` in the folders of internals.
    Elsewhere `#| export` is folded, or hidden if it only imports.
    """

    def __init__(self, notebook, page: Path):
        super().__init__(notebook)
        self.module, self.folder = exported_module(notebook), page.parent.name

    def begin(self):
        self.nb.cells = [shown for cell in self.nb.cells for shown in self.expand(cell)]

    def expand(self, cell) -> list:
        directives = cell.directives_.keys()
        if cell.cell_type != "code" or not directives & {"export", "exports"}:
            return [cell]
        statements = ast.parse(cell.source).body
        only_imports = all(isinstance(s, ast.Import | ast.ImportFrom) for s in statements)
        if "hide" in directives or ("export" in directives and only_imports):
            return [cell]
        entries = [self.entry(name) for name in public_names(cell.source)]
        documented = any(entry.startswith("#") for entry in entries)
        if "export" in directives and (documented or self.folder not in INTERNALS):
            names = ", ".join(f"`{name}`" for name in defined_names(cell.source))
            summary = f"Source of {names}" if names else "Source"
            cell.source = f'#| code-fold: true\n#| code-summary: "{summary}"\n{cell.source}'
        else:
            file = self.module.replace(".", "/") + ".py"
            cell.source = f'#| filename: "{file}"\n{cell.source}'
        cell.directives_.pop("export", None)
        return [*map(markdown, entries), cell]

    def entry(self, name: str) -> str:
        thing = getattr(import_module(self.module), name)
        has_parameters = re.search(r"Parameters\n\s*---", thing.__doc__ or "")
        if self.folder == "api" or (self.folder in INTERNALS and has_parameters):
            return reference(name, thing)
        return f"::: {{#{name.lower()}}}\n:::"


def markdown(text: str):
    return mk_cell(text, "markdown")


class CrossLink(Processor):
    """Link exported names in backticks to the page that defines them."""

    # Code blocks, headings, links and attributes are matched first, so that they are left alone.
    PATTERN = re.compile(
        r"^```.*?^```|^#[^\n]*|^:::[^\n]*|\[[^\]]*\]\([^)]*\)|`(?P<name>[^`]+)`", re.M | re.S
    )

    def __init__(self, notebook, page: Path, targets: Targets):
        super().__init__(notebook)
        self.page, self.targets = page, targets

    def cell(self, cell):
        if cell.cell_type == "markdown":
            cell.source = self.PATTERN.sub(self.link, cell.source)

    def link(self, match: re.Match) -> str:
        page, anchor = self.targets.get(match["name"], (self.page, None))
        if page == self.page:
            return match[0]
        return f"[{match[0]}]({relative(page, self.page)}#{anchor})"


class OfferDownloads(Processor):
    """Put a link to the original notebook under the title, and to each data file that it names."""

    def __init__(self, notebook, page: Path, root: Path):
        super().__init__(notebook)
        code = "\n".join(cell.source for cell in notebook.cells if cell.cell_type == "code")
        self.page, self.files = page, {"Download this notebook": page}
        for file in sorted((root / page.parent).glob("data/*")):
            if file.name in code:
                self.files[f"and data/{file.name}"] = file.relative_to(root)

    def begin(self):
        # Without the second attribute, Quarto would look for a page made from the linked notebook.
        link = '<a download data-noresolveinput href="{}">{}</a>'
        links = " ".join(
            link.format(relative("notebooks" / file, self.page), label)
            for label, file in self.files.items()
        )
        self.nb.cells.insert(
            1, markdown(f'```{{=html}}\n<nav class="downloads">{links}</nav>\n```')
        )


def inline_html(cell):
    """Wrap HTML outputs in Markdown. Given one as it is, Quarto fetches jQuery from a CDN."""
    for output in cell.get("outputs", []):
        if html := output.get("data", {}).get("text/html"):
            output["data"] = {"text/markdown": f"```{{=html}}\n{''.join(html)}\n```"}


def relative(target: Path, page: Path) -> str:
    return Path(os.path.relpath(target, page.parent)).as_posix()


class PageFilter(FilterDefaults):
    """nbdev's processing of the notebook at `root / page`, with the processors above."""

    def __init__(self, root: Path, page: Path, targets: Targets):
        self.root, self.page, self.targets = root, page, targets

    def __call__(self, notebook):
        self.first = ShowExports(notebook, self.page)
        self.last = [
            CrossLink(notebook, self.page, self.targets),
            OfferDownloads(notebook, self.page, self.root),
        ]
        super().__call__(notebook)

    def procs(self):
        kept = [step for step in super().procs() if step.__name__ not in REPLACED]
        return [self.first, *kept, inline_html, *self.last]
