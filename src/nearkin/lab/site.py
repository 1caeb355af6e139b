"""Every file of the lab, by its address. The server and the export hand out the same ones."""

import base64
import hashlib
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import charset_normalizer
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from nearkin import __version__
from nearkin.lab.browser import exercise, robot_runs
from nearkin.lab.presets import presets
from nearkin.lab.vendor import editor_modules, vendor_files, zipped
from nearkin.lessons import LESSONS
from nearkin.lessons.kit import HEADER
from nearkin.lessons.palette import LABEL_STYLES
from nearkin.lessons.tasks import TASKS
from nearkin.robot import SCENES

HERE = Path(__file__).parent


def site_files(downloads: Path) -> dict[str, bytes]:
    static = HERE / "static"
    own = {
        path.relative_to(static).as_posix(): path.read_bytes()
        for path in sorted(static.rglob("*.*"))
    }
    return {
        "index.html": _page(downloads).encode(),
        "nearkin.zip": zipped(_python_sources()),
        **own,
        **vendor_files(downloads),
    }


def _python_sources() -> Iterator[tuple[str, bytes]]:
    """nearkin, and the library with which it reads the text of a learner's own table."""
    for package in (HERE.parent, Path(charset_normalizer.__file__).parent):
        for path in sorted(package.rglob("*")):
            if path.suffix in (".py", ".csv"):
                yield path.relative_to(package.parent).as_posix(), path.read_bytes()


def _page_data() -> dict[str, Any]:
    """What the page can show before Python has started."""
    return {
        "lessons": {
            name: {"source": lesson.source, "scene": lesson.scene_name, "file": lesson.file_name}
            for name, lesson in LESSONS.items()
        },
        "scenes": {
            name: {"boxes": scene.boxes, "start": robot_runs.look(name, *scene.start)}
            for name, scene in SCENES.items()
        },
        "labels": {label: style._asdict() for label, style in LABEL_STYLES.items()},
        "viewHeader": HEADER,
        "presets": presets(),
        "exercise": {"starter": exercise.starter(), "table": exercise.table()},
    }


def _page(downloads: Path) -> str:
    imports = {name: f"./{address}" for name, address in editor_modules(downloads).items()}
    import_map = json.dumps({"imports": imports})
    environment = Environment(
        loader=FileSystemLoader(HERE / "pages"), autoescape=True, undefined=StrictUndefined
    )
    environment.policies["json.dumps_kwargs"] = {"sort_keys": False}
    environment.globals["label_styles"] = LABEL_STYLES
    return environment.get_template("index.html").render(
        version=__version__,
        import_map=import_map,
        import_map_hash=base64.b64encode(hashlib.sha256(import_map.encode()).digest()).decode(),
        lessons=list(LESSONS.values()),
        tasks=TASKS,
        steps=exercise.STEPS,
        solution=exercise.solution(),
        data=_page_data(),
    )
