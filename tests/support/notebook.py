"""Runs a real notebook, on a kernel of this Python that is reached by files in a folder."""

import json
import subprocess
import sys

RUN = """
import json, sys
import nbformat
from jupyter_client import AsyncKernelManager
from nbclient import NotebookClient

notebook = nbformat.v4.new_notebook(cells=[*map(nbformat.v4.new_code_cell, json.load(sys.stdin))])
manager = AsyncKernelManager(transport="ipc", ip="kernel")
manager.kernel_spec.argv[0] = sys.executable
NotebookClient(notebook, km=manager, allow_errors=True, timeout=120).execute(cleanup_kc=True)
json.dump([cell.outputs for cell in notebook.cells], sys.stdout)
"""


def run_notebook(cells, folder):
    """The outputs of each cell, as the notebook format has them."""
    done = subprocess.run(
        [sys.executable, "-c", RUN],
        input=json.dumps(cells),
        capture_output=True,
        text=True,
        cwd=folder,
    )
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)
