"""The model in the page, and the reader's own trials, against Python."""

import json

import numpy as np
import pandas as pd
import pytest
import torch
from playwright.sync_api import expect

import numlib
from numbook import live
from numlib.counters.blobs import count_hills
from numlib.models.steering import shifted

LONG = 90_000  # milliseconds, for four drawings on a slow machine
DRAW = """([file, start, draws, top]) =>
    Array.from([...new PixelTransformer(file).draw(start, draws, top)].pop().pixels)"""
PIXELS = """all => all.map(canvas => Array.from(
    canvas.getContext('2d').getImageData(0, 0, 32, 32).data.filter((_, i) => i % 4 === 0)))"""
COLOURS = "canvas => [...canvas.getContext('2d').getImageData(0, 0, 32, 32).data]"


def finished(easel):
    expect(easel).to_have_attribute("aria-busy", "false", timeout=LONG)
    return np.reshape(easel.locator("canvas").evaluate_all(PIXELS), (-1, 32, 32)) // 17


def counts(easel):
    return [int(text.split()[0]) for text in easel.locator(".count").all_inner_texts()]


@pytest.mark.filterwarnings("ignore:This model runs through its own forward")
def test_the_same_draws_make_the_same_images_as_python(visit):
    page, same = visit("glossary"), []
    odd = numlib.PixelTransformer("S", last_norm=True, layers=2, heads=3, width=18, hidden=21)
    for seed, model in enumerate([*map(numlib.load_model, ["uniform", "non-uniform"]), odd]):
        for rows in (0, 16):
            start = numlib.interpolate(model, 4.5)
            top = numlib.make_dataset(size=1, numerosities=[6]).images[:, :rows]
            draws = np.random.default_rng(seed).random(1024)
            given = [live._file(model, ""), start.tolist(), draws.tolist(), top.ravel().tolist()]
            ours = page.evaluate(DRAW, given)
            same.append(ours == numlib.complete(model, start, top, seed).ravel().tolist())
    assert sum(same) >= 5  # rounding can tip a draw


def test_a_model_that_the_scripts_would_get_wrong_stays_still(visit):
    page, model = visit("glossary"), numlib.load_model("uniform")
    faithful = "file => new PixelTransformer(file).isFaithful()"
    assert page.evaluate(faithful, live._file(model, ""))
    model.layers[3].norm1.eps = 0.5  # no hook and no weight shows this
    assert not page.evaluate(faithful, live._file(model, ""))
    model.layers[0].register_forward_hook(lambda *_: None)
    assert "script" not in live.line(model, "mine", 3, np.zeros((4, 32, 32))).data


def test_the_front_page_draws_what_is_asked_for(visit):
    place = visit("index").locator(".numlib-live")
    for n in (2, 7):
        place.locator("input").fill(str(n))
        found = count_hills(finished(place.locator(".easel")))
        assert found.mean() == pytest.approx(n, abs=1) and counts(place) == found.tolist()
    place.locator("input").press("End")
    expect(place).to_contain_text("never taught 10. Expect it to fail")


def test_the_page_counts_as_python_does(visit):
    models = [numlib.load_model(name) for name in ("uniform", "non-uniform")]
    drawn = [numlib.generate(model, n, 16, 0) for model in models for n in (1, 5, 8)]
    drawn.append(numlib.generate(models[0], numlib.extrapolate(models[0], 2), 32, 0))
    images = np.concatenate(drawn)
    text = json.dumps(images.reshape(-1, 1024).tolist())
    ours = visit("glossary").evaluate("text => JSON.parse(text).map(countDots)", text)
    assert ours == count_hills(images).tolist()
    assert np.mean(ours == numlib.count_blobs(images)) >= 0.98


def test_outdated_requests_are_not_worked_through(visit):
    served = visit("glossary").evaluate(
        """file => new Promise(done => {
            const easel = new Easel(file, 1), served = [];
            easel.worker.addEventListener("message", ({data}) => {
                if (data.pixels) served.push(data.request);
                if (data.pixels?.length === 1024) done(served);
            });
            for (let i = 0; i < 100; i++) easel.draw(file.starts[0], {top: new Uint8Array(512)});
        })""",
        live._file(numlib.load_model("uniform"), ""),
    )
    assert served.count(100) == 32 and len(served) <= 35


