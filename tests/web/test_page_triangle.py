"""Part 1. With the corners (0, 0), (4, 0) and (0, 3), b is x / 4 and c is y / 3."""

import re

import pytest
from playwright.sync_api import expect

RIGHT_ANGLE = "#a=0,0&b=4,0&c=0,3"
MINUS = "\N{MINUS SIGN}"


def get_handle(page, name):
    return page.locator(f"#triangle .handle.{name}")


def get_center(page, name):
    """Returns the point's viewport position, after scrolling its figure to the center."""
    script = """name => {
      const handle = document.querySelector(`#triangle .handle.${name}`);
      handle.parentNode.scrollIntoView({ block: "center" });
      const { x, y, width, height } = handle.getBoundingClientRect();
      return [x + width / 2, y + height / 2];
    }"""
    return complex(*page.evaluate(script, name))


def get_position(page, b, c):
    return (
        (1 - b - c) * get_center(page, "A") + b * get_center(page, "B") + c * get_center(page, "C")
    )


def drag_point(page, name, to):
    start = get_center(page, name)
    page.mouse.move(start.real, start.imag)
    page.mouse.down()
    page.mouse.move(to.real, to.imag, steps=2)
    page.mouse.up()


def read_weights(page):
    """Returns the three weights and their sum."""
    return [
        float(text.replace(MINUS, "-")) for text in page.locator("#weights b").all_inner_texts()
    ]


def expect_status(page, expected_text):
    expect(page.locator("#status")).to_contain_text(expected_text)


def set_fragment(page, fragment):
    page.evaluate(
        "hash => new Promise(resolve => { onhashchange = resolve; location.hash = hash; })"
        ".then(() => 0)",
        fragment,
    )


def read_derivation(page, method):
    page.check(f"[name=method][value={method}]")
    return re.sub(r"\s", "", page.inner_text("#derivation"))


def test_three_ways_give_the_same_weights(open_demo):
    page = open_demo(RIGHT_ANGLE + "&p=1,1")
    expect_status(page, "P is inside")
    assert read_weights(page) == [0.417, 0.25, 0.333, 1]
    areas = read_derivation(page, "areas")
    assert all(f"{part}6.000=" in areas for part in ["2.500", "1.500", "2.000"])
    heights = read_derivation(page, "heights")  # A is 12 / 5 from BC
    assert all(
        f"1.000{ratio}" in heights for ratio in ["2.400=0.417", "4.000=0.250", "3.000=0.333"]
    )
    steps = read_derivation(page, "interpolations")  # CP meets AB at (1.5, 0)
    assert "s=0.375" in steps
    assert "t=0.333" in steps
    set_fragment(page, RIGHT_ANGLE + "&p=2,3")
    assert "parallel" in read_derivation(page, "interpolations")


def test_dragging_and_snapping(open_demo):
    page = open_demo(RIGHT_ANGLE + "&p=1,1")
    drag_point(page, "P", get_position(page, 0.7, 0.6))
    expect_status(page, "outside, beyond BC")
    assert read_weights(page) == pytest.approx([-0.3, 0.7, 0.6, 1], abs=0.01)
    expect(page.locator("#weights .negative")).to_contain_text(MINUS)
    expect(page.locator("#triangle .sub-triangle.negative.A")).to_have_count(1)

    drag_point(page, "P", get_position(page, 0.37, 0.63) + 5)
    expect_status(page, "on edge BC")
    assert page.locator("#weights b").first.inner_text() == "0.000"
    drag_point(page, "P", get_center(page, "B") + 4j)
    expect_status(page, "at vertex B")
    assert read_weights(page) == [0, 1, 0, 1]

    page.uncheck("[name=snap]")
    drag_point(page, "P", get_position(page, 0.5, 0) - 5j)
    expect_status(page, "inside")
    drag_point(page, "C", get_position(page, 0.25, 0.5))
    c = [float(token) for token in page.input_value("[name=c]").split(",")]
    assert c == pytest.approx([1, 1.5], abs=0.03)


