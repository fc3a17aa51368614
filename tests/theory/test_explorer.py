"""The page of `eout theory explore`, worked in Chromium, and held to the Python functions."""

import math
import shutil

import numpy as np
import pytest

from eout import theory
from eout.bounds.binomial import binomial_upper
from eout.cli.app import main
from eout.theory.decomposition import TARGETS, PolynomialFits
from eout.theory.explorer.page import SETS
from eout.theory.pla import errors

FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
PANELS = ["perceptron", "dichotomies", "bounds", "fits"]
# Set sliders and choices as a user's input would, then read all that the open panel shows.
SET_AND_READ = """(settings) => {
  for (const [name, value] of Object.entries(settings)) {
    const slider = document.getElementById(name);
    if (!slider) document.querySelector(`[name="${name}"][value="${value}"]`).click();
    else Object.assign(slider, {value}).dispatchEvent(new Event("input", {bubbles: true}));
  }
  const all = (query) => [...document.querySelectorAll(`section:not([hidden]) ${query}`)];
  const each = (of) => Object.fromEntries(all("[data-value]").map((one) => [one.id, of(one)]));
  return {
    ...each((one) => JSON.parse(one.dataset.value)),
    text: each((one) => one.textContent),
    status: all(".status")[0]?.textContent,
    points: all(".point").map(({dataset}) => [+dataset.x, +dataset.y, +dataset.label]),
    possible: all("[data-possible=true]").map(({dataset}) => +dataset.mask),
    broken: all("svg").some((svg) => /NaN|Infinity|undefined/.test(svg.outerHTML)),
  };
}"""


@pytest.fixture(scope="module")
def opened(tmp_path_factory):
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if chromium is None:
        pytest.skip("no chromium on the PATH")
    playwright = pytest.importorskip("playwright.sync_api")
    file = tmp_path_factory.mktemp("explorer") / "explore.html"
    assert main(["theory", "explore", "--out", str(file)]) == 0
    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=chromium, args=FLAGS)
        page, events = browser.new_page(has_touch=True, offline=True), []
        page.on("request", lambda request: events.append(request.url))
        for kind in ("console", "pageerror", "dialog"):
            page.on(kind, lambda event: events.append(event))
        page.goto(file.as_uri())
        yield page, events, file
        browser.close()


def read(page, **settings):
    shown = page.evaluate(SET_AND_READ, {k.replace("_", "-"): v for k, v in settings.items()})
    assert not shown["broken"]
    return shown


def press(page, selector, *keys):
    page.focus(selector)
    for key in keys or ["Enter"]:
        page.keyboard.press(key)


def pixels(page, board, edge):
    """The map from a board's coordinates to the window's."""
    box = page.locator(board).bounding_box()
    scale = box["width"] / (2 * edge)
    return lambda x, y: (box["x"] + (edge + x) * scale, box["y"] + box["height"] / 2 - y * scale)


def drag(page, start, end):
    page.mouse.move(*start)
    page.mouse.down()
    page.mouse.move(*end, steps=2)
    page.mouse.up()


def drag_by_finger(page, start, end):
    session = page.context.new_cdp_session(page)
    for kind, places in (("Start", [start]), ("Move", [end]), ("End", [])):
        touches = [{"x": x, "y": y} for x, y in places]
        session.send("Input.dispatchTouchEvent", {"type": f"touch{kind}", "touchPoints": touches})
    session.detach()


def check_perceptron(shown, pocket=False):
    table, t = np.array(shown["points"]), shown["pla-update-shown"]
    X, y = table[:, :2], table[:, 2]
    run = theory.run_pla(X, y, pocket=pocket, order="cyclic", max_updates=max(t, 1))
    weights = run.weights[0] if t else np.zeros(3)
    assert shown["pla-status"] == weights.tolist()
    assert shown["pla-error"] == pytest.approx(errors(weights[None], X, y)[0])
    assert ("PLA halted" in shown["status"]) == (t > 0 and run.converged[0])
    best = theory.separability(X, y)
    assert (shown["pla-radius"], shown["pla-margin"]) == pytest.approx((best.radius, best.margin))
    assert shown["pla-bound"] == best.update_bound
    return best.separable


