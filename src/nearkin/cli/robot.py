"""`nearkin robot`: run a program or a lesson in the simulator."""

import argparse
import dataclasses
import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import decode_source
from pathlib import Path

from nearkin import robot
from nearkin.cli import MISTAKE, robot_lessons
from nearkin.cli.output import note
from nearkin.cli.values import amount
from nearkin.errors import InputError

PICTURE_KINDS = ("png", "svg", "pdf")


def configure(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(title="actions", metavar="ACTION", required=True)
    limits = robot.Limits()

    runner = actions.add_parser("run", help="run a program, or a lesson by its name")
    runner.set_defaults(action=_run_program)
    add = runner.add_argument
    add("program", metavar="PROGRAM", help="a Python file, or the name of a lesson")
    add("--picture", type=Path, metavar="RUN.png", help="draw the mat, the trail and the chart")
    add("--recording", type=Path, metavar="RUN.json", help="save all that happened")
    add("--scene", help=f"a JSON file, or one of: {', '.join(robot.SCENES)}")
    add("--start", type=_pose, metavar="X,Y[,HEADING]", help="the starting place on the mat")
    add("--noise", type=amount, default=0, metavar="CM", help="spread of each depth reading")
    add("--drift", type=amount, default=0, metavar="DEGREES", help="typical veer in a metre")
    add("--seed", type=int, default=0, help="chooses the noise and the drift (default: 0)")
    for flag, seconds, kind in [
        ("--time-limit", limits.simulated_seconds, "simulated"),
        ("--real-time-limit", limits.real_seconds, "real"),
    ]:
        explanation = f"stop after this much {kind} time (default: {seconds:g})"
        add(flag, type=amount, default=seconds, metavar="SECONDS", help=explanation)

    robot_lessons.configure(
        actions.add_parser("lessons", help="list the lessons, or show or copy one")
    )


def run(options: argparse.Namespace) -> int:
    return options.action(options)


def _pose(text: str) -> robot.Pose:
    try:
        return robot.Pose(*map(float, text.split(",")))
    except (TypeError, ValueError):
        raise argparse.ArgumentTypeError(f"give a place such as 50,10, not {text!r}") from None


def _run_program(options: argparse.Namespace) -> int:
    path = Path(options.program)
    if path.exists() and not path.is_dir():
        source, name, scene = _read_program(path), str(path), robot.SCENES["standard"]
    else:
        lesson = robot_lessons.lesson_named(options.program, "there is no file or lesson")
        source, name, scene = lesson.source, lesson.file_name, lesson.scene
    if options.picture and options.picture.suffix[1:].lower() not in PICTURE_KINDS:
        raise InputError(f"--picture needs a name ending in .png, .svg or .pdf: {options.picture}")
    outputs = [_checked_output(name, options) for name in (options.recording, options.picture)]
    with _as_script(name):
        recording = robot.run(
            source,
            name,
            scene=_scene(options, scene),
            noise=robot.Noise(options.noise, options.drift, options.seed),
            limits=robot.Limits(options.time_limit, options.real_time_limit),
            echo=sys.stdout,
        )
    if recording.bumps:
        when, count = recording.bumps[0][0], len(recording.bumps)
        note(f"Bumps: {count}, the first after {when:.1f} s.")
    if recording.failure:
        note(recording.failure.report)
    if any(outputs):
        _save(recording, *outputs)
    if recording.failure and recording.failure.interrupted:
        raise KeyboardInterrupt
    return MISTAKE if recording.failure else 0


@contextmanager
def _as_script(name: str) -> Iterator[None]:
    """As under `python PROGRAM.py`, let the program import the files beside it."""
    before = sys.argv, sys.path
    sys.argv, sys.path = [name], [str(Path(name).resolve().parent), *sys.path]
    try:
        yield
    finally:
        sys.argv, sys.path = before


def _read_program(path: Path) -> str:
    try:
        return decode_source(path.read_bytes())
    except (SyntaxError, UnicodeError):
        raise InputError(f"{path} is not UTF-8 text; save it again as UTF-8") from None


def _scene(options: argparse.Namespace, scene: robot.Scene) -> robot.Scene:
    named = options.scene
    if named and named not in robot.SCENES and not Path(named).is_file():
        raise InputError(f"--scene takes a JSON file or {', '.join(robot.SCENES)}, not {named!r}")
    try:
        if named in robot.SCENES:
            scene = robot.SCENES[named]
        elif named:
            scene = robot.Scene.from_data(json.loads(Path(named).read_bytes()))
    except ValueError as error:
        raise InputError(f"cannot use the scene in {named}: {error}") from None
    try:
        return dataclasses.replace(scene, start=options.start or scene.start)
    except ValueError as error:
        raise InputError(f"--start: {error}") from None


def _checked_output(output: Path | None, options: argparse.Namespace) -> Path | None:
    """Refuse before the run what could not be saved after it, when the folder may be another."""
    if output is None:
        return None
    from nearkin.files.safety import check_writable, refuse_overwrite

    check_writable(output)
    refuse_overwrite(output, options.program, options.scene)
    return output.expanduser().absolute()


def _save(recording: robot.Recording, as_json: Path | None, picture: Path | None) -> None:
    from nearkin.files import atomic

    if as_json:
        with atomic(as_json) as file:
            file.write(json.dumps(recording.to_dict()).encode())
    if picture:
        from nearkin.lessons.picture import save_picture

        with atomic(picture) as file:
            save_picture(recording, file, picture.suffix[1:].lower())
