"""Removing rows and changing cells in an xlsx file's own XML.

Libraries that open and save a workbook drop what they do not model, and the values of formulas,
which are all that a table reader sees. Here all else stays as it was.
"""

import io
import posixpath
import re
import zipfile
from bisect import bisect
from collections.abc import Collection, Mapping
from html import escape, unescape
from string import ascii_uppercase
from xml.etree import ElementTree

from openpyxl.formula.tokenizer import TokenizerError
from openpyxl.formula.translate import Translator

_ROW = re.compile(r'<row\b[^>]*?\br="(\d+)"[^>]*?(?:/>|>.*?</row>)', re.DOTALL)
_CELL = r'<c\b[^>]*?\br="{}"[^>]*?(?:/>|>.*?</c>)'
_FORMULA = re.compile(r"<f\b[^>]*?(?:/>|>[^<]*</f>)")
_SHARING = re.compile(
    r'<c\b[^>]*?\br="(\w+)"[^>/]*>\s*<f\b[^>]*\bsi="(\d+)"[^>]*?(?:/>|>([^<]*)</f>)'
)
_NUMBERED = re.compile(r'(<(?:row|c)\b[^>]*?\br="[A-Z]*)\d+')
_STYLE = re.compile(r' s="\d+"(?=[^<>]*>)')
# Formulas (a chart's too), links, comments, merged cells, the user's named ranges and a table's row
# of totals all name the rows that they mean.
_NAMES_ROWS = re.compile(
    rb'<(?:c:)?f[ >]|<(?:hyperlink|legacyDrawing|mergeCell) |<definedName name="(?!_xlnm)'
    rb'|totalsRowCount="1"'
)
# Excel calls a file damaged if its list of formulas has one that is gone, and can rebuild the list.
_FORMULA_LIST = re.compile(rb"<(?:Override|Relationship)\b[^>]*calcChain[^>]*>")

_EMPTIED = (
    "The removed rows are left empty and hidden, so that formulas, charts and the like still point "
    "to the right cells."
)


def edited_book(
    data: bytes, sheet: str, removed: Collection[int], borrowed: Mapping[str, str]
) -> tuple[bytes, list[str]] | None:
    """The workbook and notes on it, or None if it is not laid out as spreadsheet programs do.

    Rows of `sheet` go by their numbers. In `borrowed`, {"B3": "B9"} gives B3 the value of B9.
    """
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            parts = {name: archive.read(name) for name in archive.namelist()}
        part = _part_of(sheet, parts)
        in_place = any(_NAMES_ROWS.search(parts[name]) for name in parts if name.endswith(".xml"))
        parts[part] = _edited_sheet(parts[part].decode(), removed, borrowed, in_place).encode()
    except (zipfile.BadZipFile, ElementTree.ParseError, LookupError, UnicodeError, TokenizerError):
        return None
    parts.pop("xl/calcChain.xml", None)
    for name in ("[Content_Types].xml", "xl/_rels/workbook.xml.rels"):
        parts[name] = _FORMULA_LIST.sub(b"", parts[name])
    if b"fullCalcOnLoad" not in (book := parts["xl/workbook.xml"]):
        parts["xl/workbook.xml"] = book.replace(b"<calcPr", b'<calcPr fullCalcOnLoad="1"')
    copy = io.BytesIO()
    with zipfile.ZipFile(copy, "w", zipfile.ZIP_DEFLATED, compresslevel=3) as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return copy.getvalue(), [_EMPTIED] if in_place and removed else []


def _part_of(sheet: str, parts: Mapping[str, bytes]) -> str:
    sheets = ElementTree.fromstring(parts["xl/workbook.xml"]).iterfind(".//{*}sheet")
    attributes = {each.get("name"): each.attrib for each in sheets}[sheet]
    link = {name.rpartition("}")[2]: value for name, value in attributes.items()}["id"]
    links = ElementTree.fromstring(parts["xl/_rels/workbook.xml.rels"])
    target = {each.get("Id"): each.attrib["Target"] for each in links}[link]
    return posixpath.join("/xl", target).lstrip("/")


def _edited_sheet(
    xml: str, removed: Collection[int], borrowed: Mapping[str, str], in_place: bool
) -> str:
    xml = _without_sharing(xml)
    old = {int(row[1]): row[0] for row in _ROW.finditer(xml)}
    new = dict(old)
    for place, donor in borrowed.items():
        own, other = _cell(old, place), _cell(old, donor)
        value = _FORMULA.sub("", _STYLE.sub("", other)).replace(f'r="{donor}"', f'r="{place}"', 1)
        style = "".join(_STYLE.findall(own)[:1])
        new[_row_of(place)] = new[_row_of(place)].replace(own, f"<c{style}{value[2:]}")
    for number in removed:
        del new[number]
    gone = sorted(removed)

    def written(row: re.Match[str]) -> str:
        number = int(row[1])
        if in_place:
            return new.get(number, f'<row r="{number}" hidden="1"/>')
        moved = number - bisect(gone, number)
        return _NUMBERED.sub(lambda tag: f"{tag[1]}{moved}", new.get(number, ""))

    return _ROW.sub(written, xml)


def _row_of(place: str) -> int:
    return int(place.lstrip(ascii_uppercase))


def _cell(rows: Mapping[int, str], place: str) -> str:
    return re.findall(_CELL.format(place), rows[_row_of(place)], re.DOTALL)[0]


def _without_sharing(xml: str) -> str:
    """Excel writes a run of like formulas only in its first cell, which may be about to go."""
    firsts: dict[str, Translator] = {}

    def spelt_out(cell: re.Match[str]) -> str:
        place, run, formula = cell.groups()
        if formula:
            firsts[run] = Translator(f"={unescape(formula)}", place)
        own = escape(firsts[run].translate_formula(place)[1:], quote=False)
        return f"{cell[0].partition('<f')[0]}<f>{own}</f>"

    return _SHARING.sub(spelt_out, xml) if ' si="' in xml else xml
