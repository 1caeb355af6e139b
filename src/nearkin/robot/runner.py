"""Running a learner's program against the simulator."""

import ast
import builtins
import io
import linecache
import logging
import random
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from types import ModuleType
from typing import Any, TextIO

from nearkin.robot.commands import Robot
from nearkin.robot.dialect import bugbot_module
from nearkin.robot.failures import describe
from nearkin.robot.limits import CHECKPOINT, Limits, Stopped, Watchdog, add_checkpoints
from nearkin.robot.recording import Recording
from nearkin.robot.scene import SCENES, Scene
from nearkin.robot.simulation import MOTORS_TIMED_OUT, Noise, Simulation
from nearkin.robot.timekeeping import simulated_time


def run(
    source: str,
    name: str = "program.py",
    *,
    scene: Scene = SCENES["standard"],
    noise: Noise = Noise(),  # noqa: B008 (a tuple)
    limits: Limits = Limits(),  # noqa: B008
    echo: TextIO | None = None,
    record_stderr: bool = False,
    afterwards: Callable[[dict[str, Any]], None] = lambda names: None,
) -> Recording:
    """Run the program `source`, which error messages call `name`, and return its recording.

    An error in the program or a limit ends the run and is kept as the recording's `failure`.
    Prints are recorded, and also written to `echo` as they happen; `record_stderr` counts what goes
    to standard error among them. `afterwards` is given the program's global names, so that it can
    try its functions under the same limits.

    The program runs in this process with all of Python's powers, so run one at a time, and only
    programs that you trust.
    """
    watchdog = Watchdog(limits)
    simulation = Simulation(scene, noise, watchdog)
    main = ModuleType("__main__")
    vars(main)["__file__"] = name
    # Tracebacks then quote this text, whether or not a file of that name exists.
    linecache.cache[name] = (len(source), None, io.StringIO(source, None).readlines(), name)
    printer = _Printer(simulation, echo)
    try:
        with (
            _supplied(main, bugbot_module(Robot(simulation))),
            _seeded(noise.seed),
            redirect_stdout(printer),
            redirect_stderr(printer if record_stderr else sys.stderr),
            _logging_restored(),
            simulated_time(simulation, name),
            watchdog.alarm(),
        ):
            ours = {"input": watchdog.patient_input, CHECKPOINT: watchdog.check}
            vars(main)["__builtins__"] = vars(builtins) | ours
            tree = add_checkpoints(ast.parse(source, name))
            exec(compile(tree, name, "exec", dont_inherit=True), vars(main))
            afterwards(vars(main))
            if watchdog.reason:  # the program caught the stop, and then ended
                watchdog.check()
    except BrokenPipeError:
        raise  # from `echo`, and so not the program's fault
    except BaseException as error:
        if isinstance(error, Stopped) and simulation.motors_timed_out:
            error.args = (f"{error} {MOTORS_TIMED_OUT}",)
        if not (isinstance(error, SystemExit) and not error.code):
            simulation.recording.failure = describe(error, name)
    simulation.record_frame()
    return simulation.recording


class _Printer(io.TextIOBase):
    encoding = "utf-8"

    def __init__(self, simulation: Simulation, echo: TextIO | None) -> None:
        self._simulation = simulation
        self._echo = echo

    def write(self, text: str) -> int:
        if not isinstance(text, str):
            raise TypeError(f"write() takes text, not {type(text).__name__}")
        if text:
            self._simulation.watchdog.count_characters(len(text))
            self._simulation.recording.prints.append((self._simulation.time, text))
            if self._echo:
                self._echo.write(text)
        return len(text)

    def reconfigure(self, **settings: object) -> None:
        """Programs written on Windows often ask for UTF-8, which this already is."""

    def flush(self) -> None:
        if self._echo and not self._echo.closed:
            self._echo.flush()


@contextmanager
def _supplied(*modules: ModuleType) -> Iterator[None]:
    """Put modules in `sys.modules` for a while."""
    names = [module.__name__ for module in modules]
    hidden = {name: sys.modules[name] for name in names if name in sys.modules}
    sys.modules.update(zip(names, modules, strict=True))
    try:
        yield
    finally:
        for name in names:
            sys.modules.pop(name, None)
        sys.modules.update(hidden)


@contextmanager
def _seeded(seed: int) -> Iterator[None]:
    """Make a program that uses `random` repeatable too."""
    state = random.getstate()
    random.seed(seed)
    try:
        yield
    finally:
        random.setstate(state)


@contextmanager
def _logging_restored() -> Iterator[None]:
    """A handler that outlived its run would write the next program's lines to this recording."""
    handlers, level = logging.root.handlers.copy(), logging.root.level
    try:
        yield
    finally:
        logging.root.handlers[:] = handlers
        logging.root.setLevel(level)