def test_steering_shows_pythons_attention_and_adds_its_shift(visit):
    page, model = visit("glossary"), numlib.load_model("up-to-5")
    vectors = 0.1 * torch.randn(2, 16, generator=torch.Generator().manual_seed(0))
    step = {(7, 0): vectors[0], (5, 1): vectors[1]}  # so the watched head feels the other's shift
    page.evaluate(
        """async html => {
            const {receive} = Easel.prototype;
            Easel.prototype.receive = function (row) {
                if (!row.image) window.last = row;
                receive.call(this, row);
            };
            document.querySelector("article").innerHTML = html;
            await comeAlive(document.querySelector(".numlib-live"));
        }""",
        live.steering(model, "<b>mine", 5, step, np.zeros((4, 32, 32))).data,
    )
    page.locator("article input").fill("-2")
    small = finished(page.locator(".easel"))
    assert len(small) == 3 and counts(page) == count_hills(small).tolist()
    pixels, last = np.reshape(page.evaluate("[[...last.pixels], [...last.looks]]"), (2, 32, 32))
    image = pixels.astype(np.uint8)[None]
    expect(page.locator(".result")).to_contain_text(f"it drew {count_hills(image)[0]} dot")

    def attention(dots):
        run = numlib.record(shifted(model, step, dots), image, 5)
        rows = [
            [run.looks_at(7, 0, y, x) for x in np.flatnonzero(pixels[y] == 0)] for y in range(32)
        ]
        return np.array([torch.cat(row).mean(0).numpy() for row in rows])

    looks = attention(-2)
    assert np.abs(last - looks[-1]).sum() < 1e-3 < 0.01 < np.abs(last - attention(0)[-1]).sum()
    shares = 100 * (looks * (pixels > 0)).sum((1, 2))
    bars = page.locator(".bars div").evaluate_all("all => all.map(b => parseFloat(b.style.width))")
    assert bars == pytest.approx(shares, abs=0.1)

    stage, reading = page.locator(".stage"), page.locator(".reading")
    stage.tap(position={"x": 50, "y": stage.bounding_box()["height"] * 20.5 / 32})
    expect(reading).to_contain_text("Row 21: ")
    stage.press("ArrowUp")
    expect(reading).to_contain_text(f"Row 20: {bars[19]:.0f}%")
    red, _, blue, _ = np.array(stage.locator("canvas").evaluate(COLOURS)).reshape(-1, 4).T
    assert (red - blue)[looks[19].argmax()] > 250 and (blue > red)[20 * 32 :].all()
    assert page.evaluate("document.documentElement.scrollWidth") <= 375


def test_the_chapters_slider_turns_the_count_up_and_down(visit):
    place = visit("how-it-counts").locator(".numlib-live:has(.steering)")
    place.scroll_into_view_if_needed(timeout=LONG)
    for dots in (-2, 2):
        place.locator("input").fill(str(dots))
        found = count_hills(finished(place.locator(".easel")))
        assert found.mean() == pytest.approx(5 + dots, abs=1.4)


def test_requests_between_and_past_are_pythons(visit):
    page, model = visit("glossary"), numlib.load_model("odd")
    for n, start in [(3.7, numlib.interpolate(model, 3.7)), (8, numlib.extrapolate(model, 0.5))]:
        ours = page.evaluate("([file, n]) => startFor(file, n)", [live._file(model, ""), n])
        torch.testing.assert_close(torch.tensor(ours), start)


def test_dragging_along_the_first_component_adds_dots(visit):
    place, found = visit("pca").locator(".numlib-live"), []
    for x in (0.15, 0.85):
        plane = place.locator(".plane")
        box = plane.bounding_box(timeout=LONG)
        plane.tap(position={"x": x * box["width"], "y": box["height"] / 2})
        found.append(numlib.count_blobs(finished(place.locator(".easel"))).mean())
    assert found[0] < 3.5 and found[1] > 5.5
    old = finished(place.locator(".easel"))[-1]
    move = """place => {
        place.querySelector(".plane").dispatchEvent(new KeyboardEvent("keydown", {key: "ArrowUp"}));
        return (PIXELS)([...place.querySelectorAll(".easel canvas")]).pop();
    }"""
    veiled = place.evaluate(move.replace("PIXELS", PIXELS))
    assert np.corrcoef(old.ravel(), veiled)[0, 1] > 0.99  # the old drawing is still there


