"""The playground and the exercise, and every page on a laptop and a tablet."""

import pytest
from playwright.sync_api import expect

from nearkin.lab.browser.exercise import solution
from tests.lab.driving import LAPTOP, PHONE, TABLET

MARKUP = "<img src=x onerror=alert(1)>"


def preset(lab, name):
    lab.go("sweets")
    lab[f"[data-preset={name}]"].click()
    lab.settled()


def regions(lab):
    lab.settled()
    return lab["#regions"].evaluate("canvas => canvas.toDataURL()")


def drop(lab, name, text):
    lab.go("sweets")
    files = lab.page.evaluate_handle(
        """([name, text]) => {
            const transfer = new DataTransfer();
            transfer.items.add(new File([text], name));
            return transfer;
        }""",
        [name, text],
    )
    lab[".plane"].dispatch_event("drop", {"dataTransfer": files})


@pytest.mark.parametrize(
    ("name", "before", "control", "value", "after"),
    [
        ("odd", "grape drop", "k", "3", "jelly bean"),
        ("rare", "jelly bean", "voting", "near", "toffee"),
        ("rare", "jelly bean", "voting", "rare", "toffee"),
        ("units", "jelly bean", "scale", "minmax", "mint"),
        ("bowl", "mint", "limit", "3", "not sure"),
    ],
)
def test_each_preset_tells_its_story(lab, name, before, control, value, after):
    preset(lab, name)
    expect(lab["#winner"]).to_have_text(before)
    earlier = regions(lab)
    if value.isdigit():
        lab[f"[name={control}]"].fill(value)
    else:
        lab[f"[name={control}][value={value}]"].check()
    expect(lab["#winner"]).to_have_text(after)
    assert regions(lab) != earlier
    assert lab[".links line"].count() == int(lab["[name=k]"].input_value())


def test_votes_probabilities_metric_and_the_curve(lab):
    preset(lab, "rare")
    expect(lab["#votes tbody tr"]).to_have_text(
        ["jelly bean360%", "grape drop00%", "mint00%", "toffee240%"]
    )
    expect(lab["#k-advice"]).to_contain_text("100%, at k = 1")
    lab["#k-chart .plot"].click(position={"x": 5, "y": 60})
    expect(lab["[name=k]"]).to_have_value("1")
    straight = regions(lab)
    lab["[value=manhattan]"].check()
    assert regions(lab) != straight


def test_examples_are_edited_by_mouse(lab):
    preset(lab, "odd")
    sweets, odd = lab[".examples > g"], ".examples > g:first-child .halo"
    count = sweets.count()
    lab.drag(odd, -200, -200)
    expect(lab["#winner"]).to_have_text("jelly bean")
    lab["#undo-sweet"].click()
    expect(lab["#winner"]).to_have_text("grape drop")

    lab["[name=brush][value='3']"].check()
    lab["#plane"].click(position={"x": 70, "y": 480})
    expect(sweets).to_have_count(count + 1)
    lab["[value=relabel]"].check()
    lab[odd].click(force=True)
    expect(lab["#winner"]).to_have_text("toffee")
    lab["[value=remove]"].check()
    lab[odd].click(force=True)
    expect(lab["#winner"]).to_have_text("jelly bean")
    lab["[value=move]"].check()


def test_examples_are_edited_by_keyboard(lab):
    preset(lab, "odd")
    lab[".examples > g"].first.press("3")
    expect(lab["#winner"]).to_have_text("mint")
    lab.page.keyboard.press("Delete")
    expect(lab["#winner"]).to_have_text("jelly bean")
    for key in ["Shift+ArrowUp", "Shift+ArrowLeft"] * 9:
        lab["#unknown"].press(key)
    expect(lab["#winner"]).to_have_text("grape drop")


def test_a_dropped_table_with_markup_stays_text(lab):
    rows = [f"{MARKUP if n < 4 else 'mint'}\t{n * n}\t{n % 3},5" for n in range(8)]
    drop(lab, "<b>.tsv", "\r\n".join([f"kind\t{MARKUP}\tgröße", *rows]))
    expect(lab["#bowl-story"]).to_contain_text("8 examples from <b>.tsv")
    expect(lab["#votes"]).to_contain_text(MARKUP)
    expect(lab[".axes .name"]).to_have_text([MARKUP, "größe"])
    assert lab["img"].count() == 0
    lab["[name=across]"].select_option("größe")
    expect(lab[".axes .name"].first).to_have_text("größe")

    drop(lab, "words.csv", "a,b\nx,p\ny,q\n")
    expect(lab["#table-problem"]).to_contain_text("two columns of numbers")
    for _ in range(8):
        lab[".examples > g"].first.press("Delete")
    expect(lab["#winner-reason"]).to_have_text("Add some examples first.")


def test_the_exercise(lab):
    lab.go("write")
    lab.run(solution()["whole"].replace("** 0.5", ""))
    expect(lab[".wrong .why"]).to_contain_text("should give 5.0")
    expect(lab["#exercise-status"]).to_have_text("6 of 7 steps are right.")
    assert "really a" in lab.run(solution()["whole"])
    expect(lab["#trial tbody th"]).to_have_text(["1", "2", "5", "10", "20"])


@pytest.mark.parametrize("size", [LAPTOP, TABLET, PHONE, {"width": 1024, "height": 768}], ids=str)
def test_no_page_scrolls_sideways_and_a_laptop_shows_all_the_instruments(lab, size):
    lab.page.set_viewport_size(size)
    try:
        for place in ("robot/nearest", "sweets", "write", "questions"):
            lab.go(place)
            width, height = lab.page.evaluate(
                "[document.documentElement.scrollWidth, document.documentElement.scrollHeight]"
            )
            assert width <= size["width"]
            assert size != LAPTOP or place == "questions" or height <= size["height"]
    finally:
        lab.page.set_viewport_size(LAPTOP)


def test_on_a_phone_a_run_comes_into_view(lab):
    lab.page.set_viewport_size(PHONE)
    try:
        lab.go("robot/nearest")
        lab[".run"].evaluate("button => button.scrollIntoView({block: 'end'})")
        lab.run()
        expect(lab[".mat"]).to_be_in_viewport(ratio=0.95)
        assert lab[".output"].bounding_box()["width"] > 300
    finally:
        lab.page.set_viewport_size(LAPTOP)


def test_a_finger_drags_the_unknown_on_a_tablet(open_lab):
    tablet = open_lab("#sweets", viewport=TABLET, has_touch=True, is_mobile=True)
    expect(tablet["#winner"]).to_have_text("mint")
    box = tablet["#unknown .body"].bounding_box()
    x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    screen = tablet.context.new_cdp_session(tablet.page)
    for kind, points in [("Start", [(x, y)]), ("Move", [(x + 90, y + 130)]), ("End", [])]:
        touches = [{"x": x, "y": y} for x, y in points]
        screen.send("Input.dispatchTouchEvent", {"type": f"touch{kind}", "touchPoints": touches})
    expect(tablet["#winner"]).to_have_text("jelly bean")
    assert tablet.complaints == []
    tablet.context.close()
