"""The notebooks of the series: finding them, setting parameters, student copies, and running."""

import ast
import logging
import math
import os
import sys
import tempfile
import time
from collections.abc import Generator, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import suppress
from copy import deepcopy
from difflib import get_close_matches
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

from .._support.paths import NOTEBOOKS

# Other batch runners, plain papermill among them, pass over cells with this tag. They could hang
# at a widget (see _ShellChannel), and would not notice its errors.
SLIDER = "skip-execution"


def choose(names: Sequence[str] = ()) -> list[Path]:
    """Return the notebooks named as "10", "m_sweep" or "10_m_sweep"; by default all."""
    series = sorted(NOTEBOOKS.glob("[0-9][0-9]_*.ipynb"))
    if not series:
        raise ValueError(f"there are no notebooks in {NOTEBOOKS}")
    known: dict[str, Path] = {}
    for path in series:
        number, words = path.stem.split("_", 1)
        known |= dict.fromkeys([number, str(int(number)), words, path.stem], path)
    chosen = set()
    for name in names:
        stem = Path(name).name.removesuffix(".ipynb")
        if stem not in known:
            raise ValueError(
                f"no notebook is called {name!r}{hint(stem, (p.stem for p in series))}"
            )
        if Path(name).name != name and Path(name).resolve() != known[stem].resolve():
            raise ValueError(
                f"{name!r} is not the series' own {stem}; run other files with papermill"
            )
        chosen.add(known[stem])
    return sorted(chosen) or series


def hint(word: str, choices: Iterable[str]) -> str:
    """Return the end of an error message: the nearest choice, or else all of them."""
    choices = sorted(choices)
    for nearest in get_close_matches(word, choices, n=1):
        return f"; did you mean {nearest!r}?"
    return f"; choose from {', '.join(choices)}" if choices else ""


def read(path: Path) -> NotebookNode:
    """Read a notebook, or raise a ValueError that names it."""
    try:
        notebook = nbformat.convert(nbformat.reader.reads(path.read_text("utf-8-sig")), 4)
        # Jupyter and its extensions add fields of their own, which do no harm.
        nbformat.validate(notebook, relax_add_props=True)
    except Exception as error:  # nbformat fails in many ways on JSON that is no notebook
        raise ValueError(f"{path} cannot be read as a notebook") from error
    return notebook


def write(notebook: NotebookNode, path: Path) -> None:
    """Write a notebook."""
    nbformat.write(notebook, path)


def tags(cell: NotebookNode) -> list[str]:
    """Return a cell's tags."""
    return cell.metadata.get("tags", [])


# Parameters. Papermill only warns of a misspelt name, and passes a list on as a string, so
# ``-p NAME VALUE`` is checked against the notebooks' own defaults.

_CHOICES = {"suite": ("starter", "full"), "protocol": ("published", "corrected")}
_WORDS = {"true": True, "false": False, "none": None}
_KINDS = {bool: "true or false", int: "a whole number", float: "a number", list: "a list"}
_BY_ANNOTATION = {"str": "", "int": 0, "float": 0.0, "bool": False, "list": []}


def parse_parameters(
    pairs: Sequence[Sequence[str]], notebooks: Mapping[str, NotebookNode]
) -> dict[str, dict[str, Any]]:
    """Return, for each notebook, the typed values of those parameters that it has."""
    declared = {title: _declared(notebook) for title, notebook in notebooks.items()}
    known = {name for parameters in declared.values() for name in parameters}
    values: dict[str, dict[str, Any]] = {title: {} for title in notebooks}
    for name, text in pairs:
        if name not in known:
            raise ValueError(f"no chosen notebook has the parameter {name!r}{hint(name, known)}")
        if name in _CHOICES and text not in _CHOICES[name]:
            raise ValueError(f"{name} must be {' or '.join(_CHOICES[name])}; got {text!r}")
        for title, parameters in declared.items():
            if name in parameters:
                example, optional = parameters[name]
                try:
                    values[title][name] = _parse(text, example, optional)
                except (ValueError, TypeError, SyntaxError):
                    kind = _KINDS.get(type(example), "a value")
                    like = "" if optional else f", like its default {example!r}"
                    raise ValueError(
                        f"in {title}, {name} must be {kind}{like}; got {text!r}"
                    ) from None
    return values


