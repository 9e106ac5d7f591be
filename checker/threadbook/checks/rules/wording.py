"""Whether a commit message says what and why. Only what is plainly empty is refused, in any language."""

import re
from collections.abc import Iterable

from threadbook.base.markdown.names import key_of
from threadbook.git.messages import Message

# Any other word before a colon says something: `Typo: state.md`, `Mira: update`.
_PREFIX = re.compile(
    r"(?:(?:fixup|squash|amend)! +)*"
    r"(?:(?:auto|autosave|backup|book|build|chore|ci|docs?|feat|feature|fix|perf|refactor|revert|style|tests?"
    r"|threadbook|update|wip)(?:\([^()]*\))?!?: *)?",
    re.IGNORECASE,
)
_FILE_NAME = re.compile(r"\S+\.(?:md|markdown|ya?ml|jsonl?|txt)\b", re.IGNORECASE)
_EMPTY_WORDS = frozenset(
    key_of(word)
    for word in """
    a again all an and few for in misc miscellaneous more my of on other small some the this to various via
    add added adding adds change changed changes changing checkpoint cleanup commit committed create created
    delete deleted done edit edited editing edits fix fixed fixes fixing minor modified modify new progress
    quick remove removed save saved saves saving sync temp test tmp tweak tweaks update updated updates
    updating upload uploaded wip work
    asdf bar book context docs file files foo md memory note notes state stuff things x xx xxx
    aktualisiert aktualisierung änderung änderungen à jour maj mise modifications actualización actualizar
    cambios aggiornamento modifiche atualização alterações изменения обновление правки
    更新 修正 変更 修改 保存 提交 수정 업데이트
    """.split()  # noqa: SIM905
)
# Filler by themselves, and the thing that was changed after these verbs: `Sync`, but `Fix the sync`.
_NAMED_CHANGE = re.compile(
    r"(?:^|_)(?:(?:add|fix|remove|delete)(?:e?[ds])?_(?:an?_|the_)?(?:checkpoint|cleanup|sync|test|upload)"
    r"|(?:remove|delete)[ds]?_(?:the_)?(?:temp|tmp))(?:_|$)"
)
_REASON = re.compile(
    r"\b(?:because|since|so that|so (?:we|it|the|they|i)|in order to|to (?:avoid|prevent|keep|let|allow)"
    r"|due to|weil|damit|parce qu\w*|afin|porque|para que|perché|omdat|потому|чтобы)\b"
    r"|ため|ので|因为|为了|때문|\s[—–]\s|\s--\s",
    re.IGNORECASE,
)


def says_what(message: Message, paths: Iterable[str]) -> bool:
    """False if the subject is only filler, numbers and the names of the files, which git shows anyway."""
    subject = _PREFIX.sub("", message.subject, count=1)
    for path in sorted(paths, key=len, reverse=True):
        if (name := path.rpartition("/")[2]) in subject:
            subject = re.sub(rf"(?<!\w)(?:{re.escape(path)}|{re.escape(name)})(?!\w)", " ", subject)
    words = key_of(re.sub(r"(?<=\d)[TZ](?=\d|\b)", " ", _FILE_NAME.sub(" ", subject)))
    if _NAMED_CHANGE.search(words):
        return True
    return any(word and word not in _EMPTY_WORDS and not word.isdigit() for word in words.split("_"))


def says_why(message: Message) -> bool:
    if message.subject.startswith(("fixup! ", "squash! ", "amend! ")):
        return True  # the commit that it will join says why
    return bool(key_of(message.body[:200]) or _REASON.search(message.subject))
