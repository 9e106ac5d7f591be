"""Finding personal data: cards, bank accounts, national ids, mail addresses and phone numbers."""

import hashlib
import re
from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

from threadbook.base.patterns import lazy_pattern
from threadbook.scan.hits import Hit, line_numbers, without_overlaps
from threadbook.scan.prefilter import matches_near, scan_with_utf16, text_before, value_of
from threadbook.scan.triggers import SMALL_LETTERS, compiled

CONTACT_KINDS = frozenset({"email", "phone"})

# A number must not be part of a word, a path, a decimal fraction or a longer number.
_START = r"(?<![\w/#%+@$-])(?<!\w\.)(?<!\d[,:])"
_END = r"(?![\w/@]|[.,:-]\d|-\w|\.[a-z])"
_ISSUERS = lazy_pattern(
    rb"4\d{15}|(?:5[1-5]\d\d|222[1-9]|22[3-9]\d|2[3-6]\d\d|27[01]\d|2720)\d{12}|3[47]\d{13}"
    rb"|(?:6011|64[4-9]\d|65\d\d|62\d\d|352[89]|35[3-8]\d)\d{12}|3(?:0[0-5]|[68]\d)\d{11}"
)
_NUMBERS = b"0123456789.- \t\r\n\\"
_WHOLE_NUMBER = lazy_pattern(rb"(?<!\d{4} )\b(?:\d{4}(?: \d{4}){3}|\d{4} \d{6} \d{4,5}|\d{14,16})\b")
_IBAN_LENGTHS = {
    15: "NO",
    16: "BE",
    18: "DK FI FO GL NL",
    19: "MK SI",
    20: "AT BA EE KZ LT LU XK",
    21: "CH HR LI LV",
    22: "BG BH CR DE GB GE IE ME RS VA",
    23: "AE GI IL IQ",
    24: "AD CZ ES MD PK RO SA SE SK TN VG",
    25: "PT",
    26: "IS TR",
    27: "FR GR IT MC MR SM",
    28: "AL AZ BY CY DO GT HU LB PL",
    29: "BR EG PS QA UA",
    30: "JO KW MU",
    31: "MT",
}
_IBAN = "|".join(
    rf"(?:{countries.replace(' ', '|')})\d\d(?: ?[A-Z0-9]){{{length - 4}}}"
    for length, countries in _IBAN_LENGTHS.items()
)
_ID_LABEL = lazy_pattern(
    rb"(?:(?<![A-Za-z])(?i:id|isbn|issn|doi|order|invoice|ticket|serial|part|sku|build|version|time|timestamp"
    rb"|ts|seed|size|hash|tracking|ref)|[a-z]I[dD])s?(?: (?:no|number))?\W{1,5}$"
)
_IMPERSONAL_ADDRESS = lazy_pattern(
    rb"(?i)^(?:git|hg|root|ubuntu|ec2-user|user(?:name)?\d?|you|your[\w.-]*|name|e?mail|foo|test|someone"
    rb"|first[\w.]*last\w*|mailer-daemon)@|no[_.-]?reply|do[_.-]?not[_.-]?reply"
    rb"|[@.](?:example|domain|your[\w-]*|my-?(?:company|domain)|company|foo|bar|host|test|openssh|libssh)\.[\w.]+$"
    rb"|\.(?:example|test|invalid|localhost|local|localdomain|internal|lan|gserviceaccount\.com|amazonaws\.com"
    rb"|png|jpe?g|gif|svg|webp|avif|ico|pdf|js|mjs|ts|tsx|css|json|ya?ml|toml|txt|html?|md|py|rb|go|sh|tgz|gz|zip"
    rb"|service|socket|timer|target|patch|lock)$|@(?:v?\d+[.x])"
)
_MESSAGE_ID = lazy_pattern(rb"(?:19|20)\d\d(?:[A-Z][a-z]{2}\d\d?\.\d{6}|\d{8,10})[.-]")
_CALL = r"phone|tel|telephone|telefon|mobile|cell|fax|whatsapp|call(?: [a-z]+)? (?:on|at)"
_SSN = "a US Social Security number"

# Numbers are searched for in the text's outline, where digits are 0, capitals A and other letters a.
_OUTLINE = bytes.maketrans(
    b"0123456789" + SMALL_LETTERS + SMALL_LETTERS.upper(), b"0" * 10 + b"a" * 26 + b"A" * 26
)
# A number of six digits or more that is neither a date nor a decimal fraction.
_NUMBER = lazy_pattern(
    rb"0(?<!00)(?<!0\.0)(?!000-00-00(?![0-])|0{0,3}+\.0++(?![ .()/-]{1,2}0))(?:[ .()/-]{0,3}+0){5,200}+"
)
_AROUND_NUMBER = 32
_LONGEST_NAME = 50
_ADDRESS = lazy_pattern(rb"@(?<=\w@)[A-Za-z0-9-]++\.[A-Za-z0-9]")


