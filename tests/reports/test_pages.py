"""report.html and explanation.html in a browser: their content, at both widths and in print."""

import re

import pytest

from sstcast.plots import page as pages
from sstcast.verify.definitions import DEFINITIONS
from tests.browser import DESKTOP, PHONE, opened, overflows, printed
from tests.known_seas import PACIFIC, rain, trained

pytestmark = pytest.mark.slow
NAMES = ["内蒙古自治区呼伦贝尔市鄂温克族自治旗", "<script>alert(1)</script>" + "Llanfairpwllgwyngyll" * 3]
PRINTED_WIDTH = 680  # pixels between the margins of A4


@pytest.fixture(scope="module")
def written(tmp_path_factory):
    """The folder of both pages, and the sentence of the API."""
    folder = tmp_path_factory.mktemp("pages")
    target = rain(-PACIFIC, PACIFIC, names=NAMES) * 1000  # so that the numbers are long
    run = trained(target, model="ridge", extractor_modes=3, probabilities=True)
    found = run.explain(selection_repeats=0, shap_background=4)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(pages, "PRINT_DPI", 30)
        run.audit(surrogates=19).report(folder)
        found.report(folder)
    return folder, found.sentence


def test_the_report_opens_with_one_verdict_and_defines_every_score(browser, written):
    with opened(browser, written[0] / "report.html") as page:
        assert page.locator(".verdict").count() == 1
        assert page.inner_text(".verdict .answer") == "seasonal-eofp-ridge has skill."
        assert "The audit and the interval agree" in page.inner_text(".verdict")
        assert "observations" not in page.inner_text("body")
        for table in page.locator(".scroll:has(table)").all()[:-1]:
            scores = set(table.locator("th").all_text_contents()) - {"rank", "run", "preparation", "station"}
            terms = table.locator("xpath=following-sibling::*[1]").locator("dt").all_text_contents()
            assert scores == set(terms)
        assert "by more than luck at all of the 2" in page.inner_text(".verdict")
        assert set(NAMES) < set(page.locator("td").all_text_contents())
        assert DEFINITIONS["msss"].meaning in page.inner_text("body")


def test_the_explanation_opens_with_the_sentence_and_maps_its_predictors(browser, written):
    folder, sentence = written
    with opened(browser, folder / "explanation.html") as page:
        assert page.inner_text(".verdict .answer") == sentence
        assert all(name in sentence for name in NAMES)
        assert re.search(r"eof\d \((warm|cool) central and eastern equatorial Pacific", page.inner_text(".verdict"))
        drawn = re.findall(r"figures/([\w-]+)\.png", page.inner_text("body"))
        assert {"all-years", "places", "patterns", "sensitivity-mean"} < set(drawn)


@pytest.mark.parametrize("name", ["report.html", "explanation.html"])
def test_a_page_can_be_read_at_any_width_and_in_print(browser, written, name):
    cut_off = "[...document.querySelectorAll('.scroll')].some(box => box.scrollWidth > box.clientWidth + 1)"
    with opened(browser, written[0] / name) as page:
        assert page.locator(".verdict + nav").count() == 1
        links = {link.get_attribute("href"): link.inner_text() for link in page.locator("nav a").all()}
        assert [page.inner_text(address) for address in links] == page.locator("h2[id], h3").all_inner_texts()
        assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
        cells = page.locator("th, td").all_text_contents()
        for width, media in ((DESKTOP, "screen"), (PHONE, "screen"), (PRINTED_WIDTH, "print")):
            page.set_viewport_size({"width": width, "height": 900})
            page.emulate_media(media=media)
            assert not overflows(page)
            assert not page.evaluate(cut_off)
        sheets = printed(page)
        assert "Contents" in sheets[0]
        on_paper = "".join("".join(sheets).split())
        assert [number for cell in cells for number in re.findall(r"\d+\.\d+", cell) if number not in on_paper] == []


def test_a_map_that_would_be_blank_is_left_out(browser, tmp_path):
    run = trained(rain(PACIFIC), model="lr", model_p_enter=1e-300, extractor_modes=2, split_first=2001)
    with opened(browser, run.explain(selection_repeats=0).report(tmp_path)) as page:
        assert "No predictor was chosen in any of the 20 test years" in page.inner_text(".verdict")
        assert [path.stem for path in tmp_path.glob("figures/*.png")] == ["all-years"]
