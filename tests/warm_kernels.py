"""Kernels and scripts, forked from a process that has done the slow imports of big libraries.

numlib and numbook are not among them, so each notebook still starts from nothing of ours.
"""

import gc
import multiprocessing
import os
import sys
import time

LIBRARIES = [
    *("ipykernel.kernelapp", "ipykernel.debugger", "ipywidgets"),
    *("matplotlib.backends.backend_agg", "seaborn", "scipy.stats", "sklearn.decomposition"),
    *("numba.np.arraymath", "numba.np.linalg", "numba.typed.typeddict"),  # for any first call
    *("torch", "torch._dynamo"),  # an optimiser imports the second
]


def _start(target, *arguments):
    context = multiprocessing.get_context("forkserver" if sys.platform == "linux" else "spawn")
    context.set_forkserver_preload(LIBRARIES)
    process = context.Process(target=target, args=arguments, daemon=True)
    process.start()
    return process


def _run(script, folder):
    os.chdir(folder)
    sys.path.insert(0, str(folder))
    gc.freeze()
    exec(script, {})


def start_script(script, folder):
    """As `python -c script` in that folder. Returns the process."""
    return _start(_run, script, folder)


def _serve(arguments, folder, environment):
    import matplotlib
    from ipykernel.kernelapp import launch_new_instance

    os.setsid()
    os.chdir(folder)
    os.environ.update(environment)
    gc.freeze()  # a collection would copy every page that is shared with the parent
    matplotlib.rcParams["backend"] = "module://matplotlib_inline.backend_inline"
    # Cropping a figure would draw it once more.
    launch_new_instance([*arguments, "--InlineBackend.print_figure_kwargs={'bbox_inches': None}"])


class Kernel:
    """Stands in for jupyter_client's `launch_kernel`, and for the `Popen` that it returns."""

    stdin = stdout = stderr = None

    def __init__(self, command, cwd=None, env=(), **_):
        process = _start(_serve, command[command.index("-f") :], cwd or os.curdir, dict(env))
        self.pid, self.wait, self.poll = process.pid, process.join, lambda: process.exitcode
        self.kill, self.terminate = process.kill, process.terminate
        self.send_signal = lambda number: process.is_alive() and os.kill(self.pid, number)
        # Jupyter signals a kernel's whole process group, which must by then be its own.
        while os.getpgid(self.pid) != self.pid:
            time.sleep(0.01)
