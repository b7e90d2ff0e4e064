"""Number formats of automatically numbered lists."""

ROMAN_NUMERALS = ((100, "c"), (90, "xc"), (50, "l"), (40, "xl"), (10, "x"), (9, "ix"), (5, "v"))


def format_roman(number: int) -> str:
    numeral = ""
    for value, letters in (*ROMAN_NUMERALS, (4, "iv"), (1, "i")):
        count, number = divmod(number, value)
        numeral += letters * count
    return numeral


def format_letter(number: int) -> str:
    return chr(ord("a") + (number - 1) % 26)
