import re
import runpy

from helpers import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def test_the_settings_page_is_current():
    script = runpy.run_path(ROOT / "scripts/settings_page.py")
    assert script["PAGE"].read_text(encoding="utf-8") == script["page"](), "run scripts/settings_page.py"


def test_every_link_leads_somewhere():
    links = [page.parent / link for page in PAGES for link in re.findall(r"\]\(([^)#:]+)[)#]", page.read_text("utf-8"))]
    assert links and [link for link in links if not link.exists()] == []