class _Detail(NamedTuple):
    """How one kind of personal detail is written. `pattern` and `accept` are like those of a `Shape`."""

    kind: str
    label: str
    pattern: str
    accept: Callable[[re.Match[bytes]], bool]
    outline: str = ""
    """The pattern is tried at a number if this matches the outline there."""
    name: str = ""
    """The pattern is tried at a number if this matches the lower-case text before it."""


def _valid_luhn(digits: str) -> bool:
    doubled = (sum(divmod(2 * int(digit), 10)) for digit in digits[-2::-2])
    return (sum(map(int, digits[::-2])) + sum(doubled)) % 10 == 0


def _valid_iban(text: str) -> bool:
    return int("".join(str(int(letter, 36)) for letter in text[4:] + text[:4])) % 97 == 1


def _valid_routing_number(digits: str) -> bool:
    return _weighted(digits, [3, 7, 1] * 3) % 10 == 0


def _valid_nhs_number(digits: str) -> bool:
    return _weighted(digits, list(range(10, 0, -1))) % 11 == 0


def _valid_dutch_bsn(digits: str) -> bool:
    return _weighted(digits, [*range(9, 1, -1), -1]) % 11 == 0


def _valid_brazilian_cpf(digits: str) -> bool:
    return len(set(digits)) > 1 and all(
        _weighted(digits, list(range(length + 1, 1, -1))) * 10 % 11 % 10 == int(digits[length])
        for length in (9, 10)
    )


def _valid_spanish_dni(text: str) -> bool:
    number = text[:-1].translate(str.maketrans("XYZ", "012"))
    return "TRWAGMYFPDXBNJZSQVHLCKE"[int(number) % 23] == text[-1]


def _valid_chinese_resident_id(text: str) -> bool:
    total = _weighted(text, [pow(2, power, 11) for power in range(17, 0, -1)])
    return (total + (10 if text[-1] == "X" else int(text[-1]))) % 11 == 1


def _weighted(digits: str, weights: list[int]) -> int:
    return sum(int(digit) * weight for digit, weight in zip(digits, weights, strict=False))


def _compact(match: re.Match[bytes]) -> str:
    """Return the matched value in upper case and without separators, as the checksums take it."""
    return re.sub(r"[ .()/-]", "", value_of(match).decode()).upper()


def _before(match: re.Match[bytes]) -> bytes:
    return text_before(match, 40)


def _checked(check: Callable[[str], bool]) -> Callable[[re.Match[bytes]], bool]:
    return lambda match: check(_compact(match))


def _lacks_id_label(match: re.Match[bytes]) -> bool:
    """Return whether the number does not follow a label such as `order` or `ISBN`, which would explain it."""
    before = _before(match)
    return not _ID_LABEL.search(before) or bool(
        re.search(rb"(?i)(?:tax|national|personal|caller).id", before)
    )


def _could_be_card(digits: str) -> bool:
    return bool(_ISSUERS.fullmatch(digits.encode())) and _valid_luhn(digits)


def _is_among_numbers(match: re.Match[bytes]) -> bool:
    """Return whether it is part of a run such as a drawing's coordinates, and not of a list of cards."""
    before = text_before(match, 160)
    before, after = before[len(before.rstrip(_NUMBERS)) :], match.string[match.end() : match.end() + 160]
    others = before + b"\n" + after[: len(after) - len(after.lstrip(_NUMBERS))]
    if any(_could_be_card(number.decode().replace(" ", "")) for number in _WHOLE_NUMBER.findall(others)):
        return False
    return len(others.split()) >= 10  # more than a phone number, an expiry date and a code


def _is_card(match: re.Match[bytes]) -> bool:
    if not _could_be_card(_compact(match)):
        return False
    if re.search(rb"(?i)card|visa|amex|\bcc|\bpan\b", _before(match)):
        return True
    # One long number in ten passes Luhn's check, so those in code and data are left alone.
    in_data = value_of(match).isdigit() and re.search(
        rb"""(?:[=\[(*]|":) ?\Z|(?<![A-Za-z.])\.\Z""", _before(match)
    )
    in_data = in_data or re.search(rb"(?<!\d)\d{4}[ -]\Z", _before(match))
    return (
        _lacks_id_label(match) and not in_data and not (b" " in value_of(match) and _is_among_numbers(match))
    )