def work_the_perceptron(page):
    assert check_perceptron(read(page))
    press(page, "#pla-step", "Enter", "Space", "Enter")
    press(page, "#pla-back")
    shown = read(page)
    assert shown["pla-update-shown"] == 2
    check_perceptron(shown)
    page.click("#pla-play")
    page.wait_for_selector("#pla-update-shown:not([data-value='2'])")
    press(page, "#pla-end")

    at = pixels(page, "#pla-board", 1.1)
    drag(page, at(*shown["points"][0][:2]), at(-0.75, 0.875))
    drag_by_finger(page, at(*shown["points"][1][:2]), at(0.5, -0.125))
    page.mouse.click(*at(-0.25, 0.875))
    shown = read(page, pla_tool=-1)
    assert shown["points"][:2] == [[-0.75, 0.875, 1], [0.5, -0.125, -1]]
    assert shown["points"][-1] == [-0.25, 0.875, 1]
    assert "PLA halted" in shown["status"] and check_perceptron(shown)

    page.touchscreen.tap(*at(0.125, -0.875))
    page.wait_for_selector("#pla-board .point >> nth=13")
    press(page, "#pla-board .point >> nth=13", "ArrowLeft", "ArrowUp", "Space")
    shown = read(page)
    assert shown["points"][-1] == [0.0625, -0.8125, 1]
    assert not check_perceptron(shown) and "never halts" in shown["status"]
    for t in (1, 30, 1000):
        check_perceptron(read(page, pla_mode="pocket", pla_update=t), pocket=True)
    page.keyboard.press("Delete")
    assert check_perceptron(read(page, pla_mode="pla", pla_tool="erase"))
    page.mouse.click(*at(-0.25, 0.875))
    assert len(read(page)["points"]) == 12

    for button, separable in (("#pla-new", True), ("#pla-noisy", False)) * 2:
        press(page, button)
        assert check_perceptron(read(page, pla_update=1000)) == separable
    press(page, "#pla-clear")
    assert read(page)["points"] == []
    press(page, "#pla-add")
    assert check_perceptron(read(page, pla_update=1))


def check_dichotomies(shown, key):
    family, table = SETS[key], np.array(shown["points"])
    n, points = len(table), table[:, : 1 if key in ("rays", "intervals") else 2]
    found = sorted(tuple(1 if m >> i & 1 else -1 for i in range(n)) for m in shown["possible"])
    assert found == family.dichotomies(points)
    growth = family.growth(n)
    ends = [growth] * 2 if isinstance(growth, int) else [growth.lower, growth.upper]
    assert (shown["set-count"], shown["set-growth"], shown["set-all"]) == (len(found), ends, 2**n)
    assert (shown["set-vc"] or math.inf) == family.vc_dimension
    assert shown["status"].startswith("A ") == family.realises(points, table[:, 2])
    assert ("not shattered" not in shown["status"]) == family.shatters(points)


def work_the_dichotomies(page):
    press(page, "#set-impossible")
    shown = read(page)
    assert shown["status"].startswith("No line")
    check_dichotomies(shown, "perceptrons")
    page.click("[data-mask='1']")
    assert [label for *_, label in read(page)["points"]] == [1, -1, -1, -1]
    for key in SETS:
        for n in (3, 6):
            check_dichotomies(read(page, set=key, set_n=n), key)
    # Three points on a line and one inside a triangle; then a grid, which is full of ties.
    at = pixels(page, "#set-board", 7.5)
    for moves in (
        {0: (-2, -2), 1: (0, 0), 2: (3, 3), 3: (1, -1)},
        {1: (-2, 3), 3: (3, -2), 4: (0, 3)},
    ):
        before = read(page)["points"]
        for i, place in moves.items():
            drag(page, at(*before[i][:2]), at(*place))
        for key in ("stumps", "perceptrons", "rectangles", "convex"):
            check_dichotomies(shown := read(page, set=key), key)
        assert all(tuple(shown["points"][i][:2]) == place for i, place in moves.items())
    read(page, set="rays", set_n=2)
    press(page, "#set-board .point >> nth=0", "ArrowRight", "ArrowUp", "ArrowRight", "Space")
    shown = read(page)
    assert shown["points"] == [[2, 0, -1], [1, 0, 1]]
    check_dichotomies(shown, "rays")


