"""Running notebooks through papermill, in kernels that neither hang nor outlive the run."""

import logging
import os
import sys
import tempfile
import time
from collections.abc import Generator, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import nbformat
import papermill
import psutil
from jupyter_client.asynchronous import AsyncKernelClient
from jupyter_client.kernelspec import KernelSpec
from jupyter_client.manager import AsyncKernelManager
from nbclient.exceptions import CellTimeoutError
from nbformat import NotebookNode
from nbformat.v4 import new_output

from ._series import SLIDER, read, tags, with_parameters

# Its name differs between versions 7 and 8 of jupyter_client, and Colab has 7.
_Channel: Any = AsyncKernelClient.class_traits()["shell_channel_class"].default()


class _ShellChannel(_Channel):
    """Sends requests, but not nbclient's echoes of what an Output widget shows.

    An echo is sent while the cell's reply is awaited on the same socket. ZeroMQ signals an arrival
    only once, and sending uses the signal up: a reply that came just before would never be read.
    """

    def send(self, msg: dict[str, Any]) -> None:
        if msg["msg_type"] != "comm_msg":
            super().send(msg)


class _Client(AsyncKernelClient):
    shell_channel_class = _ShellChannel  # type: ignore[assignment]


class ThisPython(AsyncKernelManager):
    """Starts the running interpreter, whatever "python3" means to Jupyter on this machine."""

    client_factory = _Client  # type: ignore[assignment]

    @property
    def kernel_spec(self) -> KernelSpec:
        launch = ["-P", "-m", "ipykernel_launcher", "-f", "{connection_file}"]
        quiet = ["--HistoryManager.enabled=False", "--log-level=ERROR"]
        env = {
            "NBCORE_PROGRESS": "0",
            "MPLBACKEND": "module://matplotlib_inline.backend_inline",
            "PATH": f"{Path(sys.executable).parent}{os.pathsep}${{PATH}}",
            "PYDEVD_DISABLE_FILE_VALIDATION": "1",  # or older kernels warn about their debugger
        }
        return KernelSpec(argv=[sys.executable, *launch, *quiet], language="python", env=env)

    def kill(self) -> None:
        """End the kernel, if it runs, and all that it has started. Any thread may call this."""
        process = getattr(self.provisioner, "process", None)
        if process is not None and process.poll() is None:
            with suppress(psutil.NoSuchProcess):
                kernel = psutil.Process(process.pid)
                for each in [kernel, *kernel.children(recursive=True)]:
                    with suppress(psutil.NoSuchProcess):
                        each.kill()


_WIDGET_VIEW = "application/vnd.jupyter.widget-view+json"
_WIDGET_STATE = "application/vnd.jupyter.widget-state+json"
_PASSING = {"papermill", "execution", "collapsed", "scrolled", "tags"}  # of a cell's metadata
_METADATA = {
    "kernelspec": {"display_name": "Python 3", "language": "python", "name": "python3"},
    "language_info": {"name": "python", "pygments_lexer": "ipython3"},
}

# What papermill would log of a dead or slow kernel, we say ourselves, with the notebook's name.
logging.getLogger("papermill").addHandler(logging.NullHandler())


class NotebookRun(NamedTuple):
    """How one notebook's run ended."""

    name: str
    notebook: NotebookNode
    failure: str | None
    seconds: float


