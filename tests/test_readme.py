import re
from pathlib import Path

from semwire.home import Home
from semwire.local import LocalLink

ROOT = Path(__file__).parents[1]


def test_the_example_prints_what_it_shows(capsys):
    readme = (ROOT / "README.md").read_text("utf-8")
    (example,) = re.findall(r"^```python\n(.*?)^```", readme, re.DOTALL | re.MULTILINE)
    exec(example, {})
    assert capsys.readouterr().out.strip() == example.rpartition("# ")[2].strip()


def test_a_fitted_home_makes_a_link(fitted_home, flights):
    with Home(fitted_home).log(create=False) as log:
        reception = LocalLink.fitted(log.replica(), snr_db=10, seed=0).send(flights[:8]).reception
    assert [received.fact for received in reception.facts] == flights[:8]


def test_links_between_pages_lead_somewhere():
    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]:
        for target in re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text("utf-8")):
            assert (page.parent / target).exists(), f"{page.name} links to {target}"
