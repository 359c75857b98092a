"""Checks that each link in README.md and docs/ leads to a file, and to a heading if it names one.

A row of docs/equations.md that starts with equations' numbers must link to code that cites them.
"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

CODE = re.compile(r"^ *```.*?^ *```", re.MULTILINE | re.DOTALL)
LINK = re.compile(r"\]\((?!https?:)([^)#\s]*)(?:#([^)\s]+))?\)")
EQUATION = re.compile(r"\b\d\.\d+\b")


def anchors(page: Path) -> set[str]:
    headings = re.findall(r"^#+ (.*)", CODE.sub("", page.read_text()), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def faults(page: Path) -> Iterator[str]:
    for line in CODE.sub("", page.read_text()).splitlines():
        is_equation = page.name == "equations.md" and line.startswith("|")
        equations = EQUATION.findall(line.split("|")[1]) if is_equation else []
        for name, anchor in LINK.findall(line):
            target = page.parent / name if name else page
            if not target.exists():
                yield f"there is no {name}"
            elif anchor and anchor not in anchors(target):
                yield f"{target.name} has no heading #{anchor}"
            elif target.suffix == ".hpp":
                cited = EQUATION.findall(target.read_text())
                yield from (f"{name} does not cite {e}" for e in equations if e not in cited)


if __name__ == "__main__":
    pages = [Path("README.md"), *sorted(Path("docs").rglob("*.md"))]
    found = [f"{page}: {fault}" for page in pages for fault in faults(page)]
    print(*found, f"Checked the links of {len(pages)} pages: {len(found)} are wrong", sep="\n")
    sys.exit(1 if found else 0)
