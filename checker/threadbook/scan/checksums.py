"""The check digits of card, account and identity numbers. Each function takes them without spaces."""


def luhn(digits: str) -> bool:
    doubled = (sum(divmod(2 * int(digit), 10)) for digit in digits[-2::-2])
    return (sum(map(int, digits[::-2])) + sum(doubled)) % 10 == 0


def iban(text: str) -> bool:
    return int("".join(str(int(letter, 36)) for letter in text[4:] + text[:4])) % 97 == 1


def routing_number(digits: str) -> bool:
    return _weighted(digits, [3, 7, 1] * 3) % 10 == 0


def nhs_number(digits: str) -> bool:
    return _weighted(digits, list(range(10, 0, -1))) % 11 == 0


def dutch_bsn(digits: str) -> bool:
    return _weighted(digits, [*range(9, 1, -1), -1]) % 11 == 0


def brazilian_cpf(digits: str) -> bool:
    return len(set(digits)) > 1 and all(
        _weighted(digits, list(range(length + 1, 1, -1))) * 10 % 11 % 10 == int(digits[length])
        for length in (9, 10)
    )


def spanish_dni(text: str) -> bool:
    number = text[:-1].translate(str.maketrans("XYZ", "012"))
    return "TRWAGMYFPDXBNJZSQVHLCKE"[int(number) % 23] == text[-1]


def chinese_resident_id(text: str) -> bool:
    total = _weighted(text, [pow(2, power, 11) for power in range(17, 0, -1)])
    return (total + (10 if text[-1] == "X" else int(text[-1]))) % 11 == 1


def _weighted(digits: str, weights: list[int]) -> int:
    return sum(int(digit) * weight for digit, weight in zip(digits, weights, strict=False))
