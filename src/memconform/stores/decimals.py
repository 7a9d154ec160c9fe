"""Numbers that come as text or as decimals."""

from decimal import Decimal


def number(cell: str) -> float | str:
    """No value here reaches a thousand, so a comma is a decimal mark. Junk is left for admission."""
    try:
        return float(cell.replace(",", "."))
    except ValueError:
        return cell


def exact_number(number: Decimal) -> int | float | str:
    if number == number.to_integral_value():
        return int(number)
    return float(number) if Decimal(repr(float(number))) == number else str(number)