def _is_email(match: re.Match[bytes]) -> bool:
    if _IMPERSONAL_ADDRESS.search(value_of(match)) or _MESSAGE_ID.match(value_of(match)):
        return False
    return not re.search(
        rb"(?://\S*|\b(?:ssh|scp|sftp|rsync)(?: -\S++(?: [^\s-]\S*+)?)* )\Z", text_before(match, 300)
    )


def _is_phone(match: re.Match[bytes]) -> bool:
    value = value_of(match)
    digits = _compact(match).lstrip("+")
    is_other = re.fullmatch(
        rb"\d{4}-\d\d-\d\d.*|\+?\d+\.\d+|\d{1,3}(?:\.\d{1,3}){3}|\+\d{1,3}(?: 000)+", value
    )
    return 7 <= len(digits) <= 15 and len(set(digits)) > 2 and not is_other


def _is_international_phone(match: re.Match[bytes]) -> bool:
    digits = _compact(match)[1:]
    if not _is_phone(match) or len(digits) < 10 or (digits[0] in "17" and len(digits) != 11):
        return False
    # At the start of a line, an unbroken number after a plus is a line of a diff.
    return not (value_of(match)[1:].isdigit() and (len(digits) < 11 or _before(match).endswith(b"\n")))


def _number(
    kind: str, label: str, outline: str, pattern: str, accept: Callable[[re.Match[bytes]], bool]
) -> _Detail:
    """Describe a number that is recognised by its own form."""
    return _Detail(kind, label, f"{_START}({pattern}){_END}", accept, outline=outline)


def _named(kind: str, label: str, name: str, pattern: str, check: Callable[[str], bool] = bool) -> _Detail:
    """Describe a number that counts only after its name."""
    lead = rf"(?i:(?:{name})(?:[ _]?(?:number|no|nr))?(?: is)?)[ .:=#*_\"'\\|]{{1,8}}"
    return _Detail(kind, label, f"(?<![A-Za-z]){lead}({pattern}){_END}", _checked(check), name=name)


_EMAIL = _Detail(
    "email",
    "an email address",
    r"(?<![A-Za-z0-9.%+@/-])(?<![A-Za-z0-9]_)([A-Za-z0-9][\w.%+-]{0,63}+@(?:[A-Za-z0-9-]{1,63}+\.){1,6}"
    r"(?:[a-z]{2,12}|[A-Z]{2,6}))(?![A-Za-z0-9@(-]|[._][A-Za-z0-9]|:[\w/~])",
    _is_email,
)
_DETAILS = (
    _Detail("iban", "an IBAN", rf"\b({_IBAN})\b", _checked(_valid_iban), outline="AA00 ?[A0]{4} ?0"),
    _number("card", "a payment card number", "0000(?:[ -]0000){3}", r"[2-6]\d{3}(?:[ -]\d{4}){3}", _is_card),
    _number(
        "card",
        "a payment card number",
        "0000[ -]0{6}[ -]0000|0{14}",
        r"3\d{3}[ -]\d{6}[ -]\d{4,5}|[2-6]\d{13,15}",
        _is_card,
    ),
    _named("bank", "a bank routing number", "routing|aba", r"\d{9}", _valid_routing_number),
    _named("bank", "a bank sort code", "sort[ _]code", r"\d\d[ -]?\d\d[ -]?\d\d"),
    _named(
        "bank", "a bank account number", "bank[ _]account|checking[ _]account|savings[ _]account", r"\d{6,17}"
    ),
    _named("bank", "a bank account number", "account[ _](?:number|no)", r"\d{8,10}"),
    _named("national-id", _SSN, "ssn|social[ _]security", r"\d{3}[ -]?\d\d[ -]?\d{4}"),
    _number(
        "national-id",
        _SSN,
        "000-00-0000",
        r"[0-8]\d\d-\d\d-\d{4}",
        lambda match: _lacks_id_label(match) and not re.search(rb"^000|^666|-00-|0000$", value_of(match)),
    ),
    _number(
        "national-id",
        "a UK National Insurance number",
        "AA ?00 ?00 ?00 ?A",
        r"[A-CEGHJ-PR-TW-Z][A-CEGHJ-NPR-TW-Z] ?\d\d ?\d\d ?\d\d ?[A-D]",
        _lacks_id_label,
    ),
    _named("national-id", "an NHS number", "nhs", r"\d{3}[ -]?\d{3}[ -]?\d{4}", _valid_nhs_number),
    _named(
        "national-id",
        "a Canadian Social Insurance Number",
        "sin|social[ _]insurance",
        r"\d{3}[ -]?\d{3}[ -]?\d{3}",
        _valid_luhn,
    ),
    _named("national-id", "a Dutch citizen service number", "bsn", r"\d{9}", _valid_dutch_bsn),
    _number(
        "national-id",
        "a Brazilian CPF",
        r"000\.000\.000-00",
        r"\d{3}\.\d{3}\.\d{3}-\d\d",
        _checked(_valid_brazilian_cpf),
    ),
    _number(
        "national-id", "a Spanish DNI or NIE", "[0A]0{7}A", r"[\dXYZ]\d{7}[A-Z]", _checked(_valid_spanish_dni)
    ),
    _number(
        "national-id",
        "a Chinese resident id",
        "0{17}",
        r"[1-8]\d{5}(?:19|20)\d\d(?:0[1-9]|1[0-2])[0-3]\d{4}[\dX]",
        _checked(_valid_chinese_resident_id),
    ),
    _EMAIL,
    _Detail(
        "phone",
        "a phone number",
        rf"(?<![\w+=/)*-])(\+[1-9](?:[ .-]?\(\d{{1,4}}\)|[ .-]?\d){{5,14}}+){_END}",
        _is_international_phone,
        outline=r"\+0[0 ().-]{8}",
    ),
    _number(
        "phone",
        "a phone number",
        r"000(?:\) ?|[.-])000[ .-]0000",
        r"(?:1[ -])?(?:\([2-9]\d\d\) ?\d{3}[ .-]|[2-9]\d\d-\d{3}-|[2-9]\d\d\.\d{3}\.)\d{4}",
        _lacks_id_label,
    ),
    _number(
        "phone",
        "a phone number",
        "00000 000 ?000|000 0000 0000",
        r"0[17]\d{3} \d{3} ?\d{3}|020 [378]\d{3} \d{4}",
        _lacks_id_label,
    ),
    _Detail(
        "phone",
        "a phone number",
        rf"(?<![A-Za-z])(?i:(?:{_CALL})(?:[ _]number)?(?: is)?)[ .:=*\"'|]{{1,8}}"
        rf"(\(?\d(?:\)?[ ./-]?\d){{6,14}}+){_END}",
        _is_phone,
        name=_CALL,
    ),
)
_ANY_NAME = "|".join(detail.name for detail in _DETAILS if detail.name)
_ANY_OUTLINE = "|".join(detail.outline for detail in _DETAILS if detail.outline)