def test_keys_and_typing_update_the_url(open_demo):
    page = open_demo(RIGHT_ANGLE + "&p=1,1")
    for key in ["Shift+ArrowRight", "Shift+ArrowRight", "Shift+ArrowDown", "Shift+ArrowDown"]:
        get_handle(page, "P").press(key)
    expect_status(page, "on edge AB")
    get_handle(page, "P").press("ArrowDown")
    expect_status(page, "outside, beyond AB")
    page.fill("[name=c]", "(8, 0)")
    page.press("[name=c]", "Enter")
    expect_status(page, "degenerate")
    page.wait_for_url("**/demo.html#a=0,0&b=4,0&c=8,0&p=2,-0.05")


def test_decimals_on_one_line_are_degenerate(open_demo):
    page = open_demo("#a=0,0&b=0.1,0.3&c=0.3,0.9&p=1,1")
    expect_status(page, "degenerate to within rounding")
    assert not re.search(r"\d", page.inner_text("#weights"))


def test_the_view_fits_any_url_fragment(open_demo):
    page = open_demo()
    for fragment, expected in [
        ("#a=5e5,5400000&b=500004,5400000&c=5e5,5400003&p=500001,5400001", [0.417, 0.25, 0.333]),
        ("#a=0,0&b=4e-90,0&c=0,3e-90&p=1e-90,1e-90", [0.417, 0.25, 0.333]),
        ("#a=0,0&b=0,3e+90&c=4e90,0&p=1e90,1e90", [0.417, 0.333, 0.25]),
        ("#A=0,%200&b=4%2C0&c=0,3&p=-400,300&", [1, -100, 100]),
        ("#a=7,7&b=7,7&c=7,7&p=7,7", None),
    ]:
        set_fragment(page, fragment)
        expect(page.locator("#triangle-message")).to_be_hidden()
        assert expected is None or read_weights(page) == [*expected, 1]
        positions = [get_center(page, name) for name in "ABCP"]
        box = page.locator("#triangle-figure").bounding_box()
        assert all(0 < position.real - box["x"] < box["width"] for position in positions)
        assert all(0 < position.imag - box["y"] < box["height"] for position in positions)
        assert expected is None or max(abs(position - positions[0]) for position in positions) > 200
        for method in ["heights", "interpolations", "areas"]:
            assert "NaN" not in read_derivation(page, method)


def test_an_invalid_url_fragment_gets_a_message(open_demo):
    page = open_demo("#a=1")
    expect(page.locator("#triangle-message")).to_contain_text("A is “1”")
    expect_status(page, "inside")
    for fragment, expected_text in [
        ("#p=<b>1</b>,2", "<b>1</b>"),
        ("#b=1,", "two numbers"),
        ("#b=0x10,1", "two numbers"),
        ("#c=%,%", "two numbers"),
        ("#c=1e999,0", "1e100"),
        ("#c=1e-999,0", "1e-100"),
        ("#q=1,1", "“q”"),
        ("#a=1,1&a=2,2", "twice"),
    ]:
        set_fragment(page, fragment)
        expect(page.locator("#triangle-message")).to_contain_text(expected_text)


def test_touch_on_a_dark_phone(open_demo):
    phone = {"viewport": {"width": 340, "height": 740}, "has_touch": True, "is_mobile": True}
    page = open_demo(RIGHT_ANGLE + "&p=1,1", color_scheme="dark", **phone)
    assert page.evaluate("document.documentElement.scrollWidth") == 340
    start, end = get_center(page, "P"), get_position(page, 0.1, 0.7)
    session = page.context.new_cdp_session(page)
    for kind, touches in [
        ("Start", [start]),
        ("Move", [(start + end) / 2]),
        ("Move", [end]),
        ("End", []),
    ]:
        points = [{"x": point.real, "y": point.imag} for point in touches]
        session.send("Input.dispatchTouchEvent", {"type": f"touch{kind}", "touchPoints": points})
    assert read_weights(page) == pytest.approx([0.2, 0.1, 0.7, 1], abs=0.02)


def test_large_weights_fit_a_phone(open_demo):
    page = open_demo(viewport={"width": 340, "height": 740})
    for p in ["-400,-300", "-40000,-30000", "-4e99,3e99"]:
        set_fragment(page, f"{RIGHT_ANGLE}&p={p}")
        assert page.eval_on_selector("#weights", "row => row.scrollWidth <= row.clientWidth")
        assert page.evaluate("document.documentElement.scrollWidth") == 340
