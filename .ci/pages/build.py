"""Turn the notebooks into pages with nbdev, render them with Quarto, and fail on any warning."""

import re
import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from fastcore.nbio import read_nb, write_nb
from nbdev.config import get_config
from processors import PageFilter, link_targets

CONFIG = get_config(Path(__file__).parent)
CLUTTER = (".*", "__pycache__")


def stage(folder: Path) -> None:
    """Copy nbs/ to `folder`, with each notebook processed into a page."""
    shutil.copytree(CONFIG.nbs_path, folder, ignore=shutil.ignore_patterns(*CLUTTER))
    pages = sorted(path.relative_to(folder) for path in folder.rglob("*.ipynb"))
    notebooks = {page: read_nb(folder / page) for page in pages}
    targets = link_targets(notebooks)
    for page, notebook in notebooks.items():
        PageFilter(folder, page, targets)(notebook)
        write_nb(notebook, folder / page)


def render(folder: Path, pages: list[str]) -> list[str]:
    """Run Quarto in `folder`, showing its log as it goes, and return its warnings."""
    command = ["quarto", "render", *pages, "--no-execute"]
    warnings = []
    with subprocess.Popen(
        command, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    ) as quarto:
        for line in quarto.stdout:
            print(line, end="", flush=True)
            if re.search(r"WARN|[Ww]arning|ERROR", line):
                warnings.append(line)
    if quarto.returncode:
        sys.exit(quarto.returncode)
    return warnings


def publish(site: Path) -> None:
    """Copy the rendered `site` to _docs/, with the untouched notebooks for readers to download."""
    shutil.copytree(site, CONFIG.doc_path, dirs_exist_ok=True)
    shutil.copytree(
        CONFIG.nbs_path,
        CONFIG.doc_path / "notebooks",
        ignore=shutil.ignore_patterns(*CLUTTER, "assets", "*.yml"),
        dirs_exist_ok=True,
    )


def main(pages: list[str]) -> None:
    with TemporaryDirectory() as scratch:
        folder = Path(scratch) / "nbs"
        stage(folder)
        warnings = render(folder, pages)
        if not pages:
            shutil.rmtree(CONFIG.doc_path, ignore_errors=True)
        publish(folder / CONFIG.doc_path.name)
    print(f"To read the site: python -m http.server --directory {CONFIG.doc_path}")
    if warnings:
        sys.exit("The site was built, but Quarto warned:\n" + "".join(warnings))


if __name__ == "__main__":
    main(sys.argv[1:])
