"""Checks the outputs that the tutorial and the how-to pages quote.

Each line of a `text` block must be printed by an example that its page names, apart from spacing
and last digits. The argument is a folder with each example's output, as NAME.txt.
"""

import re
import sys
from pathlib import Path

BLOCK = re.compile(r"^```text\n(.*?)^```", re.MULTILINE | re.DOTALL)
EXAMPLE = re.compile(r"examples/(?:run )?(\w+)")
TOKEN = re.compile(r"(-?\d+(?:\.(\d+))?(?:e([-+]?\d+))?)|[^\W\d]+|\S")


def agrees(quoted: re.Match[str], printed: re.Match[str]) -> bool:
    """Numbers with decimals may differ by one in the last place, or by a part in a thousand."""
    if not (quoted[2] and printed[1]):
        return quoted[0] == printed[0]
    last_place = 10.0 ** (int(quoted[3] or 0) - len(quoted[2]))
    value = float(quoted[1])
    return abs(value - float(printed[1])) <= max(1.01 * last_place, 1e-3 * abs(value))


def is_printed(line: str, printed: list[re.Match[str]]) -> bool:
    quoted = list(TOKEN.finditer(line))
    return line.strip() == "..." or any(
        all(agrees(token, printed[start + i]) for i, token in enumerate(quoted))
        for start in range(len(printed) - len(quoted) + 1)
    )


def main(outputs: Path) -> int:
    checked = failed = 0
    for page in [Path("docs/tutorial.md"), *sorted(Path("docs/how-to").glob("*.md"))]:
        text = page.read_text()
        files = [outputs / f"{name}.txt" for name in set(EXAMPLE.findall(text))]
        printed = list(TOKEN.finditer("".join(f.read_text() for f in files if f.exists())))
        for block in BLOCK.finditer(text):
            for number, line in enumerate(block[1].splitlines(), 1):
                checked += 1
                if not is_printed(line, printed):
                    place = text.count("\n", 0, block.start(1)) + number
                    print(f"{page}:{place}: no example of this page prints: {line}")
                    failed += 1
    print(f"Checked {checked} lines of output, of which {failed} are wrong")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
