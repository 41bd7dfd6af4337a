"""A workbook's number as its sheet shows it, with two exceptions that keep it from being misread.

No digit is rounded away: a rating of 3.5 does not become 4. And what depends on the reader's country is written one
way: dates as 2026-03-04, times of 24 hours, a decimal point, and no separator in a bare 1234.
"""

import re
from datetime import datetime, timedelta
from decimal import Decimal
from fractions import Fraction
from functools import lru_cache

BUILT_IN = {
    1: "0",
    2: "0.00",
    3: "#,##0",
    4: "#,##0.00",
    9: "0%",
    10: "0.00%",
    11: "0.00E+00",
    12: "# ?/?",
    13: "# ??/??",
    **dict.fromkeys([14, 15, 16, 17, 27, 28, 29, 30, 31, 36, 50, 51, 54, 57, 58], "yyyy-mm-dd"),
    18: "hh:mm",
    19: "hh:mm:ss",
    20: "h:mm",
    21: "h:mm:ss",
    22: "yyyy-mm-dd hh:mm",
    32: "h:mm",
    33: "h:mm:ss",
    39: "#,##0.00",
    40: "#,##0.00",
    45: "mm:ss",
    46: "[h]:mm:ss",
    47: "mm:ss.0",
}
"""The formats that a workbook names by number alone (ECMA-376, 18.8.30)."""

TOKEN = re.compile(r'"[^"]*"|\\.|[_*].|\[[^\]]*\]|general|am/pm|a/p|e[+-]|.', re.IGNORECASE | re.DOTALL)
ELAPSED = re.compile(r"\[(h+|m+|s+)\]", re.IGNORECASE)
DIGITS = ("0", "#", "?")


def shown(written: str, code: str, from_1904: bool = False) -> str | None:
    """`written` is the number as the file has it, and `code` its format. None where it is no number or no date."""
    if code in ("", "General") and written.isdigit():  # most cells, which need no work
        return written
    try:
        # Excel keeps 15 digits. Other programs write longer whole numbers, such as ids, exactly.
        number = Decimal(written if written.lstrip("-").isdigit() else f"{float(written):.15g}")
        tokens, marks = _parsed(code)
        if not number.is_finite():
            return None
        if re.search("[ymdhs]", marks):
            return _moment(float(written), marks, from_1904)
        return _number(number, tokens, marks)
    except (ValueError, ArithmeticError):
        return None


@lru_cache(maxsize=1000)
def _parsed(code: str) -> tuple[list[str], str]:
    """The format for positive numbers, in pieces, and those of them that are not mere text."""
    tokens = TOKEN.findall(code[:255])
    tokens = tokens[: tokens.index(";")] if ";" in tokens else tokens
    marks = (token for token in tokens if len(token) == 1 or ELAPSED.fullmatch(token) or token[0] in "eE")
    return tokens, "".join(marks).lower() + ("!" if {"am/pm", "a/p"} & set(map(str.lower, tokens)) else "")


def _moment(days: float, marks: str, from_1904: bool) -> str:
    decimals = min(len(found[1]), 3) if (found := re.search(r"s\]?\.(0+)", marks)) else 0
    ticks = round(abs(days) * 86400 * 10**decimals)
    whole, fraction = divmod(ticks, 10**decimals)
    seconds = f"{whole % 60:02}" + (f".{fraction:0{decimals}}" if decimals else "")
    rest, sign = f":{seconds}" if "s" in marks else "", "-" if days < 0 else ""
    if elapsed := ELAPSED.search(marks):
        width = len(elapsed[1])
        hours = f"{whole // 3600:0{width}}" + (f":{whole // 60 % 60:02}{rest}" if "m" in marks else "")
        return sign + {"h": hours, "m": f"{whole // 60:0{width}}{rest}", "s": f"{whole}{seconds[2:]}"}[elapsed[1][0]]
    has_time = "h" in marks or "s" in marks
    has_date = "y" in marks or "d" in marks or not has_time
    # Excel counts a 29 February 1900, which there was not.
    start = datetime(1904, 1, 1) if from_1904 else datetime(1899, 12, 31 if 0 <= days < 60 else 30)
    moment = start + timedelta(seconds=-whole if sign else whole)
    if has_date:
        return moment.date().isoformat() + (f" {moment:%H:%M}{rest}" if has_time else "")
    if "h" not in marks:
        return f"{moment:%M}{rest}"
    return f"{moment.hour:0{2 if 'hh' in marks or '!' in marks else 1}}:{moment:%M}{rest}"


def _number(number: Decimal, tokens: list[str], marks: str) -> str:
    places = [at for at, token in enumerate(tokens) if token in DIGITS or token.lower() == "general"]
    if not places:
        return _general(number)
    sign, size = "-" if number < 0 else "", abs(number).scaleb(2) if "%" in marks else number.copy_abs()
    before, after = _text(tokens[: places[0]]).lstrip(), _text(tokens[places[-1] + 1 :]).rstrip()
    pattern = tokens[places[0] : places[-1] + 1]
    whole, _, decimals = "".join(pattern).lower().partition("e")[0].partition(".")
    if "/" in pattern and "?" in pattern:
        return sign + _fraction(size)
    if "e+" in marks or "e-" in marks:
        digits = max(decimals.count("0"), len(size.normalize().as_tuple().digits) - 1)
        return f"{sign}{before}{float(size):.{digits}E}{after}"
    if size == int(size) and "." not in pattern and _text(pattern).strip("0#?"):
        return sign + before + _filled(str(int(size)), pattern) + after
    text = _general(size)
    if "E" not in text:
        left, _, right = text.partition(".")
        left = f"{int(left):,}" if "," in whole and (before or after) else left.zfill(whole.count("0"))
        text = f"{left}.{right.ljust(decimals.count('0'), '0')}".rstrip(".")
    return sign + before + text + after


def _general(number: Decimal) -> str:
    if not number or -10 < number.adjusted() < 21:
        text = f"{number:f}"
        return (text.rstrip("0").rstrip(".") if "." in text else text) if number else "0"
    return f"{float(number):.15G}" if len(number.normalize().as_tuple().digits) <= 15 else f"{number:f}"


def _fraction(size: Decimal) -> str:
    """Typing 1/2 makes one."""
    near = Fraction(size).limit_denominator(999)
    if abs(near - Fraction(size)) > 1e-12:
        return _general(size)
    whole, part = divmod(near, 1)
    return " ".join(str(piece) for piece in (whole, part) if piece) or "0"


def _filled(digits: str, pattern: list[str]) -> str:
    """For codes such as 000-00-0000."""
    pieces = []
    for token in reversed(pattern):
        if token in DIGITS:
            pieces.append(digits[-1:] or token.strip("#?"))
            digits = digits[:-1]
        else:
            pieces.append(_text([token]))
    return digits + "".join(reversed(pieces))


def _text(tokens: list[str]) -> str:
    """What a format writes beside the digits, such as a currency or a unit."""
    return "".join(map(_literal, tokens))


def _literal(token: str) -> str:
    if token.startswith("[$"):
        return token[2:-1].partition("-")[0]
    if token[0] in '"\\':
        return token[1:].removesuffix('"')
    return "" if len(token) > 1 or token in ",.@" else token
