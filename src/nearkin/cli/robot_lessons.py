"""`nearkin robot lessons`: list the lessons, or show or copy one."""

import argparse
import sys
from pathlib import Path

from nearkin.cli.output import note
from nearkin.errors import InputError
from nearkin.lessons import LESSONS, Lesson


def configure(lessons: argparse.ArgumentParser) -> None:
    lessons.set_defaults(action=_run)
    lessons.add_argument("name", nargs="?", metavar="LESSON", help="print this lesson's program")
    lessons.add_argument(
        "--copy",
        "-o",
        nargs="?",
        const=Path(),
        type=Path,
        metavar="PATH",
        help="write the program to a new file to edit (by default, in this folder)",
    )


def lesson_named(name: str, problem: str) -> Lesson:
    if lesson := LESSONS.get(name.lower().replace("_", "-")):
        return lesson
    raise InputError(f"{problem} {name!r}. The lessons are: {', '.join(LESSONS)}")


def _run(options: argparse.Namespace) -> int:
    if options.name is None and options.copy is None:
        for name, lesson in LESSONS.items():
            print(f"{name:<12} {lesson.title:<26} {lesson.summary}")
        note("\nRun one:  nearkin robot run nearest --picture run.png")
        note("Edit one: nearkin robot lessons nearest --copy")
        return 0
    if options.name is None:
        raise InputError("name the lesson first, as in: nearkin robot lessons nearest --copy")
    lesson = lesson_named(options.name, "there is no lesson")
    if options.copy is None:
        sys.stdout.write(lesson.source)
        return 0
    path = options.copy / lesson.file_name if options.copy.is_dir() else options.copy
    if path.exists():
        raise InputError(f"{path} is already there; give --copy a new name")
    path.write_text(lesson.source, encoding="utf-8")
    scene = "" if lesson.scene_name == "standard" else f" --scene {lesson.scene_name}"
    note(f"Edit {path}, then: nearkin robot run {path}{scene}")
    return 0
