"""Any character in LaTeX, such that a document compiles whatever its engine and packages.

The commands are pylatexenc's. Which of them exist is known only when the document is compiled,
so a letter that may lack its command or its font is handed to a macro that finds out.
"""

import re
import unicodedata
from functools import cache

from pylatexenc.latex2text import LatexNodes2Text
from pylatexenc.latexencode import get_builtin_uni2latex_dict

MACRO = r"""% \nbletter{character}\command{code} prints the character if the font has it, or else
% the code, in a font encoding that has its command, or else a question mark.
\providecommand\nbletter[3]{{\ifnum0\ifdefined\Umathchar\iffontchar\font`#1 1\fi\fi>0 #1%
\else\ifcsname\csname f@encoding\endcsname\string#2\endcsname#3%
\else\ifcsname T1\string#2\endcsname\fontencoding{T1}\selectfont#3%
\else\ifcsname T2A\string#2\endcsname\fontencoding{T2A}\selectfont#3%
\else\ifdefined#2#3\else?\fi\fi\fi\fi\fi}}%
"""
_EVERYWHERE = "±−–—‘’“”…∘•"  # our own tables have these, and every document can set them
_COMMAND = re.compile(r"\\[A-Za-z]+")


@cache
def letter(character: str) -> str:
    """Return the LaTeX for one character."""
    if character.isspace() or not character.isprintable():
        return " "
    if character in "[]*`":  # they could be options of \\, or half a ligature
        return f"{{{character}}}"
    code = _code(character)
    one_accent = re.fullmatch(r"\\[^kt]\{\w\}", code)  # the default fonts have all but the ogonek
    if character.isascii() or character in _EVERYWHERE or one_accent:
        return code + "{}" * bool(re.search(r"\\[A-Za-z]+$", code))
    *_, needed = r"\relax", *_COMMAND.findall(code)
    return rf"\nbletter{{{character}}}{needed}{{{code}}}"


def untypeset(text: str) -> str:
    """Return the characters for which pdflatex has no command."""
    return "".join(c for c in text if c != "?" and letter(c).endswith("{?}"))


def _code(character: str) -> str:
    if own := {"|": r"\textbar", "•": r"$\bullet$"}.get(character):  # not a dash, nor a bitmap
        return own
    if character.isascii():
        return get_builtin_uni2latex_dict().get(ord(character), character)
    base, *marks = list(unicodedata.normalize("NFD", character))
    if base.isascii() and marks:  # composed here, since the table has slips such as ú for ű
        for mark in marks:
            base = f"\\{_accents()[mark]}{{{base}}}" if mark in _accents() else "?"
        return "?" if "?" in base else base
    code = get_builtin_uni2latex_dict().get(ord(character), "?")
    if not marks and re.match(r"\\[=.]", code):  # an accent for a stroke, as in ħ, misspells
        return "?"
    if re.search(r"\\(boldsymbol|leadsto|sqsu[bp]set)\b", code):  # errors without a package
        return "?"
    bare_mathematics = re.match(r"\\(acute|flat|natural|sharp|varepsilon|Upsilon)", code)
    return rf"\ensuremath{{{code}}}" if bare_mathematics else code


@cache
def _accents() -> dict[str, str]:
    """Return the name of the command for each combining accent."""
    read = LatexNodes2Text().latex_to_text
    names = {unicodedata.normalize("NFD", read(rf"\{n}{{x}}"))[-1]: n for n in "`'^~=.\"urHvdckb"}
    return names | {"\N{COMBINING COMMA BELOW}": "textcommabelow"}
