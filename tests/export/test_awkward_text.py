"""Users' words stay text, whatever they would mean as code."""

import ast
import json

import pytest

import nearkin
from nearkin import InputError
from nearkin.export import c_syntax, python_source
from tests.export.running import C99, CPP, assert_agree, expected, imported, in_c, in_python, run
from tests.export.tables import PLAIN

AWKWARD = [
    *('say "hi"', "it's", '"""', "two\nlines", "back\\slash", "ends\\", "\\x41", "cr\rlf"),
    *("*/ int x; /*", "*//*/", "// rest", "what??/", "???!", "nul\0inside", "1\x0177", "%s %n"),
    *("blåbær", "猫", "犬", "🙂", "flip\u202eped", "{{ 7 * 7 }}", "# coding: latin-1"),
    *("a b", "a-b", "a_b 27", "-1", "1", "unsure", "long " * 40),
]


@pytest.fixture(scope="module")
def awkward():
    """Each word is a column's name, a category and a label."""
    rows = [
        {**{name: int(name == word) for name in AWKWARD}, "*/ text\n\\": word, "label": word}
        for word in AWKWARD
    ] * 2
    model = nearkin.fit(rows, label="label", k=1, use=list(rows[0])[:-1], **PLAIN)
    assert len(model.labels) == len(AWKWARD) == len(model.columns) - 1
    rows = [dict(zip(model.columns, list(row.values())[:-1], strict=True)) for row in rows]
    # The model drops invisible characters, which a device is not expected to do.
    return model, [row for row in rows if "\0" not in str(row[model.columns[-1]])]


def test_in_python(awkward):
    model, rows = awkward
    source = model.export("python")
    module = imported(source)
    assert module["LABELS"] == tuple(model.labels)
    assert module["COLUMNS"] == model.columns
    assert source.replace("\n", "").isprintable()
    imports = [n for n in ast.walk(ast.parse(source)) if isinstance(n, ast.Import | ast.ImportFrom)]
    assert [node.module for node in imports] == ["math"]
    assert_agree(in_python(model, rows), expected(model, rows))


@pytest.mark.parametrize("compiler", [C99, CPP], ids=["C99", "C++"])
def test_in_c(awkward, compiler, tmp_path):
    assert_agree(in_c([awkward], tmp_path, compiler)[0], expected(*awkward))
    assert (tmp_path / "case0.h").read_text().replace("\n", "").isprintable()


def test_c_gives_back_each_label_and_any_text(awkward, tmp_path):
    model, _ = awkward
    model.export("c", tmp_path / "odd.h")
    writes = "".join(
        f"{c_syntax.comment(word)} fwrite({literal}, 1, sizeof {literal}, stdout);\n"
        for word, literal in zip(AWKWARD, map(c_syntax.text, AWKWARD), strict=True)
    )
    (tmp_path / "main.c").write_text(
        '#include <stdio.h>\n#include "odd.h"\n#include "odd.h"\nint main(void) {\n'
        f'for (int i = 0; i < ODD_LABELS; i++) printf("%s%c", odd_labels[i], 0);\n{writes}}}\n'
    )
    run([*C99, "main.c", "-o", "main"], tmp_path)
    printed = run([str(tmp_path / "main")], tmp_path).decode()
    assert printed == "".join(f"{word}\0" for word in [*model.labels, *AWKWARD])


def test_micropython_gives_back_each_label_and_any_text(awkward, tmp_path):
    model, _ = awkward
    model.export("python", tmp_path / "odd.py")
    (tmp_path / "main.py").write_text(
        "import json, odd\n"
        f"print(json.dumps([odd.LABELS, odd.COLUMNS, {python_source.literal(AWKWARD)}]))"
    )
    printed = json.loads(run(["micropython", "main.py"], tmp_path))
    assert printed == [model.labels.tolist(), list(model.columns), AWKWARD]


@pytest.mark.parametrize("labels", [[3, -1], [0.5, 2.0], [True, False], ["1", "x"]])
def test_labels_keep_their_type(labels):
    model = nearkin.fit([[0], [1]], labels, k=1, **PLAIN)
    answer, wanted = imported(model.export("python"))["predict"]([0]), model.predict([0])
    assert repr(answer.label) == repr(wanted.label[0].item())
    assert answer.prediction == wanted.prediction[0]


@pytest.mark.parametrize("file", ['2 "odd" ??.h', "ünï.h", "_.h", "class.h"])
def test_any_file_name_gives_sound_code(file, tmp_path):
    model = nearkin.fit([[0], [1]], ["a", "b"], k=1, **PLAIN)
    model.export("c", tmp_path / file)
    run([*C99, "-fsyntax-only", "-x", "c", file], tmp_path)
    source = model.export("python", (tmp_path / file).with_suffix(".py"))
    assert imported(source)["predict"]([1]).label == "b"


def test_a_category_too_long_for_c():
    model = nearkin.fit({"x": ["a" * 5000, "b"]}, [0, 1], use="x", k=1, **PLAIN)
    with pytest.raises(InputError, match="5,000 bytes long"):
        model.export("c")