def find_personal(data: bytes) -> list[Hit]:
    """Return every personal detail in `data`, which may be any bytes, in order and with no overlaps."""
    return scan_with_utf16(_scan, data)


@lru_cache(4096)
def _ranks_by_outline(outline: bytes) -> list[int]:
    """Return the ranks of the details that a number with this outline may be."""
    if not compiled(_ANY_OUTLINE).search(outline):
        return []
    details = enumerate(_DETAILS)
    return [rank for rank, detail in details if detail.outline and compiled(detail.outline).search(outline)]


def _ranks_by_name(before: bytes) -> list[int]:
    """Return the ranks of the details that a number may be after the lower-case text `before`."""
    if not compiled(_ANY_NAME).search(before):
        return []
    return [
        rank for rank, detail in enumerate(_DETAILS) if detail.name and compiled(detail.name).search(before)
    ]


def _places(data: bytes) -> dict[int, list[int]]:
    """Return the ascending offsets at which each detail may be, by its rank."""
    places: dict[int, list[int]] = {}
    if ord("@") in data and (addresses := [match.start() for match in _ADDRESS.finditer(data)]):
        places[_DETAILS.index(_EMAIL)] = addresses
    outline = data.translate(_OUTLINE)
    for number in _NUMBER.finditer(outline):
        start, end = number.span()
        ranks = _ranks_by_outline(outline[max(0, start - _AROUND_NUMBER) : end + _AROUND_NUMBER])
        for rank in ranks + _ranks_by_name(data[max(0, start - _LONGEST_NAME) : start].lower()):
            places.setdefault(rank, []).extend((start, end))
    return places


def _scan(data: bytes) -> list[Hit]:
    places = _places(data)
    if not places:
        return []
    spans = without_overlaps(
        span
        for rank, offsets in places.items()
        for span, _ in matches_near(data, offsets, _DETAILS[rank].pattern, _DETAILS[rank].accept, rank)
    )
    hits = []
    for span, line in zip(spans, line_numbers(data, (span.start for span in spans)), strict=True):
        detail = _DETAILS[span.rank]
        digest = hashlib.sha256(span.value).hexdigest()
        hits.append(Hit(detail.kind, detail.label, line, span.start, span.end, digest, value=span.value))
    return hits