def work_the_bounds(page):
    press(page, "#bounds-n", "ArrowRight")
    assert read(page)["bounds-n-shown"] == 700
    names = ["bounds_n", "bounds_vc", "bounds_m", "bounds_delta", "bounds_error"]
    for places in ([12, 3, 3, 5, 10], [0, 50, 9, 0, 50], [30, 50, 0, 8, 50], [30, 1, 5, 0, 0]):
        shown = read(page, **dict(zip(names, places, strict=True)))
        n, d, m, delta, wrong = (shown[name.replace("_", "-") + "-shown"] for name in names)
        assert wrong / n == places[-1] / 100
        for key, limit in {
            "limit-exact": binomial_upper(wrong, n, delta),
            "limit-hoeffding": wrong / n + theory.finite_penalty(n, 1, delta),
            "limit-finite": wrong / n + theory.finite_penalty(n, m, delta),
            "limit-vc": theory.vc_interval(wrong / n, n, d, delta)[1],
        }.items():
            assert shown[key] == pytest.approx(limit, abs=1e-8)
            printed, *vacuous = shown["text"][key].split()
            assert limit <= float(printed) < limit + 0.01 and bool(vacuous) == (limit >= 1)


def data_sets(seed, n, noise):
    """The page's 1,000 data sets, from the same generator."""
    state, draws = seed * 1234567, []
    for _ in range(3000 * n):
        state = state * 48271 % (2**31 - 1)
        draws.append(state / (2**31 - 1))
    u, v, w = np.reshape(draws, (n, 1000, 3)).T
    x = 2 * u - 1
    return x, np.sin(np.pi * x) + noise * np.sqrt(-2 * np.log(v)) * np.cos(2 * np.pi * w)


def work_the_fits(page):
    names = ["fits_degree", "fits_n", "fits_noise", "fits_penalty"]
    for seed, places in enumerate(([3, 40, 0.3, 0], [1, 2, 0, 0], [10, 4, 1, 5]), start=1):
        shown = read(page, **dict(zip(names, places, strict=True)))
        degree, n, noise, penalty = (shown[name.replace("_", "-") + "-shown"] for name in names)
        problem = PolynomialFits(TARGETS["sine"], degree, True, penalty)
        fits = problem.fit(*data_sets(seed, n, noise))
        bias, squares, _ = problem.distances(fits, fits.mean(axis=0))
        found = [shown[f"fits-{part}"] for part in ("bias", "variance", "floor", "error")]
        parts = [bias, squares.mean(), noise**2]
        assert found == pytest.approx([*parts, sum(parts)], rel=1e-6)
        own = theory.simulate_bias_variance("sine", degree, n, noise=noise, penalty=penalty)
        allowed = 4 * 11**0.5 * own.standard_error.error  # the page has a tenth of the runs
        assert found[-1] == pytest.approx(own.simulated.error, abs=allowed)
        press(page, "#fits-new")
    shown = read(page, fits_penalty=0)
    assert (shown["fits-n-shown"], shown["text"]["fits-variance"]) == (11, "infinite")
    assert theory.simulate_bias_variance("sine", 10, 11, noise=1, runs=2).heavy_tailed


def check_layout(page, panel):
    for width, height in ((320, 600), (1024, 768), (1280, 720)):
        page.set_viewport_size({"width": width, "height": height})
        size = page.evaluate("[document.body.scrollWidth, document.body.scrollHeight]")
        assert size[0] <= width
        assert width < 1000 or size[1] <= height  # a projector shows a panel without scrolling
    assert page.text_content(f"#{panel}-panel .notice").count(".\n") == 1


# One test, so that parallel workers do not each start a browser.
def test_every_panel_works_offline_and_shows_the_numbers_of_the_python_functions(opened):
    page, events, file = opened
    works = (work_the_perceptron, work_the_dichotomies, work_the_bounds, work_the_fits)
    for panel, work in zip(PANELS, works, strict=True):
        assert page.is_visible(f"#{panel}-panel")
        assert page.locator("section:visible").count() == 1
        work(page)
        check_layout(page, panel)
        press(page, f"#{panel}-tab", "ArrowRight")
    page.wait_for_url(lambda url: url.endswith("#perceptron"))
    assert events == [file.as_uri()]
