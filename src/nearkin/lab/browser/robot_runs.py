"""Running a lesson for the page, and putting its recording into the shape that the page draws."""

import importlib
import math
from itertools import islice
from typing import Any

from nearkin import robot
from nearkin.lab.browser.workspace import workspace
from nearkin.lessons import LESSONS, kit
from nearkin.lessons.palette import LABEL_STYLES, MOST_LINES, line_styles
from nearkin.lessons.tasks import TASKS
from nearkin.robot import SCENES, Pose, Recording, Scene, sensor
from nearkin.robot.colours import OFF

MOST_POINTS = 2000  # of one line or one layer of dots; a screen shows no more


def look(scene: str, x: float, y: float, heading: float) -> dict[str, Any] | None:
    """A frame for a robot put down by hand, or None where it does not fit."""
    if not SCENES[scene].has_room(x, y):
        return None
    return {"time": 0, "light": OFF, **_sight(SCENES[scene], Pose(x, y, heading))}


def run(
    lesson: str, source: str, scene: str, noise: float, files: dict[str, str]
) -> dict[str, Any]:
    importlib.reload(kit)  # an earlier program may have changed its settings
    with workspace(files) as written:
        recording = robot.run(
            source,
            LESSONS[lesson].file_name,
            scene=SCENES[scene],
            noise=robot.Noise(noise),
            record_stderr=True,
        )
    output = recording.output
    return {
        "frames": _frames(recording),
        "lines": _lines(recording),
        "dots": [{**dots._asdict(), "points": _thinned(dots.points)} for dots in recording.dots],
        "bumps": recording.bumps,
        "prints": recording.prints,
        # A red light means wall-ahead only in a program that speaks of wall-ahead.
        "labels": [name for name in LABEL_STYLES if name in recording.lines or name in output],
        "failure": recording.failure and recording.failure._asdict(),
        "verdict": _verdict(lesson, recording),
        "files": written,
    }


def _sight(scene: Scene, pose: Pose) -> dict[str, Any]:
    """A pose with its depth grid and the ends of its rays, as seen from the robot."""
    ranges = sensor.ground_ranges(pose, scene.boxes)
    angles = map(math.radians, sensor.BEARINGS)
    return {
        **pose._asdict(),
        "rays": [
            (round(length * math.sin(angle), 1), round(length * math.cos(angle), 1))
            for angle, length in zip(angles, ranges, strict=True)
        ],
        "grid": sensor.readings(sensor.ray_lengths(ranges)),
    }


def _frames(recording: Recording) -> list[dict[str, Any]]:
    """Each pose with what the sensor sees there, or the noisy grid if the program read one."""
    frames = [
        {"time": time, "light": light, **_sight(recording.scene, Pose(x, y, heading))}
        for time, x, y, heading, light in recording.poses
    ]
    unplaced = recording.grids.copy()
    for frame in reversed(frames):
        while unplaced and unplaced[-1][0] >= frame["time"]:
            frame["grid"] = unplaced.pop()[1]
    return frames


def _lines(recording: Recording) -> list[dict[str, Any]]:
    return [
        {"name": name, **style._asdict(), "points": _thinned(recording.lines[name])}
        for name, style in line_styles(islice(recording.lines, MOST_LINES)).items()
    ]


def _thinned(points: list[tuple[float, float]]) -> list[tuple[float, float]]:
    return points[: -1 : len(points) // MOST_POINTS + 1] + points[-1:]


def _verdict(lesson: str, recording: Recording) -> dict[str, Any] | None:
    if lesson not in TASKS or recording.failure:
        return None
    if recording.scene != LESSONS[lesson].scene:
        return {"done": False, "why": f"The task is set on the {LESSONS[lesson].scene_name} mat."}
    shortfall = TASKS[lesson].shortfall(recording)
    return {"done": shortfall is None, "why": shortfall}
