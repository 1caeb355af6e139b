"""`nearkin.audit`, and the results that users hold."""

import os
from dataclasses import dataclass
from typing import Any

import numpy as np

from nearkin.api.inputs import label_of, options_of, table_of
from nearkin.api.text import Readable, bullets, grid, one_line, paragraph, sections
from nearkin.auditing import Finding, Subject, all_findings
from nearkin.auditing.findings import Details, verdict
from nearkin.auditing.mending import Edit, mend
from nearkin.model import fit_prepared, prepare
from nearkin.model.wording import counted
from nearkin.table import Column, Table
from nearkin.table.names import distinct_names
from nearkin.table.words import quoted

LISTED_LINES = 10


def audit(
    data: Any,
    y: Any = None,
    *,
    label: Any = None,
    test: Any = None,
    new: Any = None,
    **options: Any,
) -> "Audit":
    """Find what is wrong with a table of labelled examples.

    Parameters
    ----------
    data, y, label, options : as for `fit`. The findings hold for the model that it would make.
    test : rows meant for testing, to be checked for rows that the examples also have
    new : unlabelled rows, to be checked for groups that are unlike every example
    """
    pinned, hints = options_of(options)
    table = table_of(data, hints)
    labels = label_of(table, y, label)
    prepared = prepare(table, labels, pinned)
    schema = prepared.examples.schema
    others = [None if rows is None else table_of(rows, hints, schema) for rows in (test, new)]
    subject = Subject(fit_prepared(prepared, scored=False), table)
    findings = all_findings(subject, *others)
    return Audit(subject, findings, labels if isinstance(labels, Column) else None, *others)


@dataclass(frozen=True, repr=False)
class Fixes(Readable):
    """What `Audit.fix` changed, in order of row, and how many changes of label it held back."""

    edits: list[Edit]
    rows: int
    labels_left: int
    notes: list[str]  # how else the copy differs from the original

    def __str__(self) -> str:
        lines = [
            f"  row {edit.row}: removed, as {edit.reason}"
            if edit.column is None
            else f"  row {edit.row}: {one_line(edit.column)} {one_line(quoted(edit.old), 60)} is "
            f"now {one_line(quoted(edit.new), 60)} ({edit.reason})"
            for edit in self.edits
        ]
        head = f"The copy has {counted(self.rows, 'row')}, " + (
            f"with {counted(len(lines), 'change')}:" if lines else "and needed no change."
        )
        left = f"Left {counted(self.labels_left, 'doubtful label')} alone; --relabel changes them."
        notes = [*[left] * bool(self.labels_left), *self.notes]
        return "\n".join([head, *lines, *map(paragraph, notes)])

    def to_dict(self) -> dict[str, Any]:
        changes = [edit._asdict() for edit in self.edits]
        return {"changes": changes, **{k: v for k, v in vars(self).items() if k != "edits"}}


