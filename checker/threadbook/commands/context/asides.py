"""An author's asides in a person's own record, such as the truth beside a false belief."""

import re
from collections.abc import Callable, Set

from threadbook.book.decorations import FOOTNOTE, undecorated

_BRACKET = re.compile(
    r"\s*(?:\((?:[^()]|\([^()]*\))*+\)|\[(?:[^\[\]]|\[[^\[\]]*\])*+\]|\{[^{}]*\}|（[^（）]*）)"
)
_UNCLOSED = re.compile(r"\s*[(\[{（].*")
_TAIL = re.compile(
    r"\s*(?:—|(?<!\d)–|--|\s-\s|[-=]>|<-|[→⇒←❌✗✘⚠|]|\s//?\s|\s\w+::|(?<=\S)\s*<(?:br|sub|sup|small|span|details)\b).*",
    re.DOTALL,
)
_EMPHASISED_END = re.compile(
    r"(?:(?<=[.!?,;:])\s+[*_=`]{1,3}[^*_=`]+|\s+[*_=`]{1,3}(?:[^*_=` ]+ ){2}[^*_=`]+)[*_=`]{1,3}\.?$"
)
_CLAUSE = re.compile(
    r"(?<!\bMr\.)(?<!\bMrs\.)(?<!\b[DS][rt]\.)(?<=[.,;:!?…])\s+"
    r"|\s+(?=(?:(?:but|when) (?:in fact|in truth|actually|really)|(?:al)?though|whereas)\b)"
)
_UNAWARE = (
    r"(?:do|does|did|must|will)(?: not|n['’]t)(?: yet)? (?:know|realise|realize|suspect)|unaware"
    r"|unbeknown(?:st)?|unknown to|little does|false|untrue|not true"
    r"|spoilers?|authors?|gm|dm|todo|twist|red herring"
)
_TRUTH = (
    rf"{_UNAWARE}|actually|in (?:fact|truth|reality)|truth|reality|real(?:ly)?|secretly|wrong(?:ly)?"
    r"|mistaken(?:ly)?|incorrect|a lie|revealed|finds out|turns out"
)
_SAYS_UNAWARE = re.compile(rf"\b(?:{_UNAWARE})\b", re.IGNORECASE)
_SAYS_TRUTH = re.compile(rf"\b(?:{_TRUTH})\b", re.IGNORECASE)
_CONTRADICTS = re.compile(
    r"\W*(?:but|yet|(?:al)?though|however|whereas|no|not so|note|n\.?b|true|lie|correct"
    r"|(?:he|she|it|they) (?:did|is|was|has|does|are|were)(?: not|n['’]t))\b",
    re.IGNORECASE,
)
_OPENS_ASIDE = re.compile(
    rf"\W*(?:(?:the )?(?:{_TRUTH}|note|n\.?b|true|lie|fact|status|answer)\W*[:,]"
    r"|actually\b|in (?:fact|truth|reality)\b"
    r"|(?:this|that|it) is (?:false|wrong|untrue|not true|a lie)\b)",
    re.IGNORECASE,
)
_VERDICT = re.compile(
    r"\b(?:wrongly|falsely|mistakenly|incorrectly|false|mistaken)\s+(?=belie|think|assum|suspect)", re.I
)
_ASIDE_START = re.compile(
    r"(?<=\S)\s*(?:[—–]|\s--?\s|;\s|,\s(?=but|though|unaware|who|secretly))|(?<=[.!?])\s"
)
_TOPIC = re.compile(r"(?:about|on|of|regarding|since|from|after|in|chapter)\b", re.IGNORECASE)
_EMPTY_EMPHASIS = re.compile(r"\s[*_]{2,}(?![\w*])")
_STRUCK = re.compile(r"~~.*?~~")


def belief_alone(markdown: str, hidden_names: Set[str]) -> str:
    """The belief without anything that may be the author's. Links must be plain words already.

    `Her father drowned (he did not) — see Brack` gives `Her father drowned`. So does
    `Her father drowned. In truth he fled.`, while `Her father drowned. She saw the boat.` stays whole.
    A later sentence also goes if it brings in one of the `hidden_names`, those in the facts that they lack.
    """
    if markdown.lstrip().startswith("~~"):  # it is no longer held, and what follows may say why
        return ""
    text = _EMPTY_EMPHASIS.sub("", _BRACKET.sub("", FOOTNOTE.sub("", _STRUCK.sub("", markdown))))
    text = _EMPHASISED_END.sub("", _TAIL.sub("", _UNCLOSED.sub("", text)).strip())
    text = _VERDICT.sub("", undecorated(text))
    if _OPENS_ASIDE.match(text):
        return ""
    first, *others = _CLAUSE.split(text)
    kept = [first]
    for clause in others:
        new_words = set(re.findall(r"\w+", clause)) - set(re.findall(r"\w+", first))
        names_hidden = not kept[-1].endswith(",") and not new_words.isdisjoint(hidden_names)
        if names_hidden or _SAYS_TRUTH.search(clause) or _CONTRADICTS.match(clause):
            break
        kept.append(clause)
    return " ".join(kept).rstrip(",;: ")


def heads_beliefs(item: str) -> bool:
    """Whether the items under this one are beliefs, as under `About her father:`, and no asides on it."""
    is_topic = len(item.split()) < 3 or bool(_TOPIC.match(item))
    return item.endswith((":", "：")) and is_topic and not _OPENS_ASIDE.match(item)


def is_verdict(heading: str) -> bool:
    """`False Beliefs` would tell them that they are wrong."""
    return bool(_VERDICT.search(heading))


def without_asides(
    text: str, *, is_known: bool = False, is_hidden: Callable[[str], bool] = lambda _: False
) -> str:
    """A paragraph less each bracket, dash or later sentence that is an aside: `Lodger (secretly the heir)`.

    In a fact that `is_known` the truth is theirs, so an aside says that they are unaware, or `is_hidden`.
    """
    telling = _SAYS_UNAWARE if is_known else _SAYS_TRUTH

    def is_aside(words: str) -> bool:
        return bool(telling.search(words)) or is_hidden(words)

    if not is_aside(text):
        return text
    text = _BRACKET.sub(lambda bracket: "" if is_aside(bracket[0]) else bracket[0], text)
    text = _EMPTY_EMPHASIS.sub("", text)
    for start in _ASIDE_START.finditer(text):
        is_speech = len(re.findall('["“”]', text[: start.start()])) % 2
        if not is_speech and is_aside(re.split(r"[.!?]\s", text[start.end() :])[0]):
            return text[: start.start()]
    return "" if not is_known and _OPENS_ASIDE.match(text) else text
