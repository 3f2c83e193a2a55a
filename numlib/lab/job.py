"""One run of a sweep, and the record that it leaves in its folder."""

import json
import os
import sys
import tempfile
import uuid
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from numlib.files.storage import write_atomically

FORMAT = 1
THREAD_LIMITS = ("OMP", "MKL", "OPENBLAS", "NUMBA")


@dataclass(frozen=True)
class Job:
    notebook: Path
    parameters: dict[str, Any]
    folder: Path
    fingerprint: str  # of all that the results depend on, besides the parameters
    takes_output_dir: bool
    threads: int | None
    cwd: Path = field(default_factory=Path.cwd)
    # Dask answers a call that it has seen before from memory, even a failed one.
    attempt: str = field(default_factory=lambda: uuid.uuid4().hex)

    def finished(self) -> bool:
        try:
            record = json.loads((self.folder / "run.json").read_bytes())
        except (FileNotFoundError, json.JSONDecodeError):
            return False
        if record["format"] > FORMAT:
            raise ValueError(f"{self.folder} was written by a newer numlib. Upgrade numlib.")
        whole = all((self.folder / name).exists() for name in record["files"])
        return whole and record["error"] is None and record["fingerprint"] == self.fingerprint

    def record(self, error: str | None) -> None:
        kept = [name for name in ("notebook.ipynb", "results.csv") if (self.folder / name).exists()]
        record = {"format": FORMAT, "notebook": self.notebook.name, "parameters": self.parameters}
        record |= {"fingerprint": self.fingerprint, "files": kept, "error": error}
        write_atomically(self.folder / "run.json", json.dumps(record, indent=1).encode())


def execute(job: Job) -> str | None:
    """Run the notebook in a kernel of its own. Returns its error, if it had one."""
    import papermill
    from jupyter_client.manager import AsyncKernelManager
    from traitlets.config import Config

    limits = {f"{name}_NUM_THREADS": str(job.threads) for name in THREAD_LIMITS if job.threads}

    class Manager(AsyncKernelManager):
        # papermill has no way to set these for one kernel alone, and jobs may share a process.
        async def start_kernel(self, **options: Any) -> None:  # type: ignore[override]
            await super().start_kernel(**options | {"env": os.environ | limits, "cwd": job.cwd})

    job.folder.mkdir(parents=True, exist_ok=True)
    for name in ("run.json", "results.csv"):  # an earlier attempt's must not pass for this one's
        (job.folder / name).unlink(missing_ok=True)
    extra = {"output_dir": str(job.folder)} if job.takes_output_dir else {}
    paths = (job.notebook, job.folder / "notebook.ipynb")
    error = None
    with tempfile.TemporaryDirectory() as sockets:
        # Parallel kernels can collide on ports, and files cannot.
        ipc = {"KernelManager": {"transport": "ipc", "ip": str(Path(sockets) / "kernel")}}
        try:
            papermill.execute_notebook(
                *(str(path).replace("{", "{{").replace("}", "}}") for path in paths),  # templates
                parameters=job.parameters | extra,
                progress_bar=False,
                start_timeout=300,
                kernel_manager_class=Manager,
                config=Config({} if sys.platform == "win32" else ipc),
            )
        except papermill.PapermillExecutionError as failure:
            error = f"{failure.ename}: {failure.evalue}"
        except Exception as failure:  # such as a kernel that was killed
            error = f"{type(failure).__name__}: {failure}"
    job.record(error)
    return error
