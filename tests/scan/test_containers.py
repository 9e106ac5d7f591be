"""Credentials inside office documents, archives and mail, and what happens to files that cannot be read."""

import bz2
import gzip
import hashlib
import io
import tarfile
import zipfile
from email.message import EmailMessage

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fake_secrets import fake
from repo import WHY
from threadbook.scan import containers
from threadbook.scan.files import scan_file

KEY, WORD = fake("npm"), fake("password")
OOXML = 'xmlns="http://schemas.openxmlformats.org/x" xmlns:w="http://schemas.openxmlformats.org/w"'
ODF = 'xmlns:office="urn:oasis:names:tc:opendocument:xmlns:office:1.0"'
PNG = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR"


def zipped(files, method=zipfile.ZIP_DEFLATED):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in files.items():
            archive.writestr(zipfile.ZipInfo(name), content, method)
    return buffer.getvalue()


def tarred(name, content):
    buffer, member = io.BytesIO(), tarfile.TarInfo(name)
    member.size = len(content)
    with tarfile.open(fileobj=buffer, mode="w") as archive:
        archive.addfile(member, io.BytesIO(content))
    return buffer.getvalue()


def office(name, body, namespace=OOXML, more=()):
    parts = {name: body, **dict(more)}
    return zipped({name: f"<root {namespace}>{body}</root>" for name, body in parts.items()})


def paragraph(*runs):
    return f"<w:p>{''.join(f'<w:r><w:rPr><w:b/></w:rPr><w:t>{run}</w:t></w:r>' for run in runs)}</w:p>"


def word_file(text):
    return office("word/document.xml", paragraph("Minutes") + paragraph(*text))


def mail(text, encoding="base64", attachment=None, **options):
    message = EmailMessage()
    message["Subject"] = "Access"
    message.set_content(text, cte=encoding, **options)
    if attachment:
        message.add_attachment(attachment, "application", "octet-stream", filename="plan.docx")
    return message.as_bytes()


def word_table(*rows):
    cells = ("".join(f"<w:tc>{paragraph(*cell)}</w:tc>" for cell in row) for row in rows)
    return f"<w:tbl>{''.join(f'<w:tr>{row}</w:tr>' for row in cells)}</w:tbl>"


SHEET = (
    '<sheetData><row><c r="A1" t="s"><v>1</v></c><c r="C1" t="s"><v>2</v></c></row>'
    '<row><c r="C2" t="s"><v>0</v></c></row></sheetData>'
)
STRINGS = (
    f"<si><r><t>{WORD[:4]}</t></r><r><t>{WORD[4:]}</t></r></si><si><t>Site</t></si><si><t>Password</t></si>"
)
ODS = (
    "<table:table-row><table:table-cell/><table:table-cell/><table:table-cell><text:p>Kennwort</text:p>"
    "</table:table-cell></table:table-row>"
    '<table:table-row><table:table-cell table:number-columns-repeated="2"/>'
    f"<table:table-cell><text:p>{WORD}</text:p></table:table-cell></table:table-row>"
)
DELETED = (
    f"<w:p><w:t>Ask Ines</w:t><w:del><w:r><w:delText>{KEY}</w:delText></w:r></w:del><w:t>now</w:t></w:p>"
)
SPANS = f"<text:p>password:<text:s/>{WORD[:3]}<text:span>{WORD[3:]}</text:span></text:p><text:p>Next</text:p>"
MBOX_START = b"From ines@corp.test Mon Mar  2 10:00:00 2026\n"
HTML = f"<table><tr><th>Site</th><th>Password</th></tr><tr><td>nas</td><td><b>{WORD}</b></td></tr></table>"

