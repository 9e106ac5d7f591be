"""Ollama and OpenAI-compatible addresses. They remember nothing, so every turn carries the history."""

import json
import re
import time
from http.client import HTTPException
from typing import Any
from urllib.error import HTTPError, URLError
from urllib.parse import urlsplit
from urllib.request import HTTPRedirectHandler, ProxyHandler, Request, build_opener

from threadbook.base.errors import ThreadbookError
from threadbook.extras.backends.turn import (
    MAX_REPLY_BYTES,
    NoAnswer,
    Reply,
    Turn,
    parse_json,
    quoted,
    string_at,
)
from threadbook.scan.tokens import estimate_tokens

_LOOPBACK = re.compile(r"localhost|127(\.\d+){3}|::1")
_ROOM_TO_ANSWER = 4096


class _StayHere(HTTPRedirectHandler):
    """A redirect would take the key to an address that the user never named."""

    def redirect_request(self, *_: Any, **__: Any) -> None:
        return None


class _Server:
    name: str
    remembers = False
    usual_url = ""

    def __init__(self, model: str, url: str | None, key: str) -> None:
        self.model, self.url, self._key = model, (url or self.usual_url).strip().rstrip("/"), key
        hint = "Give --url or THREADBOOK_URL, such as https://HOST/v1. A key goes in THREADBOOK_API_KEY."
        try:
            self._parts = parts = urlsplit(self.url)
            is_sound = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        except ValueError:
            is_sound = False
        if not is_sound or "@" in parts.netloc or parts.query or parts.fragment:
            raise ThreadbookError(f"the back end `{self.name}` needs a plain http or https address", hint)
        if not re.fullmatch(r"[!-~]*", key):
            raise ThreadbookError(
                "THREADBOOK_API_KEY has a space or a character outside ASCII", "Copy it again."
            )

    def _body(self, turn: Turn) -> dict[str, Any]:
        said = [("system", turn.system), *turn.history, ("user", turn.text)]
        messages = [{"role": role, "content": text} for role, text in said if text]
        return {"model": self.model, "messages": messages, "stream": False}

    def _ask(self, url: str, body: dict[str, Any], timeout: float, *answer: str | int) -> Reply:
        headers = {"Content-Type": "application/json", "User-Agent": "threadbook"}
        headers |= {"Authorization": f"Bearer {self._key}"} if self._key else {}
        proxies = ProxyHandler({} if _LOOPBACK.fullmatch(self._parts.hostname or "") else None)
        deadline, data = time.monotonic() + timeout, bytearray()
        hint = "Check the address, the model and THREADBOOK_API_KEY, and that the server runs."
        try:
            try:
                request = Request(url, json.dumps(body).encode(), headers)
                response = build_opener(proxies, _StayHere).open(request, timeout=timeout)
            except HTTPError as refusal:
                response = refusal
            with response:
                while chunk := response.read1(1 << 16):
                    data += chunk
                    if time.monotonic() > deadline:
                        raise TimeoutError
                    if len(data) > MAX_REPLY_BYTES:
                        raise ThreadbookError(f"{url} sent over {MAX_REPLY_BYTES:,} bytes", hint)
        except (OSError, HTTPException, ValueError) as error:
            cause = error.reason if isinstance(error, URLError) else error
            if isinstance(cause, TimeoutError):
                raise NoAnswer(url, timeout) from None
            raise ThreadbookError(f"cannot reach {url}: {cause}", hint) from None
        found = parse_json(bytes(data))
        is_cut_off = "length" in (
            string_at(found, "choices", 0, "finish_reason"),
            string_at(found, "done_reason"),
        )
        if response.status == 200 and (text := string_at(found, *answer)).strip():
            return Reply(text, is_cut_off=is_cut_off)
        if is_cut_off:  # a model that thinks first
            hint = "Raise the server's limit on tokens, or ask for less."
            raise ThreadbookError(f"{url} was cut off before its answer began", hint)
        why = (
            string_at(found, "error", "message") or string_at(found, "error") or data.decode(errors="replace")
        )
        why = quoted(why.replace(self._key, "[key]") if self._key else why)
        what = "sent no answer" if response.status == 200 else f"answered with status {response.status}"
        raise ThreadbookError(f"{url} {what}: {why}", hint)


class Ollama(_Server):
    name = "ollama"
    usual_url = "http://127.0.0.1:11434"

    def send(self, turn: Turn) -> Reply:
        body = self._body(turn)
        # Ollama silently cuts what passes the window, and loads the model again whenever that changes.
        needed = sum(estimate_tokens(it["content"]) for it in body["messages"]) + _ROOM_TO_ANSWER
        body["options"] = {"num_ctx": 1 << needed.bit_length()}
        url = re.sub(r"/(v1|api|api/chat)$", "", self.url) + "/api/chat"
        return self._ask(url, body, turn.timeout, "message", "content")


class OpenAI(_Server):
    name = "openai"

    def send(self, turn: Turn) -> Reply:
        url = self.url.removesuffix("/chat/completions")
        has_version = url != self.url or re.search(r"/v\d", self._parts.path)
        url += ("" if has_version else "/v1") + "/chat/completions"
        return self._ask(url, self._body(turn), turn.timeout, "choices", 0, "message", "content")
