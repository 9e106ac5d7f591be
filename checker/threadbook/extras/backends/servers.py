"""Ollama and OpenAI-compatible servers. They keep no session, so every turn carries the whole history."""

import json
import re
import ssl
import time
from typing import Any
from urllib.parse import urlsplit
from urllib.request import getproxies, proxy_bypass

import httpx2

from threadbook.base.errors import ThreadbookError
from threadbook.extras.backends.turn import (
    MAX_REPLY_BYTES,
    NoAnswer,
    Reply,
    Turn,
    error_excerpt,
    parse_json,
    string_at,
)
from threadbook.scan.tokens import estimate_tokens

_LOOPBACK = re.compile(r"localhost|127(\.\d+){3}|::1")
_TOKENS_FOR_ANSWER = 4096
_HINT = "Check the address, the model and THREADBOOK_API_KEY, and that the server runs."


class _Server:
    name: str
    remembers = False
    default_url = ""

    def __init__(self, model: str, url: str | None, key: str) -> None:
        self.model = model
        self.url = (url or self.default_url).strip().rstrip("/")
        self._key = key
        if not _is_plain_address(self.url):
            hint = "Give --url or THREADBOOK_URL, such as https://HOST/v1. A key goes in THREADBOOK_API_KEY."
            raise ThreadbookError(f"the back end `{self.name}` needs a plain http or https address", hint)
        if not re.fullmatch(r"[!-~]*", key):
            raise ThreadbookError(
                "THREADBOOK_API_KEY has a space or a character outside ASCII", "Copy it again."
            )

    def _request_body(self, turn: Turn) -> dict[str, Any]:
        history = [("system", turn.system), *turn.history, ("user", turn.text)]
        messages = [{"role": role, "content": text} for role, text in history if text]
        return {"model": self.model, "messages": messages, "stream": False}

    def _ask(self, url: str, body: dict[str, Any], timeout: float, *text_path: str | int) -> Reply:
        """Send a request, and return the text at `text_path` in the JSON that comes back."""
        status, data = self._post(url, body, timeout)
        result = parse_json(data)
        finish_reasons = (string_at(result, "choices", 0, "finish_reason"), string_at(result, "done_reason"))
        is_cut_off = "length" in finish_reasons
        if status == 200 and (text := string_at(result, *text_path)).strip():
            return Reply(text, is_cut_off=is_cut_off)
        if is_cut_off:  # a reasoning model can use up the limit before it answers
            hint = "Raise the server's limit on tokens, or ask for less."
            raise ThreadbookError(f"{url} was cut off before its answer began", hint)
        cause = (
            string_at(result, "error", "message")
            or string_at(result, "error")
            or data.decode(errors="replace")
        )
        cause = error_excerpt(cause.replace(self._key, "[key]") if self._key else cause)
        problem = "sent no answer" if status == 200 else f"answered with status {status}"
        raise ThreadbookError(f"{url} {problem}: {cause}", _HINT)

    def _post(self, url: str, body: dict[str, Any], timeout: float) -> tuple[int, bytes]:
        """Return the status and the body of the response. `timeout` also limits a slow download."""
        # With compression, a small response could unpack to far more than the limit.
        headers = {
            "Content-Type": "application/json",
            "User-Agent": "threadbook",
            "Accept-Encoding": "identity",
        }
        if self._key:
            headers["Authorization"] = f"Bearer {self._key}"
        deadline, data = time.monotonic() + timeout, bytearray()
        try:
            with httpx2.stream(
                "POST",
                url,
                content=json.dumps(body),
                headers=headers,
                timeout=timeout,
                follow_redirects=False,  # a redirect would take the key to an address the user never gave
                proxy=_proxy_for(url),
                trust_env=False,
                verify=ssl.create_default_context(),
            ) as response:
                for chunk in response.iter_raw():
                    data += chunk
                    if time.monotonic() > deadline:
                        raise NoAnswer(url, timeout)
                    if len(data) > MAX_REPLY_BYTES:
                        raise ThreadbookError(f"{url} sent over {MAX_REPLY_BYTES:,} bytes", _HINT)
        except httpx2.TimeoutException:
            raise NoAnswer(url, timeout) from None
        except (httpx2.HTTPError, httpx2.InvalidURL, ValueError, ImportError) as error:
            # The last two come from a proxy that httpx does not know, or from SOCKS without its library.
            raise ThreadbookError(f"cannot reach {url}: {error}", _HINT) from None
        return response.status_code, bytes(data)


class Ollama(_Server):
    name = "ollama"
    default_url = "http://127.0.0.1:11434"

    def send(self, turn: Turn) -> Reply:
        body = self._request_body(turn)
        # Ollama silently drops what exceeds the context window, and reloads the model whenever that size
        # changes. So ask for enough, rounded up to a power of two.
        tokens = sum(estimate_tokens(message["content"]) for message in body["messages"]) + _TOKENS_FOR_ANSWER
        body["options"] = {"num_ctx": 1 << tokens.bit_length()}
        url = re.sub(r"/(v1|api|api/chat)$", "", self.url) + "/api/chat"
        return self._ask(url, body, turn.timeout, "message", "content")


class OpenAI(_Server):
    name = "openai"

    def send(self, turn: Turn) -> Reply:
        url = self.url.removesuffix("/chat/completions")
        has_version = url != self.url or re.search(r"/v\d", urlsplit(self.url).path)
        url += ("" if has_version else "/v1") + "/chat/completions"
        return self._ask(url, self._request_body(turn), turn.timeout, "choices", 0, "message", "content")


def _is_plain_address(url: str) -> bool:
    """Return whether this is an http or https URL with a host, and without a login, query or fragment."""
    try:
        parts = urlsplit(url)
        has_host = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        return False
    return bool(has_host) and not ("@" in parts.netloc or parts.query or parts.fragment)


def _proxy_for(url: str) -> str | None:
    """Return the proxy that the system sets for this URL's scheme. A server on this machine gets none.

    Left to itself, httpx would also obey ALL_PROXY, and would send requests for localhost to the proxy.
    """
    parts = urlsplit(url)
    proxy = getproxies().get(parts.scheme)
    if not proxy or _LOOPBACK.fullmatch(parts.hostname or "") or proxy_bypass(parts.netloc):
        return None
    return proxy if "://" in proxy else f"http://{proxy}"