# For each: the file, the name of the inner file, and the value.
HOLDERS = {
    "a run for each letter": (word_file(KEY), "word/document.xml", KEY),
    "a footer": (office("word/footer2.xml", paragraph("password: ", WORD)), "word/footer2.xml", WORD),
    "a tracked deletion": (office("d.xml", DELETED), "d.xml", KEY),
    "a link": (office("d.rels", f'<Relationship Target="https://a.test/?a=1&amp;t={KEY}"/>'), "d.rels", KEY),
    "a table": (office("d.xml", word_table(["Host", "Password"], ["nas", WORD])), "d.xml", WORD),
    "a sheet": (office("xl/s.xml", SHEET, more={"xl/sharedStrings.xml": STRINGS}), "xl/s.xml", WORD),
    "odt": (office("content.xml", SPANS, ODF), "content.xml", WORD),
    "ods": (office("content.xml", ODS, ODF), "content.xml", WORD),
    "a flat odt": (f"<?xml version='1.0'?><d {ODF}>{SPANS}</d>".encode(), "the document", WORD),
    "a zip with no compression": (zipped({"a/.env": KEY + "\n"}, zipfile.ZIP_STORED), "a/.env", KEY),
    "UTF-16 in a zip": (zipped({"a.csv": f"user,password\r\nines,{WORD}".encode("utf-16")}), "a.csv", WORD),
    "gzip": (gzip.compress(b"one\n") + gzip.compress(KEY.encode()), "the compressed text", KEY),
    "nested": (
        gzip.compress(tarred("./old.zip", zipped({"plan.docx": word_file(KEY)}))),
        "old.zip/plan.docx/word/document.xml",
        KEY,
    ),
    "base64": (mail(f"Use {KEY}").replace(b"\n", b"\r\n"), "part 1", KEY),
    "quoted-printable": (mail(f"{'é ' * 9}{KEY}", "quoted-printable"), "part 1", KEY),
    "a charset": (mail(f"Пароль: {WORD}", charset="koi8-r"), "part 1", WORD),
    "HTML": (mail(HTML, subtype="html"), "part 1", WORD),
    "mbox": (
        MBOX_START + mail("Hello") + b"\n" + MBOX_START + mail("Here", attachment=word_file(KEY)),
        "message 2/plan.docx/word/document.xml",
        KEY,
    ),
}


@pytest.mark.parametrize("name", HOLDERS)
def test_a_credential_is_found_inside(name):
    data, inside, value = HOLDERS[name]
    scan = scan_file([data])
    assert [(hit.inside, hit.value) for hit in scan.hits] == [(inside, value.encode())]
    assert scan.skipped == []


def encrypted_zip():
    data = bytearray(zipped({"a.txt": "text"}))
    data[data.index(b"PK\1\2") + 8] |= 1
    return bytes(data)


REPEATS = f'<table-row><table-cell table:number-columns-repeated="99">{"a" * 99}</table-cell><c/></table-row>'
ENTITIES = f'<?xml version="1.0"?><!DOCTYPE d [<!ENTITY a "aaaa">]><d {OOXML}>&a;</d>'


@pytest.mark.parametrize(
    ("data", "name", "reason"),
    [
        (b"%PDF-1.7\n1 0 obj", "", "is a PDF"),
        (zipped({"docProps/thumbnail.png": PNG, "word/media/a.png": PNG}), "word/media/a.png", "is an image"),
        (b"\xd0\xcf\x11\xe0\0\0\0\0", "", "is an encrypted or old binary Office file"),
        (bz2.compress(b"text"), "", "has another compression than zip or gzip"),
        (zipped({"a": "text"}, zipfile.ZIP_BZIP2), "a", "has another compression than deflate"),
        (encrypted_zip(), "a.txt", "is encrypted"),
        (word_file("text")[:-30], "", "is damaged or encrypted"),
        (zipped({"d.xml": ENTITIES}), "d.xml", "is damaged or encrypted"),
        (b"SQLite format 3\0\x10\0", "", "is not text"),
    ],
    ids=range(9),
)
def test_what_cannot_be_read_is_listed(data, name, reason):
    assert scan_file([data]).skipped == [(name, reason)]


def test_text_in_any_encoding_is_not_listed():
    for encoding in ("utf-8", "cp1252", "utf-16", "utf-16-be"):
        assert scan_file(["Content-Type: café\n\nFrom here on".encode(encoding)]).skipped == []


def test_the_readable_start_of_a_damaged_file_is_scanned():
    scan = scan_file([gzip.compress(f"{KEY}\n{list(range(3000))}".encode())[:-200]])
    assert [hit.value for hit in scan.hits] == [KEY.encode()]
    assert scan.skipped == [("", "is damaged or encrypted")]