def test_both_models_finish_a_painted_top(visit):
    place = visit("objects-or-ink").locator(".numlib-live")
    place.get_by_role("button", name="Clear").click(timeout=LONG)
    box = place.locator(".top").bounding_box()
    place.locator(".top").tap(position={"x": box["width"] / 4, "y": box["height"] / 2})
    easels = place.locator(".easel").all()
    assert len(easels) == 2
    for easel in easels:
        images = finished(easel)
        assert (images[:, 8, 8] >= 14).all() and not images[:, :16, 16:].any()
        assert numlib.count_blobs(images).mean() > 3


def test_a_fast_stroke_leaves_no_gap(visit):
    page = visit("objects-or-ink")
    page.get_by_role("button", name="Clear", exact=True).click(timeout=LONG)
    (top := page.locator(".numlib-live .top")).hover(position={"x": 10, "y": 85})
    box = top.bounding_box()
    page.mouse.down()
    page.mouse.move(box["x"] + box["width"] - 10, box["y"] + 85)  # in one event
    row = np.reshape(top.evaluate_all(PIXELS), (32, 32))[int(16 * 85 / box["height"])]
    assert row.min() >= 14 * 17


def test_without_javascript_a_still_picture_stands_in(browser, visit):
    page = browser.new_page(java_script_enabled=False)
    page.goto(visit("index").url)
    expect(page.locator(".numlib-live img")).to_be_visible()
    page.close()


def test_early_answers_count_and_a_class_pools_its_files(visit, tmp_path):
    page = visit("comparison")
    page.clock.install()
    place = page.locator(".numlib-live")
    for key in ("ArrowLeft", "ArrowRight"):
        place.get_by_role("button", name="Begin").click()
        page.clock.pause_at(page.evaluate("Date.now()") / 1000 + 0.5)
        page.locator("article h1").click()  # away from the test
        for _ in range(60):
            while place.get_by_role("button", name="Left").is_disabled():
                page.clock.run_for(500)
            page.keyboard.press(key)  # while the dots show
            page.clock.run_for(1200)
        expect(place.get_by_role("link").first).to_be_in_viewport()
    for link in place.get_by_role("link").all():
        with page.expect_download() as saving:
            link.click()
        saving.value.save_as(tmp_path / saving.value.suggested_filename)
    assert sorted(pd.read_csv(file)["choice"].mean() for file in tmp_path.iterdir()) == [1, 2]
    with pytest.warns(UserWarning):  # neither favours the larger number
        assert numlib.score_comparison(tmp_path).subjects["trials"].tolist() == [60, 60]


def test_a_readers_trials_score_as_in_python(visit):
    page = visit("comparison")
    page.clock.install()
    place = page.locator(".numlib-live")
    place.get_by_role("button", name="Begin").click()
    for trial in range(60):
        page.clock.run_for(650)
        ink = [
            sum(each)
            for each in place.locator("canvas").evaluate_all(
                PIXELS.replace("32, 32", "512, 512").replace("i % 4", "i % 148")
            )
        ]
        assert min(ink) > 0
        page.clock.run_for(600)
        left = ink[0] > ink[1]  # a meter of ink
        if trial % 2:
            page.keyboard.press("ArrowLeft" if left else "ArrowRight")
        else:
            place.get_by_role("button", name="Left" if left else "Right").click()
    with page.expect_download() as saving:
        place.get_by_role("link").click()
    trials = pd.read_csv(saving.value.path())
    by_ink = (trials["choice"] == 1) == (trials["area1"] > trials["area2"])
    assert len(trials) == 60 and by_ink.mean() > 0.8
    right = ((trials["choice"] == 1) == (trials["n1"] > trials["n2"])).sum()
    expect(place.get_by_role("status")).to_contain_text(f"right in {right} of 60")


@pytest.mark.filterwarnings("ignore:In trials")
@pytest.mark.parametrize("w", [0, 0.1, 0.25, 50])
def test_the_pages_weber_fraction_is_pythons(w, visit):
    rng, numbers = np.random.default_rng(0), np.tile(live.PAIRS, (10, 1))
    trials = pd.DataFrame(rng.permuted(numbers, axis=1), columns=["n1", "n2"])
    trials["choice"] = 1 + rng.normal(trials, w * trials).argmax(axis=1)
    ours = visit("glossary").evaluate("trials => fitWeber(trials)", trials.to_dict("records"))
    truth = numlib.score_comparison(trials.assign(subject=0)).pooled.loc["weber"].tolist()
    assert (ours or [np.nan] * 3) == pytest.approx(truth, rel=0.15, abs=0.005, nan_ok=True)
    assert (ours or [np.nan])[0] == pytest.approx(truth[0], rel=0.05, nan_ok=True)
