"""Running a hook's command line as an agent would."""

import os
import re
import subprocess

# All that a shell could trip over and a folder's name may hold.
ODD_FOLDER = "我的 ‘mem’ it's $HOME `x` %PATH%" if os.name == "nt" else """我的 "mem" it's $HOME `x` \\"""

_QUOTE = "['‘-‛]"
_POWERSHELL_WORD = rf" '((?:{_QUOTE}{{2}}|(?!{_QUOTE}).)*)'"


def run_line(line, input):
    """What the line prints. Wine has no PowerShell, so on Windows we read `& 'word' 'word'` by its documented rules."""
    if os.name != "nt":
        return subprocess.check_output(line, shell=True, input=input)
    assert re.fullmatch(f"&(?:{_POWERSHELL_WORD})+", line)
    words = [re.sub(f"{_QUOTE}({_QUOTE})", r"\1", word) for word in re.findall(_POWERSHELL_WORD, line)]
    return subprocess.check_output(words, input=input)
