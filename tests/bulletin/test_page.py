"""forecast.html in a real browser."""

import base64
from concurrent.futures import Future
from contextlib import contextmanager
from io import BytesIO
from unittest.mock import patch

import pandas as pd
import pytest
from PIL import Image

from tests.browser import DESKTOP, PHONE, opened, overflows, printed
from tests.bulletin.conftest import NAMES, ODD_NAME

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def folder(run, tmp_path_factory):
    folder = tmp_path_factory.mktemp("bulletin")
    Image.new("RGB", (1200, 400), "navy").save(folder / "logo.jpg")
    texts = {"title": f"Rains {ODD_NAME}", "issuer": "{{ 7 * 7 }} <b>Met</b>", "names": {"Dodoma": "Dodoma Airport"}}
    with only_the_first_figure():
        run.forecast(exceed=[400], logo=folder / "logo.jpg", **texts).report(folder)
    return folder


@contextmanager
def only_the_first_figure():
    """It is drawn here, and stands in for the others: they, and the processes that draw them, take most of the time."""
    first = Future()

    def drawn(figure, *_):
        if not first.done():
            figure.savefig(png := BytesIO(), dpi=100)
            first.set_result(base64.b64encode(png.getvalue()).decode())
        return first

    with patch.multiple("sstcast.reports.bulletin.page", drawn=drawn, save=lambda *_: None):
        yield


@pytest.fixture(scope="module")
def tab(browser, folder):
    with opened(browser, folder / "forecast.html") as tab:
        yield tab


@pytest.fixture
def page(tab):
    tab.set_viewport_size({"width": DESKTOP, "height": 900})
    tab.reload()
    return tab


def names(page):
    return page.locator("#table tbody th").all_inner_texts()


@pytest.mark.parametrize("width", [PHONE, DESKTOP])
def test_it_opens_with_the_answer_and_nothing_is_out_of_sight(page, folder, width):
    page.set_viewport_size({"width": width, "height": 900})
    assert page.inner_text("h1") == f"Rains {ODD_NAME} (out of date)"
    assert page.inner_text(".issuer") == "{{ 7 * 7 }} <b>Met</b>"
    assert page.evaluate("document.querySelector('.logo').naturalWidth") == 900
    summary = page.inner_text("#summary")
    assert "June to September 2011: A wetter season than normal is likeliest at " in summary
    assert f"A drier season than normal is likeliest at {ODD_NAME}" in summary
    assert not {"msss", "tercile", "hindcast"} & set(summary.lower().split())
    assert page.locator(".headline").bounding_box()["y"] < 600
    assert not overflows(page)
    assert sorted(names(page)) == sorted(["Dodoma Airport", *NAMES[1:]])

    issued = pd.read_csv(folder / "bulletin.csv").set_index("station").loc["Dodoma Airport"]
    amount, normal, span, _, _, wetter, *_ = page.locator("tr:has-text('Airport') td").all_inner_texts()
    assert [float(amount), float(normal)] == pytest.approx([issued.forecast, issued.normal], abs=0.6)
    assert list(map(float, span.split(" to "))) == pytest.approx([issued.lower, issued.upper], abs=0.6)
    assert float(wetter.strip(">%")) == pytest.approx(100 * issued.p_above, abs=1)


def test_the_table_is_searched_and_sorted(page):
    for typed, found in (("sao tome", NAMES[5:]), ("北京", NAMES[1:2]), ("nowhere", [])):
        page.fill("#search", typed)
        assert names(page) == found
    page.fill("#search", "")
    for descending in (True, False):
        page.click("thead button:has-text('Normal (mm)')")
        normals = list(map(float, page.locator("#table tbody td:nth-child(3)").all_inner_texts()))
        assert normals == sorted(normals, reverse=descending)


def test_a_place_is_chosen_in_the_table_or_on_the_map(page, folder):
    page.click("tbody tr:has-text('北京')")
    assert page.inner_text("#chosen h3").startswith("北京市观象台, June to September 2011")
    assert (
        page.locator("#curve path.forecast").count() == page.locator("#curve path.usual").count() == 2
    )  # with the key
    assert page.locator("#past circle title").count() >= 10
    page.fill("#threshold", "400")
    passing = pd.read_csv(folder / "exceedance.csv").set_index("station").probability[NAMES[1]]
    assert float(page.inner_text("output").split("%")[0].strip("<>")) == pytest.approx(100 * passing, abs=1.5)

    # The pin of the station that turns dry must lie on its brown marker.
    page.click("tbody tr:has-text('onerror')")
    pin = page.locator("#summary .pin")
    pin.screenshot(path=folder / "pin.png")
    with Image.open(folder / "pin.png") as image:
        red, _, blue = image.convert("RGB").getpixel((11, 11))
    assert red > blue + 40
    page.click("tbody tr:has-text('Also noisy')")
    assert page.locator("#curve path.forecast").count() == 0
    page.click("tbody tr:has-text('onerror')")
    pin.scroll_into_view_if_needed()
    spot = pin.bounding_box()
    page.evaluate("choose(0)")
    page.mouse.click(spot["x"] + 11, spot["y"] + 11)
    assert page.inner_text("#chosen h3").startswith(ODD_NAME)


def test_the_summary_prints_on_two_sheets_at_most(page):
    page.fill("#search", "nowhere")
    sheets = printed(page)
    assert len(sheets) <= 2
    assert all(words in " ".join(sheets) for words in ("Can it be trusted?", "Also noisy", "Wetter", "no skill"))
    page.check("#print-all")
    assert "Terms and method" in " ".join(printed(page))


def test_many_seasons_and_thresholds_fit_the_screen_and_two_sheets(browser, rain, trained, tmp_path):
    several = trained(rain, season=None, seasons=["JJA", "JAS", "ASO", "NDJ"], leads=[6], split="holdout")
    with only_the_first_figure():
        path = several.forecast(as_of="2010-05", exceed=[100, 200, 300, 400]).report(tmp_path)
    with opened(browser, path, 760) as page:
        assert not overflows(page)
        page.set_viewport_size({"width": PHONE, "height": 900})
        assert not overflows(page)
        assert page.locator("#summary .map").count() == 4
        assert "November 2010 to January 2011" in page.inner_text("#summary")
        assert len(printed(page)) <= 2
