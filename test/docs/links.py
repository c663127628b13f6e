# test:
"""The manual's links and the paths that it names lead somewhere, and the README lists each page."""
import re
import sys

sys.dont_write_bytecode = True
from manual import PAGES, SOURCE  # noqa: E402

GENERATED = "src/generated"


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def faults_of(page):
    text = page.read_text()
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", text):
        path = page.parent / target if target else page
        if not path.exists():
            yield f"links to {target}, which is not there"
        elif anchor and anchor not in anchors_of(path):
            yield f"links to {target}#{anchor}, which is no heading"
    for path in re.findall(r"`((?:src|test|maint|bench|examples|docs)/[\w./-]*)`", text):
        if not path.startswith(GENERATED) and not (SOURCE / path).exists():
            yield f"names {path}, which is not there"


faults = [f"{page.relative_to(SOURCE)} {fault}" for page in PAGES for fault in faults_of(page)]
faults += [f"the table in README.md lacks docs/{page.name}" for page in SOURCE.glob("docs/*.md")
           if f"](docs/{page.name}) |" not in (SOURCE / "README.md").read_text()]
assert len(PAGES) > 1
sys.exit("\n".join(faults) or None)
