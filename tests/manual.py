"""The examples in the README and the docs, as a reader would follow them."""

import re

from studies import ROOT


def blocks(page):
    return re.findall(r"^```(sh|python)\n(.*?)^```", (ROOT / page).read_text(), re.MULTILINE | re.DOTALL)


def saved_as(code):
    """A Python example whose first line is a path is a file to save."""
    return (found := re.match(r"# (\S+\.py)\n", code)) and found[1]


def as_script(page):
    lines = ["set -euo pipefail"]
    for language, code in blocks(page):
        if language == "sh":
            lines.append(code)
        elif file := saved_as(code):
            lines.append(f"mkdir -p $(dirname {file}); cat > {file} <<'EXAMPLE'\n{code}EXAMPLE")
        else:
            lines.append(f"python <<'EXAMPLE'\n{code}EXAMPLE")
    return "\n".join(lines)
