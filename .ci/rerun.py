"""Run the named notebooks, each in a fresh kernel, and save their outputs."""

import os
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import nbformat
from nbclient import NotebookClient
from nbdev.clean import nbdev_clean
from traitlets.config import Config


def rerun(path: Path) -> None:
    """Replace the outputs of the notebook at `path`. A failing cell leaves the file untouched."""
    notebook = nbformat.read(path, as_version=4)
    with TemporaryDirectory() as folder:  # for the kernel's sockets, so that it opens no port
        config = Config({"KernelManager": {"transport": "ipc", "ip": f"{folder}/kernel"}})
        client = NotebookClient(notebook, config=config, record_timing=False, coalesce_streams=True)
        client.execute(cwd=path.parent)
    nbformat.write(notebook, path)
    nbdev_clean(str(path))


if __name__ == "__main__":
    os.environ["TQDM_DISABLE"] = "1"
    for name in sys.argv[1:]:
        began = time.monotonic()
        rerun(Path(name))
        print(f"{time.monotonic() - began:5.0f} s  {name}", flush=True)