def with_parameters(notebook: NotebookNode, values: Mapping[str, Any]) -> NotebookNode:
    """Return a copy whose parameters cell holds these values.

    Papermill would set them in a further cell, which undoes any later edit of this one.
    """
    copy = deepcopy(notebook)
    for cell in (cell for cell in copy.cells if "parameters" in tags(cell)):
        lines = cell.source.encode().splitlines(keepends=True)  # ast counts columns in bytes
        for line in reversed(ast.parse(cell.source).body):
            match line:
                case ast.Assign([ast.Name(name)], old) | ast.AnnAssign(
                    ast.Name(name), _, ast.expr() as old
                ) if name in values:
                    first, last = old.lineno - 1, (old.end_lineno or old.lineno) - 1
                    before, after = (
                        lines[first][: old.col_offset],
                        lines[last][old.end_col_offset :],
                    )
                    lines[first : last + 1] = [before + repr(values[name]).encode() + after]
        cell.source = b"".join(lines).decode()
    return copy


def _declared(notebook: NotebookNode) -> dict[str, tuple[Any, bool]]:
    """Return an example of each parameter's type, and whether it may be None."""
    source = "\n".join(cell.source for cell in notebook.cells if "parameters" in tags(cell))
    parameters = {}
    for line in ast.parse(source).body:
        match line:
            case ast.Assign([ast.Name(name)], value):
                annotation = ""
            case ast.AnnAssign(ast.Name(name), written, ast.expr() as value):
                annotation = ast.unparse(written).split("|")[0].split("[")[0].strip()
            case _:
                raise ValueError(f"a parameters cell holds `{ast.unparse(line)}`, not name = value")
        default = ast.literal_eval(value)
        example = _BY_ANNOTATION.get(annotation) if default is None else default
        parameters[name] = (
            list(example) if isinstance(example, tuple) else example,
            default is None,
        )
    return parameters


def _parse(text: str, example: Any, optional: bool) -> Any:
    if optional and text == "None":
        return None
    if isinstance(example, str):
        return text
    try:
        value = _WORDS[text.lower()] if text.lower() in _WORDS else ast.literal_eval(text.strip())
    except (ValueError, SyntaxError):
        if example is not None:
            raise
        value = text
    return _like(value, example)


def _like(value: Any, example: Any) -> Any:
    if isinstance(value, tuple | list) and isinstance(example, tuple | list | None):
        # One float among the defaults, as in [0, 0.1], makes it a list of floats.
        item = max(example or [None], key=lambda x: isinstance(x, float))
        return [_like(x, item) for x in value]
    if type(example) is float and type(value) in (int, float):
        if not math.isfinite(value):
            raise ValueError(value)
        return float(value)
    if example is not None and type(value) is not type(example):
        raise TypeError(value)
    return value


# Student copies

_NO_SCAFFOLD = "# Your answer"


def student_copy(notebook: NotebookNode) -> NotebookNode:
    """Return a copy in which each solution has given way to a cell to answer in.

    That cell holds the solution's ``scaffold``. Solutions in Markdown are left out, and so is
    what the checks said of the solutions.
    """
    student = deepcopy(notebook)
    cells = []
    for cell in student.cells:
        if "check" in tags(cell):
            cell.update(outputs=[], execution_count=None)
        if "solution" not in tags(cell):
            cells.append(cell)
        elif cell.cell_type == "code":
            scaffold = cell.metadata.get("scaffold", _NO_SCAFFOLD)
            answer = nbformat.v4.new_code_cell(scaffold, metadata={"tags": ["answer"]})
            answer.id = cell.get("id", answer.id)
            cells.append(answer)
    student.cells = cells
    return student


# The kernel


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


# Running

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
