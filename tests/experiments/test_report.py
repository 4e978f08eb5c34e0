import csv
import json
import re
import shutil
from pathlib import Path
from xml.etree import ElementTree

import pytest

import relift
from relift.errors import ReliftError
from relift.experiments.notes import group_notes

MARKUP = '</script><img src=x onerror="document.title=1"> $\\bad$ {{ 7 }}'
FORMULA = '=HYPERLINK("x", "<b>y</b>")'


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if not program:
        pytest.skip("Chromium is not on PATH")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=program)


@pytest.fixture
def visit(browser):
    """Opens a folder's report offline. It may log no error, and ask for no other file."""
    page, problems = browser.new_page(offline=True), []
    page.on("pageerror", lambda error: problems.append(error))
    page.on("console", lambda message: problems.append(message.text))
    page.on("request", lambda sent: sent.url.endswith("/report.html") or problems.append(sent.url))
    yield lambda folder: page.goto(Path(folder, "report.html").resolve().as_uri()) and page
    page.close()
    assert problems == []


@pytest.fixture
def oddly_named(reference, here):
    """The reference, with markup or a formula wherever a user's words can stand."""
    shutil.copytree(reference.folder, "odd")
    for path in Path("odd").glob("runs/value-function-*/run.json"):
        run = json.loads(path.read_text())
        run |= {"method": FORMULA, "notes": [MARKUP], "rules": [MARKUP]}
        run["settings"][MARKUP] = {MARKUP: MARKUP}
        for replay in run["replays"].values():
            texts = {"action": MARKUP, "state": [MARKUP], "rules": [MARKUP]}
            replay["steps"][0] |= texts | {"values": [[MARKUP, None]]}
        path.write_text(json.dumps(run))
    manifest = json.loads(Path("odd/experiment.json").read_text())
    manifest["fixed"]["source"] = MARKUP
    Path("odd/experiment.json").write_text(json.dumps(manifest))
    return relift.report("odd")


def test_the_page_shows_the_measures_and_switches_plots(reference, visit):
    page = visit(reference.folder)
    row = page.locator("#measures tbody tr").nth(1)
    level = reference["value-function"].measures["final_level"]
    shown = re.findall(r"-?[\d.]+", row.locator("td").nth(3).text_content())
    assert list(map(float, shown)) == pytest.approx(level, abs=0.05)
    assert page.locator("#cost tbody td:first-of-type").all_inner_texts() == ["0", "25"]
    row.hover()
    assert page.locator(".plot:visible .faded").count() == 2
    page.select_option("#curves select", index=1)
    assert "with the source's" in page.locator(".plot:visible").text_content()


def test_the_viewer_steps_through_an_episode(reference, visit):
    page = visit(reference.folder)
    page.select_option("#replay", label="value-function: the knowledge alone")
    replay = reference["value-function"].runs[0].replays["the knowledge alone"]
    for step, frame in zip(replay.steps, replay.frames[:-1], strict=True):
        assert page.inner_text("#action") == step.action
        assert page.locator("#values > div").count() == len(step.values)
        assert page.get_attribute("#frame", "src").endswith(frame)
        page.click("#next")
    assert float(page.inner_text("#action").split()[1]) == pytest.approx(replay.score, rel=0.01)
    assert page.evaluate("document.getElementById('frame').naturalWidth") > 100


def test_markup_stays_text_in_the_page(oddly_named, visit):
    page = visit("odd")
    assert page.title().startswith(f"Relift: {MARKUP}")
    assert page.locator("img").count() == 1
    for part in ("h1", "#notes li", "#rules li", "#action", "#fired", "#values", "#settings"):
        assert MARKUP in page.locator(part).first.text_content()
    assert FORMULA in page.locator("#measures").text_content()


def test_markup_and_formulas_stay_text_in_other_outputs(oddly_named):
    methods = {row[0] for row in csv.reader(Path("odd/curves.csv").read_text().splitlines())}
    assert methods == {"method", "scratch", f"'{FORMULA}"}
    labels = "".join(ElementTree.parse("odd/curves.svg").getroot().itertext())
    assert MARKUP in labels
    assert FORMULA in labels
    assert "<img" not in oddly_named._repr_html_()


def test_notes_that_differ_in_their_figures_are_grouped():
    notes = [
        "Kept candidate 12, which guided 5 of 3,000 episodes.",
        "Kept candidate 1, which guided 1,200 of 3,000 episodes.",
        "Kept candidate 1, which guided 90 of 3,000 episodes.",
        "Dropped go(a1) at -0.5.",
        "Dropped go(a2) at 2.",
        "Dropped go(a1) at -1.25.",
    ]
    assert group_notes(notes) == [
        ("Kept candidate 1, which guided 90 to 1,200 of 3,000 episodes.", 2),
        ("Dropped go(a1) at -1.25 to -0.5.", 2),
        (notes[0], 1),
        (notes[4], 1),
    ]


def test_a_report_is_rebuilt_byte_for_byte(reference, here):
    shutil.copytree(reference.folder, "copy", ignore=shutil.ignore_patterns("report.*", "curves*"))
    relift.report("copy")
    for name in ("report.html", "curves.svg", "curves-shifted.svg", "curves.csv"):
        assert Path("copy", name).read_bytes() == (reference.folder / name).read_bytes()


@pytest.mark.parametrize(
    ("name", "old", "new", "message"),
    [
        ("experiment.json", '"format": 2', '"format": 3', "format 3.*upgrade Relift"),
        ("experiment.json", '"fixed": {', '"fixed": ', r"experiment.json:\d+: the file is damaged"),
        ("experiment.json", '"via"', '"other"', "experiment.json: the file is damaged"),
        ("runs/scratch-2/run.json", '"format":2', '"format":9', "format 9.*upgrade Relift"),
        ("runs/scratch-2/run.json", '"scores":[', '"scores":[NaN,', r"damaged \(scores"),
        ("runs/scratch-2/run.json", '"scores":[', '"scores":[1,', "not as long as the others"),
    ],
)
def test_a_damaged_or_newer_record_is_named(reference, here, name, old, new, message):
    path = Path(shutil.copytree(reference.folder, "copy"), name)
    path.write_text(path.read_text().replace(old, new))
    with pytest.raises(ReliftError, match=message):
        relift.report("copy")