class Audit(Readable):
    """What is wrong with some examples. Print it to read the findings.

    Attributes
    ----------
    findings : worst first, each with `kind`, `severity`, `title`, `effect`, `advice`, `rows`
        (positions, from 0) and `figures`
    suspect_rows : positions, from 0, of the rows whose label is probably wrong, most suspect first
    suggested_labels, suspect_chances : for each of those, the likelier label, and the chance that
        its own is wrong
    """

    def __init__(
        self,
        subject: Subject,
        findings: list[Finding],
        labels: Column | None,
        test: Table | None,
        new: Table | None,
    ) -> None:
        self.findings = findings
        self._subject, self._labels, self._test, self._new = subject, labels, test, new
        self._version = _version(subject.table)
        wrong = next((f for f in findings if f.kind == "wrong-labels"), None)
        figures = wrong.figures if wrong else {"suggested": [], "chances": []}
        self.suspect_rows = wrong.rows if wrong else np.zeros(0, np.intp)
        self.suggested_labels = np.array(figures["suggested"], subject.classes.dtype)
        self.suspect_chances = np.array(figures["chances"], np.float64)

    @property
    def summary(self) -> str:
        subject = self._subject
        source = subject.fitted.examples.sources[0].name
        return f"Checked {counted(len(subject), 'example')} in {source}: {verdict(self.findings)}."

    @property
    def notes(self) -> list[str]:
        """How the tables were read, and what they turned out not to have."""
        subject, kinds = self._subject, {finding.kind for finding in self.findings}
        notes = [*subject.table.notes, *subject.fitted.examples.schema.notes]
        if unlabelled := len(subject.table) - len(subject):
            notes.append(f"Set aside {counted(unlabelled, 'row')} without a label.")
        if self._test is not None and "shared-with-test" not in kinds:
            notes.append("No test row is among the examples.")
        if self._new is not None and "unfamiliar-rows" not in kinds:
            notes.append("No new row is far from the examples.")
        return notes

    def fix(self, path: str | os.PathLike[str], *, relabel: bool = False) -> Fixes:
        """Write a copy of the table without copies, test rows or misspelt categories.

        With `relabel`, misspelt and probably wrong labels are changed too. The name's ending
        chooses the format. No table that the audit read is ever overwritten.
        """
        from nearkin.files import refuse_overwrite
        from nearkin.files.editing import Edited, write_edited

        table, name = self._subject.table, self._subject.label_name
        read = [other for other in (table, self._test, self._new) if other is not None]
        refuse_overwrite(path, *(other.path for other in read))
        if self._labels is not None or _version(table) != self._version:
            table = table.but(path=None)  # the file does not hold the table that was audited
        if self._labels is not None:
            names = distinct_names([*table.names, self._labels.name])
            name = names[-1]
            table = table.but(names=names, content=[*table.columns, self._labels.renamed(name)])
        removed, borrowed, edits, left = mend(table, str(name), self.findings, relabel=relabel)
        notes = write_edited(path, Edited(table, removed, borrowed))
        return Fixes(edits, len(table) - len(removed), left, notes)

    def __str__(self) -> str:
        head = "\n".join([paragraph(self.summary), *bullets(self.notes)])
        return sections(head, *(_text(n, finding) for n, finding in enumerate(self.findings, 1)))

    def _repr_html_(self) -> str:
        from nearkin.report.notebook import audit_html

        return audit_html(self)

    def to_dict(self) -> dict[str, Any]:
        """`rows` are numbered as people see them; all else that names a row is a position."""

        def numbers(finding: Finding) -> list[int]:
            table = self._new if finding.kind == "unfamiliar-rows" else self._subject.table
            assert table is not None
            return table.row_numbers[finding.rows].tolist()

        return {
            "examples": len(self._subject),
            "notes": self.notes,
            "findings": [
                {
                    **{name: getattr(f, name) for name in ("kind", "severity", "title")},
                    **{name: getattr(f, name) for name in ("effect", "advice")},
                    "rows": numbers(f),
                    "positions": f.rows.tolist(),
                    "figures": f.figures,
                }
                for f in self.findings
            ],
        }


def _version(table: Table) -> tuple[int, int] | None:
    """What tells whether a table's file has changed."""
    status = table.path.stat() if table.path and table.path.is_file() else None
    return status and (status.st_mtime_ns, status.st_size)


def _text(number: int, finding: Finding) -> str:
    lines = [
        paragraph(finding.title, f"{number}. [{finding.severity}] "),
        paragraph(finding.effect, "   "),
        *_details(finding.details),
        paragraph(finding.advice, "   What to do: "),
    ]
    return "\n".join(lines)


def _details(details: Details) -> list[str]:
    if not details.lines:
        return []
    shown = details.lines[:LISTED_LINES]
    cells = [
        ["  " + one_line(a), *(one_line(c, 60) for c in rest)]
        for a, *rest in (details.headings, *shown)
    ]
    more = details.total - len(shown)
    rest = [f"    … and {more:,} more (--json lists them all)"] * bool(more)
    return [grid(cells, left=range(len(details.headings))), *rest]
