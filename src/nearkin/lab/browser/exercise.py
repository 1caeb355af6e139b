"""Checking "Write it yourself", and trying the learner's finished functions on the sweets."""

import ast
import copy
import math
import random
from collections.abc import Mapping
from numbers import Real
from pathlib import Path
from typing import Any

from nearkin import lessons, robot
from nearkin.lab.browser.exercise_steps import STEPS, TABLE, TINY_TABLE, TINY_TEXT, Step
from nearkin.lab.browser.workspace import workspace
from nearkin.robot.failures import describe

PROGRAM = "my_knn.py"
KS = (1, 2, 5, 10, 20)
# Made-up typical length, width and height, in mm.
_SIZES = {"jelly bean": (20, 11, 10), "grape drop": (16, 14, 8), "mint": (19, 17, 7)}


def table() -> str:
    """Ninety made-up sweets, as CSV."""
    rng = random.Random(14)  # a seed at which the first held-back sweet has a close vote
    kinds = rng.sample([*_SIZES] * 30, 90)
    rows = [[f"{rng.gauss(size, 1.7):.1f}" for size in _SIZES[kind]] + [kind] for kind in kinds]
    return "".join(f"{','.join(row)}\n" for row in [["length", "width", "height", "kind"], *rows])


def starter() -> str:
    stubs = [
        f"def {step.function}({step.parameters}):\n"
        f"    # {number}. Return {step.returns}.\n"
        "    ...\n"
        for number, step in enumerate(STEPS, 1)
    ]
    return "\n\n".join(["import csv\n", *stubs])


def solution() -> dict[str, str]:
    """The worked solution: each function by its name, and the "whole" program."""
    source = (Path(lessons.__file__).parent / "programs" / "write_it_yourself.py").read_text(
        "utf-8"
    )
    functions = [node for node in ast.parse(source).body if isinstance(node, ast.FunctionDef)]
    parts = {node.name: ast.get_source_segment(source, node) or "" for node in functions}
    return {**parts, "whole": source}


def check(source: str) -> dict[str, Any]:
    """Run the program, judge each step and, once all are right, put them to work."""
    report: dict[str, Any] = {"steps": [], "trial": None}

    def judge(names: Mapping[str, Any]) -> None:
        for step in STEPS:
            report["steps"].append(_judge_step(step, names.get(step.function)))
        if all(step["state"] == "done" for step in report["steps"]):
            report["trial"] = _trial(names)

    with workspace({TABLE: table(), TINY_TABLE: TINY_TEXT}):
        recording = robot.run(source, PROGRAM, record_stderr=True, afterwards=judge)
    failure = recording.failure and recording.failure._asdict()
    errors = (step["failure"] for step in report["steps"] if "failure" in step)
    return {**report, "prints": recording.prints, "failure": failure or next(errors, None)}


def _judge_step(step: Step, function: Any) -> dict[str, Any]:
    if not callable(function):
        return {"state": "wrong", "why": f"There is no function called {step.function}."}
    for arguments, right in step.cases:
        call = f"{step.function}({', '.join(map(repr, arguments))})"
        try:
            result = function(*copy.deepcopy(arguments))
        except Exception as error:
            failure = describe(error, PROGRAM)
            why = f"{call}\nfailed with {failure.message}"
            return {"state": "wrong", "why": why, "failure": failure._asdict()}
        if result is None:
            return {"state": "waiting", "why": f"{step.function} does not return anything yet."}
        if not _same(result, right):
            why = f"{call}\nshould give {right!r}\nbut gave {result!r:.200}"
            return {"state": "wrong", "why": why}
    return {"state": "done", "why": ""}


def _same(result: Any, right: Any) -> bool:
    """Equal, give or take rounding, the kind of sequence, and labels listed with no votes."""
    if isinstance(right, dict):
        return isinstance(result, Mapping) and all(
            _same(result.get(key, 0), right.get(key, 0)) for key in {*result, *right}
        )
    if isinstance(right, list | tuple):
        return (
            (isinstance(result, list | tuple) or getattr(result, "ndim", 0) > 0)
            and len(result) == len(right)
            and all(map(_same, result, right))
        )
    if isinstance(right, str):
        return isinstance(result, str) and result == right
    return isinstance(result, Real) and math.isclose(result, right, abs_tol=1e-9)


def _trial(names: Mapping[str, Any]) -> dict[str, Any]:
    """At each k, the first held-back sweet's vote and the score on all of them."""
    load, split, separate, _, nearest_first, count, share = (names[s.function] for s in STEPS)
    (features, labels), (mysteries, truths) = map(separate, split(load(TABLE)))
    queues = [nearest_first(features, labels, mystery) for mystery in mysteries]
    rows = []
    for k in KS:
        counts = [count(queue, k) for queue in queues]
        winners = [max(votes, key=votes.get) for votes in counts]
        shares = share(counts[0])
        rows.append(
            {
                "k": k,
                "votes": [int(counts[0].get(kind, 0)) for kind in _SIZES],
                "shares": [float(shares.get(kind, 0)) for kind in _SIZES],
                "right": sum(bool(a == b) for a, b in zip(winners, truths, strict=True)),
            }
        )
    return {"kinds": list(_SIZES), "truth": str(truths[0]), "tested": len(truths), "rows": rows}
