"""Run the named notebooks, each in a fresh kernel, and save their outputs."""

import os
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

import nbformat
from nbclient import NotebookClient
from nbdev.clean import nbdev_clean
from traitlets.config import Config


def rerun(path: Path) -> None:
    """Replace the outputs of the notebook at `path`. A failing cell leaves the file untouched."""
    began = time.monotonic()
    notebook = nbformat.read(path, as_version=4)
    with TemporaryDirectory() as folder:  # for the kernel's sockets, so that it opens no port
        config = Config({"KernelManager": {"transport": "ipc", "ip": f"{folder}/kernel"}})
        client = NotebookClient(notebook, config=config, record_timing=False, coalesce_streams=True)
        client.execute(cwd=path.parent)
    nbformat.write(notebook, path)
    nbdev_clean(str(path))
    print(f"{time.monotonic() - began:5.0f} s  {path}", flush=True)


if __name__ == "__main__":
    os.environ["TQDM_DISABLE"] = "1"
    paths = [Path(name) for name in sys.argv[1:]]
    timed = [path for path in paths if "import time" in path.read_text(encoding="utf-8")]
    for path in timed:  # a page that reads the clock needs the machine to itself
        rerun(path)
    with ProcessPoolExecutor(2) as pool:
        list(pool.map(rerun, [path for path in paths if path not in timed]))
