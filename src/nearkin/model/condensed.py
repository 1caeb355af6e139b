"""From a fresh fit to one of fewer examples, scored and calibrated anew."""

from collections.abc import Iterator
from dataclasses import replace
from numbers import Integral
from typing import Any

import numpy as np

from nearkin import progress
from nearkin.errors import InputError
from nearkin.features.scales import coarse
from nearkin.features.transform import Transform
from nearkin.model.examples import Examples
from nearkin.model.fitted import Condensed, Fitted
from nearkin.model.fitting import fit_prepared
from nearkin.model.preparing import Prepared
from nearkin.model.scoring import Scored, Scorer, mark, reach_of
from nearkin.model.wording import counted
from nearkin.table.words import quoted
from nearkin.validation.condensing import Condenser
from nearkin.validation.crossing import Crossing
from nearkin.validation.problem import Choice
from nearkin.validation.settings import Settings
from nearkin.validation.unsure import distance_limit


def fit_condensed(prepared: Prepared, keep: Any) -> Fitted:
    """The model for a prepared table, with at most `keep` of its examples."""
    problem, examples = prepared.problem, prepared.examples
    _check_budget(keep, problem.classes, prepared.options.k)
    scorer = Scorer(problem)
    whole = fit_prepared(prepared, scorer)
    if keep >= len(examples):
        note = f"All {counted(len(examples), 'example')} are kept: the budget is {keep:,}."
        return replace(whole, account=replace(whole.account, notes=(*whole.account.notes, note)))

    transform = _coarsened(whole.transform)
    features = transform.apply(problem.cells) if transform.curves else whole.features
    final = Condenser(problem, whole.settings, features, int(keep))
    with progress.task("Condensing", len(scorer.crossing.folds) + 2) as advance:
        settings = _final_vote(scorer.crossing, final, problem.rows)
        rehearsals = _rehearsals(scorer, final, settings, int(keep), advance)
        scored, guesses, calibration = mark(problem, rehearsals, settings)
        limit, rate = whole.limit, whole.account.unsure_rate
        if rate:
            limit = distance_limit(problem, Choice(settings, transform), final, rate)
        advance(1)
        kept = final.kept(problem.rows)
        advance(1)
    before, notes = whole.account.tally, whole.account.notes
    if prepared.options.max_distance is not None:
        notes += (
            "Fewer examples lie farther apart, so more rows will exceed the pinned distance.",
        )
    account = replace(
        whole.account,
        tally=scorer.tally(examples.classes, scored, guesses),
        method=f"{scorer.method(len(scored))} The examples to keep were chosen without it too.",
        notes=notes,
        condensed=Condensed(
            len(examples),
            len(kept),
            *((before.accuracy, before.balanced_accuracy) if before.rows else (None, None)),
        ),
    )
    return replace(
        whole,
        examples=_only(examples, kept),
        settings=settings,
        transform=transform,
        limit=limit,
        calibration=calibration,
        account=account,
        problem=None,
        crossing=None,
    )


def _check_budget(keep: Any, labels: int, k: int | None) -> None:
    if isinstance(keep, bool) or not isinstance(keep, Integral) or keep < 1:
        raise InputError(f"keep must be a whole number of examples, not {quoted(keep)}.")
    if keep < labels:
        raise InputError(
            f"Each of the {labels:,} labels needs an example, so {keep:,} cannot do. "
            f"Keep at least {labels:,}."
        )
    if k is not None and k > keep:
        raise InputError(
            f"k is {k:,}, but only {keep:,} would be kept. Keep more, or choose a smaller k."
        )


def _coarsened(transform: Transform) -> Transform:
    """Fine curves of ranks would take more of a device's memory than the kept examples."""
    return replace(transform, curves=tuple(map(coarse, transform.curves)))


def _final_vote(crossing: Crossing, final: Condenser, rows: np.ndarray) -> Settings:
    """Where a fold's distance is the final one, the final vote too is chosen without that fold."""
    spared = [own for choice, own in crossing.folds if choice is crossing.final]
    return final.choose_vote(final.clear_of(spared[0]) if spared else rows)


def _rehearsals(
    scorer: Scorer, final: Condenser, settings: Settings, keep: int, advance: progress.Advance
) -> Iterator[Scored]:
    """Every scored row once, among examples that were kept, and under a vote chosen, without it."""
    problem, crossing = scorer.problem, scorer.crossing
    for choice, rows in crossing.folds:
        condenser, own = final, settings
        if choice is not crossing.final:
            features = _coarsened(problem.finished(choice)).apply(problem.cells)
            condenser = Condenser(problem, choice.settings, features, keep)
            own = condenser.choose_vote(condenser.clear_of(rows))
        for positions, found, kept in condenser.rehearse(rows, max(reach_of(settings), own.k)):
            yield Scored(rows[positions], found, own, kept)
        advance(1)


def _only(examples: Examples, kept: np.ndarray) -> Examples:
    (source,) = examples.sources
    return replace(
        examples,
        cells=examples.cells[kept],
        labels=examples.labels[kept],
        row_numbers=examples.row_numbers[kept],
        sources=(source._replace(rows=len(kept)),),
        table=None if examples.table is None else examples.table.take(kept),
    )
