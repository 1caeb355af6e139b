"""From a fresh fit to one of fewer examples, scored and calibrated anew."""

from dataclasses import replace
from numbers import Integral
from typing import Any

import numpy as np

from nearkin import progress
from nearkin.errors import InputError
from nearkin.model.examples import Examples
from nearkin.model.fitted import Condensed, Fitted
from nearkin.model.fitting import Scorer, fit_prepared
from nearkin.model.preparing import Prepared
from nearkin.model.wording import counted
from nearkin.table.words import quoted
from nearkin.validation.condensing import Condenser, with_fewer_knots
from nearkin.validation.conformal import FEWEST_NEIGHBOURS, Calibration, strangeness
from nearkin.validation.problem import Choice
from nearkin.validation.settings import Settings
from nearkin.validation.unsure import distance_limit
from nearkin.vote import vote


def fit_condensed(prepared: Prepared, keep: Any) -> Fitted:
    """The model for a prepared table, with at most `keep` of its examples."""
    problem, examples = prepared.problem, prepared.examples
    _check_budget(keep, problem.classes, prepared.options.k)
    scorer = Scorer(problem)
    whole = fit_prepared(prepared, scorer)
    if keep >= len(examples):
        note = f"All {counted(len(examples), 'example')} are kept: the budget is {keep:,}."
        return replace(whole, account=replace(whole.account, notes=(*whole.account.notes, note)))

    transform = with_fewer_knots(whole.transform)
    features = transform.apply(problem.cells) if transform.curves else whole.features
    final = Condenser(problem, whole.settings, features, int(keep))
    with progress.task("Condensing", len(scorer.crossing.folds) + 2) as advance:
        settings, scored, guesses, calibration = _rehearse(scorer, final, int(keep), advance)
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


def _rehearse(
    scorer: Scorer, final: Condenser, keep: int, advance: progress.Advance
) -> tuple[Settings, np.ndarray, np.ndarray, Calibration]:
    """The final settings; the scored rows, and their guesses; and the calibration of sets.

    As for a whole model, each fold's own vote gives the score, and the final vote the sets.
    """
    problem, crossing = scorer.problem, scorer.crossing
    # Where a fold's distance is the final one, the vote that was chosen without it is final too.
    spared = [rows for choice, rows in crossing.folds if choice is crossing.final]
    settings = final.choose_vote(final.clear_of(spared[0]) if spared else problem.rows)
    reach = max(settings.k, FEWEST_NEIGHBOURS)
    nothing = np.zeros(0, np.intp)
    scored, guesses, strange = [nothing], [nothing], [np.zeros(0)]
    for choice, rows in crossing.folds:
        condenser, own = final, settings
        if choice is not crossing.final:
            theirs = choice.settings
            transform = problem.plan.finished(choice.transform, theirs.scale, theirs.power)
            features = with_fewer_knots(transform).apply(problem.cells)
            condenser = Condenser(problem, theirs, features, keep)
            own = condenser.choose_vote(condenser.clear_of(rows))
        for positions, found, kept in condenser.rehearse(rows, max(reach, own.k)):
            voters, batch = condenser.voters(kept), rows[positions]
            outcome = vote(found.cut(settings.k), voters, settings.ties, settings.weights)
            table = strangeness(found.cut(reach), outcome, voters)
            scored.append(batch)
            guesses.append(vote(found.cut(own.k), voters, own.ties, own.weights).winners)
            strange.append(table[np.arange(len(batch)), problem.labels[batch]])
        advance(1)
    rows = np.concatenate(scored)
    calibration = Calibration(problem.labels[rows], np.concatenate(strange))
    return settings, rows, np.concatenate(guesses), calibration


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