def execute(
    notebook: NotebookNode,
    parameters: Mapping[str, Any] | None = None,
    timeout: float | None = None,
    kernel_class: type[ThisPython] = ThisPython,
) -> tuple[NotebookNode, str | None]:
    """Run a notebook in the working directory, so that relative paths mean what the user meant.

    Returns the executed copy, without timestamps or dead widgets, and why it failed, if it did.
    Each cell may take `timeout` seconds.
    """
    started: list[int] = []
    cut_short: Exception | None = None
    raised = None
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "notebook.ipynb")
        nbformat.write(with_parameters(notebook, parameters or {}), path)
        try:
            papermill.execute_notebook(
                path,
                path,
                kernel_name="python3",
                language="python",
                kernel_manager_class=kernel_class,
                progress_bar=False,
                coalesce_streams=True,
                skip_cells_with_tag="",
                timeout_func=lambda cell: timeout,
                on_cell_execute=lambda cell, cell_index: started.append(cell_index),
            )
        except papermill.PapermillExecutionError as error:
            raised = f"cell [{error.exec_count}] raised {error.ename}: {error.evalue}"
        except CellTimeoutError:
            cut_short = TimeoutError(f"it took over {timeout:g} s; see --timeout")
        except RuntimeError as error:  # the kernel died, or never started
            cut_short = error
        executed = _tidied(read(path))

    if cut_short:
        if not started:
            return executed, str(cut_short)
        cell = executed.cells[started[-1]]
        name, value = type(cut_short).__name__, str(cut_short)
        output = new_output("error", ename=name, evalue=value, traceback=[f"{name}: {value}"])
        # Shutting the kernel down has interrupted the cell, which is not the reason.
        shown = [o for o in cell.outputs if o.output_type != "error"]
        cell.update(execution_count=len(started), outputs=[*shown, output])
    # Papermill passes over sys.exit(), and over an exception that a widget has caught.
    failures = (
        f"cell [{cell.execution_count}] raised {output.ename}: {output.evalue}"
        for cell in executed.cells
        for output in cell.get("outputs", [])
        if output.output_type == "error"
    )
    return executed, next(failures, raised)


def execute_all(
    notebooks: Mapping[str, NotebookNode],
    parameters: Mapping[str, Mapping[str, Any]],
    *,
    jobs: int = 1,
    timeout: float | None = None,
) -> Generator[NotebookRun, None, None]:
    """Run `jobs` notebooks at a time, and yield each as it ends. Closing this ends all kernels."""
    kernels: list[ThisPython] = []

    class Listed(ThisPython):
        def __init__(self, **options: Any) -> None:
            super().__init__(**options)
            kernels.append(self)

    def run(name: str) -> NotebookRun:
        start = time.monotonic()
        executed, failure = execute(notebooks[name], parameters[name], timeout, Listed)
        return NotebookRun(name, executed, failure, time.monotonic() - start)

    with ThreadPoolExecutor(jobs) as pool:
        futures = [pool.submit(run, name) for name in notebooks]
        try:
            yield from (future.result() for future in as_completed(futures))
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
            while not all(future.done() for future in futures):  # a kernel may just be starting
                for kernel in kernels:
                    kernel.kill()
                time.sleep(0.05)


def _tidied(notebook: NotebookNode) -> NotebookNode:
    """Drop what differs from run to run, and tag the cells that show a widget."""
    widgets = notebook.metadata.get("widgets", {}).get(_WIDGET_STATE, {}).get("state", {})
    notebook.metadata = nbformat.from_dict(_METADATA)
    for cell in notebook.cells:
        labels = tags(cell)
        if cell.cell_type == "code":
            if SLIDER not in labels and any(
                _WIDGET_VIEW in o.get("data", {}) for o in cell.outputs
            ):
                labels = [*labels, SLIDER]
            cell.outputs = [kept for output in cell.outputs for kept in _lasting(output, widgets)]
        metadata = {key: value for key, value in cell.metadata.items() if key not in _PASSING}
        cell.metadata = nbformat.from_dict(metadata | ({"tags": labels} if labels else {}))
    return notebook


def _lasting(output: NotebookNode, widgets: Mapping[str, Any]) -> Iterator[NotebookNode]:
    """Yield the output itself; a widget dies with its kernel, so of that only its errors."""
    view = output.get("data", {}).get(_WIDGET_VIEW)
    if view is None:
        yield output
        return
    inside = [view["model_id"]]
    while inside:
        state = widgets.get(inside.pop(), {}).get("state", {})
        inside += [child.removeprefix("IPY_MODEL_") for child in state.get("children", [])]
        yield from (o for o in state.get("outputs", []) if o["output_type"] == "error")
