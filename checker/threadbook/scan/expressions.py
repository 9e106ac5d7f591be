"""Tells code and markup from a password, where one stands after a name such as `password =`."""

from threadbook.scan.lazy import lazy_pattern

_CODE = lazy_pattern(
    rb"^[$@&*]?[A-Za-z_][a-z_0-9]*(?:[A-Z][a-z0-9]+)*(?:(?:\.|::|->)[A-Za-z_][A-Za-z_]*\d{0,3})+(?:$|[(\[<])"
    rb"|^[a-z_]\w*(?:\.[a-z_]\w*)+[(\[]"
    rb"|^[A-Za-z_]+\d{0,3}(?:[(\[]$|\(\)|\([a-z_.]+\)?$|\[[a-z_0-9]*\]$)|^[A-Z]+\d*(?:_[A-Z0-9]+)+$"
    rb"|^(?:~|\.{1,2})?/(?:[a-z.][\w.-]*|Users|Volumes)(?:/|$)"
    rb"|^[A-Za-z]:\\|^[a-z][a-z0-9+]*://|^(?:arn|op|vault|env|file):"
    rb"|^(?:self|this|cls)\.|^(?:[A-Za-z][a-z]{2,}_?+)++\((?:[a-z_]+=|\d*$)|^\(+[a-z_]{3,}\(|^&[A-Za-z]+-[A-Za-z]"
    rb"|^\\[fs*]|\\(?:f[BIPR]|\*\(..)$|^[A-Z]{2,}=[0-9a-f-]+$|^\d+,[A-Za-z]+=|^(?:CVE|RFC|ISO)-?\d[\d-]*$"
    rb"|^[a-z][a-z.-]*@[a-z.-]+\.(?:com|org|net|edu)$"
    rb"|^--?[a-z-]+$|^v?\d+(?:[.:/-]\d+)+$|^[\w./-]+\.(?:txt|json|ya?ml|pem|key|md|html?|env|conf)$"
)
# A name as programmers write one: snake_case, camelCase, CAPITALS, or such as `md5` and `b64decode`.
_SHORT_WORD = "(?:As|At|By|Db|Dn|Id|In|Ip|Is|Of|On|Or|Pw|To|Up)(?![a-z])"
_NAME = (
    rf"(?:_*+(?:[A-Z]{{2,}}(?![a-z])|[A-Z]?[a-z]{{2,}}+|{_SHORT_WORD}|[a-z](?![A-Za-z])|(?<=_)\d)"
    r"\d{0,3}+)++_*+"
)
_PATH = rf"{_NAME}(?:(?:\.|::|->){_NAME})*+"
_ARGUMENT = rf"{_PATH}|\d{{1,3}}(?!\d)|[A-Z](?!\w)|->|[$@&*,.:'(\[{{-]|[)\]}}](?![\w$@&*])"
_SHAPES = (
    # A call or a subscript, which a space or a quote may have cut short.
    rf"(?:\.\$|[$@&*!(]{{0,2}}){_PATH}(?:->)?[(\[{{](?:{_ARGUMENT})*+(?<![$@&*.:-])",
    # A variable with its sigil, and what shells and templates join to it.
    rf"(?:\$|@(?=\w*_))(?=\D*$){_PATH}[$=]?",
    rf"\${_PATH}(?:/[\w./-]*|(?::+\${_PATH})+)",
    rf"(?:\(+|\\|[a-z_]{{2,}}=)\${_PATH}(?:\)|\[\w{{1,3}})?|\${_PATH}(?:->|\\n)",
    # An index that counts, and a call whose argument has a name.
    rf"{_PATH}\[{_PATH}(?:\+\+|--)|{_PATH}\({_NAME}=(?:True|False|None)",
    # An arrow that points at a prompt.
    r"<[=-]+[A-Z]?[a-z]+",
    # The value is empty, and this is the next setting.
    r"--[a-z][a-z0-9-]+=.*|[a-z_-]{4,}=(?:yes|no|true|false|on|off)|[a-z]{2,}(?:_[a-z]{2,})+=.*",
    # A path as a manual page escapes it, a name in a PHP namespace, a flag's number.
    rf"\\\./.*|(?:[A-Z][a-z]+\\)+(?=\w*_){_NAME}|0x0{{4}}[0-9A-Fa-f]{{1,12}}",
    # The fields after the password in a line of /etc/passwd.
    r"\d+:\d+:.*",
    # A tag of a template, a group of a regular expression, a constant of a generated module.
    r"[A-Za-z]*\[%[A-Z|].*|.*\(\?[:i=!].*\|.*|.*\|\(\?:.*|[a-z]+\d?_[A-Z]{4,}",
    # The end of a template that began before the label.
    r"[a-z]+(?::\w+)+\)%|[\w=]+\}\{[A-Z]{3,}",
)
_EXPRESSION = lazy_pattern("|".join(_SHAPES).encode())
_ROFF = lazy_pattern(rb"\\(?:&|f[BIPR]|(?=-))")
_ENTITIES = lazy_pattern(rb"&lt;(.*)&gt;?")


def is_code(value: bytes) -> bool:
    return bool(_CODE.search(value) or _EXPRESSION.fullmatch(value))


def without_markup(value: bytes) -> bytes:
    """`value` as a reader sees it, if it is from the source of a manual page or a web page."""
    if bracketed := _ENTITIES.fullmatch(value):
        return b"<%b>" % bracketed[1]
    return _ROFF.sub(b"", value)
