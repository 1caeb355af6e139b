import re

import pytest
from playwright.sync_api import expect

from nearkin import robot
from nearkin.cli import main
from nearkin.lessons import LESSONS
from nearkin.lessons.kit import HEADER, load_views
from nearkin.robot.colours import COLOURS
from tests.lessons.editing import edited

MARKUP = "<img src=x onerror=alert(1)><b>bold</b>"


def trail_colours(lab):
    lines = lab[".trail polyline"].evaluate_all("all => all.map(x => x.getAttribute('stroke'))")
    return {name for name, code in COLOURS.items() if code in lines} - {"off"}


@pytest.mark.parametrize("name", LESSONS)
def test_each_lesson_gives_the_command_lines_answers(lab, name, capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert main(["robot", "run", name]) == 0
    lab.go(f"robot/{name}")
    assert lab.run() == capsys.readouterr().out
    expect(lab[".failure"]).to_be_hidden()
    expect(lab["h1:visible"]).to_have_text(LESSONS[name].title)
    assert lab[".plot polyline"].count() > 0
    for path in tmp_path.iterdir():
        assert lab.downloaded(f".files button:has-text('{path.name}')") == path.read_text()


def test_a_learner_can_let_nearkin_choose_explain_and_audit(lab):
    program = (
        "import nearkin\nfrom nearkin.lessons.kit import load_views\n"
        "views, labels = load_views()\nmodel = nearkin.fit(views, labels)\n"
        "assert str(model) and str(model.explain(views[2])) and str(nearkin.audit(views, labels))\n"
        "print(model.settings.k, model.predict(views).label.tolist())"
    )
    lab.go("robot/distance")
    assert lab.run(program) == robot.run(program).output != ""


def test_editing_k_changes_the_trail(lab):
    lab.go("robot/vote")
    lab.run()
    assert trail_colours(lab) == {"blue", "red", "orange"}
    assert lab[".marks [href='#shape-left']"].count() > 0
    lab.run(edited("vote", K=34))
    assert trail_colours(lab) == {"green", "red"}


def test_the_slider_goes_back_in_time(lab):
    lab.go("robot/nearest")
    whole = lab.run()
    expect(lab[".bubble"]).to_have_text("wall-ahead")
    lab["#time"].fill("5.6")
    expect(lab[".bubble"]).to_have_text("gap-left")
    so_far = lab[".output pre"].text_content()
    assert whole.startswith(so_far)
    assert so_far.endswith("gap-left\n")
    expect(lab["#depth span"].nth(27)).to_have_text("33")


def test_stop_ends_an_endless_loop_and_run_works_again(lab):
    lab.go("robot/distance")
    lab.write("while True: pass")
    lab[".run"].click()
    lab[".stop"].click()
    expect(lab[".failure"]).to_have_text("You stopped the program.")
    assert lab.run("print(6 * 7)") == "42\n"


def test_an_error_points_at_its_line_and_keeps_the_run(lab):
    lab.go("robot/distance")
    assert lab.run("from bugbot import *\nforward(50, 9); print('so far')\nforwrad()") == "so far\n"
    expect(lab[".failure"]).to_contain_text("Line 3: NameError")
    expect(lab[".cm-blamed"]).to_have_text("forwrad()")
    lab.run("x = 1\nif x\n")
    expect(lab[".cm-blamed"]).to_have_text("if x")
    lab.run("input()")
    expect(lab[".failure"]).to_contain_text("set a variable")


def test_markup_stays_text(lab):
    lab.go("robot/distance")
    program = f"from bugbot import *\nm = {MARKUP!r}\nprint(m); plot(m, 1); raise ValueError(m)"
    assert lab.run(program) == MARKUP + "\n"
    expect(lab[".legend"]).to_contain_text(MARKUP)
    expect(lab[".failure"]).to_contain_text(MARKUP)
    assert lab["img"].count() == 0


def test_standard_error_is_shown_in_its_place_on_every_run(lab):
    lab.go("robot/distance")
    program = "import logging, sys\nprint(1); print(2, file=sys.stderr); logging.error(3); print(4)"
    assert [lab.run(program), lab.run(program)] == ["1\n2\nERROR:root:3\n4\n"] * 2
    assert "SyntaxWarning" in lab.run("k = 3\nk is 3")


def test_one_program_cannot_spoil_the_next(lab):
    lab.go("robot/distance")
    lab.run("from nearkin.lessons import kit\nkit.TEXTBOOK['scale'] = 'rank'")
    assert lab.run("from nearkin.lessons import kit\nprint(kit.TEXTBOOK['scale'])") == "none\n"


def test_a_task_an_edit_and_a_reset_survive_a_reload(lab):
    lab.go("robot/wrong-label")
    lab.run()
    expect(lab[".verdict:visible"]).to_contain_text("a wall that is not there")
    lab.run(edited("wrong-label", K=3))
    expect(lab[".verdict:visible"]).to_have_text("You did it!")

    lab.page.reload()
    expect(lab[".cm-content"]).to_contain_text("K = 3")
    expect(lab[".steps [data-lesson=wrong-label]"]).to_have_class("done")
    for k in (1, 3, 1):  # reset, undo that, and reset again
        lab[".reset"].click()
        expect(lab[".cm-content"]).to_contain_text(f"K = {k}")
    lab.page.reload()
    expect(lab[".cm-content"]).to_contain_text("K = 1")


def test_the_mission_is_checked_on_its_own_mat(lab):
    lab.go("robot/mission")
    lab.run(edited("mission", SIDE="right"))
    expect(lab[".verdict:visible"]).to_have_text("You did it!")
    lab["#scene"].select_option("empty")
    lab.run("from bugbot import *\nforward(50, 80)")
    expect(lab[".verdict:visible"]).to_contain_text("standard mat")


def test_views_are_recorded_by_keyboard_and_by_dragging(lab):
    lab.go("robot/record")
    for _ in range(2):
        lab["#robot"].press("Shift+ArrowUp")
    expect(lab["#depth span"].nth(27)).to_have_text("51")
    lab["[data-label=open]"].click()
    lab.drag("#robot .shell", 0, -34.5 * lab["#mat .floor"].bounding_box()["height"] / 100)
    expect(lab["#depth span"].nth(27)).to_have_text("16")
    lab["[data-label=wall-ahead]"].click()

    header, first, second = lab.downloaded("#download-views").splitlines()
    assert header.split(",") == HEADER
    assert first == ",".join(map(str, [*load_views()[0][0], "open"]))
    assert re.fullmatch(r"(1[67],){16}wall-ahead", second)
    program = "from nearkin.lessons.kit import *\nprint(load_views('recorded.csv')[1])"
    assert lab.run(program) == "['open', 'wall-ahead']\n"


def test_a_run_plays_back_until_stopped(lab):
    lab.go("robot/vote")
    lab.page.emulate_media(reduced_motion="no-preference")
    try:
        lab[".cm-content"].press("ControlOrMeta+Enter")
        expect(lab["#clock"]).not_to_have_text("0.0 s")
        lab[".stop"].click()
        expect(lab["#play"]).to_have_attribute("aria-label", "Play")
        assert 0 < float(lab["#time"].input_value()) < float(lab["#time"].get_attribute("max"))
    finally:
        lab.page.emulate_media(reduced_motion="reduce")


def test_the_first_lesson_can_be_read_before_any_script_runs(open_lab):
    plain = open_lab(java_script_enabled=False)
    expect(plain["article:visible"]).to_contain_text("square the differences")
    plain.context.close()