@pytest.mark.parametrize(
    ("limit", "value", "rest"),
    [
        ("MAX_BYTES", 1 << 20, {"zeros": b" " * (3 << 20)}),
        ("MAX_MEMBERS", 3, dict.fromkeys("bcde", "")),
        ("MAX_DEPTH", 2, {"b.gz": gzip.compress(gzip.compress(b"text"))}),
        ("MAX_XML_BYTES", 100, {"b.docx": word_file("text")}),
        ("MAX_XML_BYTES", 5000, {"b.ods": office("content.xml", REPEATS, ODF)}),
        ("MAX_MESSAGE_BYTES", 100, {"b.eml": mail("text")}),
    ],
)
def test_a_limit_is_named_and_what_came_before_it_is_found(monkeypatch, limit, value, rest):
    monkeypatch.setattr(containers, limit, value)
    scan = scan_file([zipped({"a": KEY, **rest})])
    assert [hit.inside for hit in scan.hits] == ["a"]
    assert ["the limit of" in part.reason for part in scan.skipped] == [True]


@given(st.sampled_from(sorted(HOLDERS)), st.lists(st.tuples(st.integers(0), st.integers(0, 255)), max_size=4))
def test_any_damage_leaves_a_file_that_is_scanned_to_its_end(name, changes):
    data = bytearray(HOLDERS[name][0])
    for offset, byte in changes:
        data[offset % len(data)] = byte
    appended = fake("github").encode()
    scan = scan_file([bytes(data) + b"\n" + appended + b"\n"])
    assert appended in [hit.value for hit in scan.hits]


def secrets_in(book, *flags):
    return [finding for finding in book.findings(*flags) if finding["rule"].startswith("secret-")]


def test_a_key_in_a_document_keeps_its_id_from_the_working_tree_into_history(book):
    book.write({"raw/plan.bin": word_file(KEY)})
    (loose,) = secrets_in(book)
    assert "word/document.xml" in loose["message"] and "move the file out" in loose["hint"]
    assert KEY not in book.cli("check", status=None).stdout
    assert book.cli("redact", loose["id"], status=None).status == 1
    assert (book.path / "raw/plan.bin").read_bytes() == word_file(KEY)

    book.git("add", "-A")
    assert [finding["id"] for finding in secrets_in(book, "--staged")] == [loose["id"]]
    book.commit("Keep the plan" + WHY)
    (committed,) = secrets_in(book)
    assert committed["id"] == loose["id"] and "move the file out" not in committed["hint"]

    book.write({"raw/plan.bin": word_file("nothing")})
    book.commit("Clean the plan" + WHY)
    (past,) = secrets_in(book)
    assert past["rule"] == "secret-in-history" and "word/document.xml" in past["message"]
    book.cli("redact", "--rotated", past["id"])
    assert secrets_in(book) == []


def test_a_committed_attachment_blocks_no_save_and_can_be_waived(book):
    book.write({"raw/old.zip": zipped({"a": KEY})})
    book.commit("Keep the old files" + WHY)
    book.write(
        {
            "raw/scan.pdf": "%PDF-1.4\n",
            "raw/shots.zip": zipped({"a.png": PNG}),
            "raw/a.gz": gzip.compress(b"a"),
        }
    )
    done = book.cli("save", "-m", "Keep the scans", "--why", "They are evidence")
    output = " ".join((done.stdout + done.stderr).split())
    assert "raw/scan.pdf (it is a PDF)" in output and "raw/shots.zip (a.png is an image)" in output
    assert "for secrets: raw/a.gz" not in output
    (finding,) = secrets_in(book)
    book.cli("waive", finding["id"], "--reason", "It was revoked")
    assert book.errors() == []


def test_a_document_in_lfs_is_opened(book):
    data = word_file(KEY)
    name = hashlib.sha256(data).hexdigest()
    pointer = f"version https://git-lfs.github.com/spec/v1\noid sha256:{name}\nsize {len(data)}\n"
    book.write({"raw/plan.docx": pointer, f".git/lfs/objects/{name[:2]}/{name[2:4]}/{name}": data})
    book.git("add", "-A")
    assert [finding["path"] for finding in secrets_in(book, "--staged")] == ["raw/plan.docx"]
