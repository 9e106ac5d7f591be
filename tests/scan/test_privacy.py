import json

import pytest

from threadbook.scan.privacy import find_personal


def found(text):
    data = text.encode()
    return [(hit.kind, data[hit.start : hit.end].decode()) for hit in find_personal(data)]


@pytest.mark.parametrize(
    ("kind", "lead", "value"),
    [
        ("card", "She paid", "4111 1111 1111 1111"),
        ("card", "valid:", "5555-5555-5555-4444"),
        ("card", "Use", "4242424242424242"),
        ("card", "Amex", "3782 822463 10005"),
        ("iban", "Pay to", "GB82 WEST 1234 5698 7654 32"),
        ("iban", "IBAN", "DE89370400440532013000"),
        ("iban", "IBAN", "FR14 2004 1010 0505 0001 3M02 606"),
        ("bank", "Routing number:", "021000021"),
        ("bank", "sort code", "20-00-00"),
        ("bank", "Account number:", "31926819"),
        ("national-id", "His is", "123-45-6789"),
        ("national-id", "Tax ID:", "123-45-6789"),
        ("national-id", "SSN:", "123456789"),
        ("national-id", "NI", "AB 12 34 56 C"),
        ("national-id", "NHS number", "943 476 5919"),
        ("national-id", "SIN", "046 454 286"),
        ("national-id", "BSN", "111222333"),
        ("national-id", "CPF", "529.982.247-25"),
        ("national-id", "DNI", "12345678Z"),
        ("national-id", "身份证", "11010519491231002X"),
        ("email", "Write to", "nadia.berg+apples@orchard-growers.co.uk"),
        ("email", "Write to", "o_neill@mailbox.org"),
        ("phone", "Ring", "+44 20 7946 0958"),
        ("phone", "Ring", "+1 (415) 555-0132"),
        ("phone", "Ring", "+14155550132"),
        ("phone", "Ring", "(415) 555-0132"),
        ("phone", "Ring", "415-555-0132"),
        ("phone", "Ring", "07700 900123"),
        ("phone", "**Phone:**", "555-0132"),
        ("phone", "Telefon:", "030 23125678"),
    ],
)
def test_personal_details(kind, lead, value):
    assert found(f"{lead} {value}.") == [(kind, value)]
    assert found(f"{lead} {value} TODAY") == [(kind, value)]
    assert found(json.dumps({"content": f"one\n{lead} {value}\ntwo"})) == [(kind, value)]


@pytest.mark.parametrize(
    "text",
    [
        "4111 1111 1111 1112, 9111 1111 1111 1110 and GB83 WEST 1234 5698 7654 32",
        "0.4111111111111111, .4111111111111111, order 4111111111111111, /status/4111111111111111",
        '{"created": 4111111111111111}',
        "2026-05-06, 2026-05-06T10:15:00+02:00, 20260506101500, 1746526500000, 1746526500 +0200",
        "v1.22.333, 10.200.300.4000, 192.168.100.200, 1.0.0+20260506101500",
        "ISBN 978-0-306-40615-7, ISBN 0-306-40615-2, 000-12-3456",
        "7c9e6679-7425-4011-9441-407415190117",
        "git@github.com:a/b.git, ssh://deploy@build.orchard.org/a, ssh deploy@build.orchard.org",
        "nadia@example.com, a@mail.example.org, a@b.test, noreply@orchard.org, 1+a@users.noreply.github.com",
        "pkg@1.2.3, img@2x.png, @scope/pkg@latest, actions/checkout@v4.1.0, getty@tty1.service",
        "postgres://orchard:password@db.orchard.org/apples",
        "Message-ID: <199710091434.HAA00838@orchard.org>",
        "up by +1 000 000 000, or +3.14159265358, @@ -1,5 +1234,6 @@",
    ],
)
def test_no_alarm(text):
    assert found(text) == []


def test_lines_and_order():
    hits = find_personal("é\n<nadia@orchard.org>\n\n4111 1111 1111 1111 12/29\n".encode())
    assert [(hit.kind, hit.line, hit.start) for hit in hits] == [("email", 2, 4), ("card", 4, 24)]


def test_a_run_of_numbers_holds_no_card():
    card = "4111 1111 1111 1111"
    for text in (
        f"2 1 0 2 1 7 50 0 -1 0.000\n\t {card}\n",
        f"4200 900 6450 900 {card} 4200 900\n4 0 1 50",
        f"{'4461 ' * 12}\\\n    {card} 4465",
    ):
        assert found(text) == found(json.dumps(text)) == []


def test_cards_among_their_own_numbers_are_found():
    cards = ["4111 1111 1111 1111", "5555 5555 5555 4444", "3782 822463 10005"]
    assert found("".join(f"{card} 12 29 123\n" for card in cards)) == [("card", card) for card in cards]
    assert ("card", cards[0]) in found(f"020 7946 0958\n{cards[0]}\n12 29 123")


def test_an_address_after_a_command_with_many_options():
    line = "rsync" + " -a" * 80 + " src dest # ask mira@" + "cdefg.org"
    assert [hit.kind for hit in find_personal(line.encode())] == ["email"]
