"""Ollama and OpenAI-compatible servers. They keep no session, so every turn carries the whole history."""

import json
import math
import re
import ssl
import time
from collections.abc import Mapping
from contextlib import suppress
from email.utils import mktime_tz, parsedate_tz
from typing import Any, NamedTuple
from urllib.parse import urlsplit
from urllib.request import getproxies, proxy_bypass

import httpx2

from threadbook.base import progress
from threadbook.base.errors import ThreadbookError
from threadbook.base.wording import count
from threadbook.cli.options import say
from threadbook.extras.backends import window
from threadbook.extras.backends.turn import (
    MAX_REPLY_BYTES,
    NoAnswer,
    Reply,
    TooLong,
    Turn,
    count_at,
    error_excerpt,
    parse_json,
    string_at,
    value_at,
)

_LOOPBACK = re.compile(r"localhost|127(\.\d+){3}|::1")
_FITS_ANY_MODEL = 1024  # tokens
_MAX_RETRIES = 5
_HINT = "Check the address, the model and THREADBOOK_API_KEY, and that the server runs."


class _Response(NamedTuple):
    status: int
    headers: Mapping[str, str]
    data: bytes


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

    def _ask(self, url: str, body: dict[str, Any], turn: Turn, *text_path: str | int) -> Reply:
        """Send a request, and return the text at `text_path` in the JSON that comes back."""
        response = self._post_with_retries(url, body, turn.timeout)
        result = parse_json(response.data)
        finish_reasons = (string_at(result, "choices", 0, "finish_reason"), string_at(result, "done_reason"))
        is_cut_off = "length" in finish_reasons
        if response.status == 200:
            text = string_at(result, *text_path)
            reply = window.checked_reply(turn, Reply(text, is_cut_off=is_cut_off), result)
            if text.strip():
                return reply
        if is_cut_off:  # a reasoning model can use up the limit before it answers
            hint = "Raise the server's limit on tokens, or ask for less."
            raise ThreadbookError(f"{url} was cut off before its answer began", hint)
        cause = self._cause(response)
        problem = "sent no answer" if response.status == 200 else f"answered with status {response.status}"
        if room := window.room_after_refusal(turn, cause):
            raise TooLong(f"{url} {problem}: {cause}", room)
        raise ThreadbookError(f"{url} {problem}: {cause}", _HINT)

    def _cause(self, response: _Response) -> str:
        """Return the error in a response as one line, without the key."""
        result = parse_json(response.data)
        cause = string_at(result, "error", "message") or string_at(result, "error")
        cause = cause or response.data.decode(errors="replace")
        return error_excerpt(cause.replace(self._key, "[key]") if self._key else cause)

    @progress.step("Waiting for the model")
    def _post_with_retries(self, url: str, body: dict[str, Any], timeout: float) -> _Response:
        """Post again while the server asks for a wait. All the waits together take at most `timeout`."""
        waited = 0
        for attempt in range(_MAX_RETRIES + 1):
            response = self._post(url, body, timeout)
            asked = _seconds_to_wait(response.headers)
            if response.status != 429 and not (response.status == 503 and asked is not None):
                break
            problem = f"{url} answered with status {response.status}: {self._cause(response)}"
            if b"insufficient_quota" in response.data:
                raise ThreadbookError(problem, "The account's quota is used up, so waiting will not help.")
            seconds = 2**attempt if asked is None else max(asked, 1)
            if attempt == _MAX_RETRIES or waited + seconds > timeout:
                when = "later" if asked is None else f"in {count(seconds, 'second')}"
                or_wait = ", or raise --timeout to wait that long" if attempt < _MAX_RETRIES else ""
                raise ThreadbookError(problem, f"This is the server's rate limit. Try again {when}{or_wait}.")
            wait = count(seconds, "second")
            say(f"The server is limiting requests (status {response.status}). Waiting {wait}.", aside=True)
            time.sleep(seconds)
            waited += seconds
        return response

    def _post(self, url: str, body: dict[str, Any], timeout: float) -> _Response:
        """Send one request. `timeout` also limits a slow download."""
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
        return _Response(response.status_code, response.headers, bytes(data))


class Ollama(_Server):
    name = "ollama"
    default_url = "http://127.0.0.1:11434"

    def send(self, turn: Turn) -> Reply:
        body = self._request_body(turn)
        base = re.sub(r"/(v1|api|api/chat)$", "", self.url)
        tokens = window.tokens_in(turn)
        # Ollama reloads the model whenever the window's size changes, so round that up to a power of two.
        size = 1 << (tokens + tokens // 4 + window.TOKENS_FOR_ANSWER).bit_length()
        if tokens > _FITS_ANY_MODEL and (longest := self._longest_window(base, turn.timeout)):
            if tokens > (room := window.room_in(longest)):
                sizes = f"about {tokens:,} tokens leave no room for an answer in the {longest:,}"
                raise TooLong(f"{sizes} that {self.model} reads", room)
            size = min(size, longest)
        # Without these two, Ollama silently drops the start of what exceeds the window.
        body |= {"options": {"num_ctx": size}, "truncate": False, "shift": False}
        return self._ask(f"{base}/api/chat", body, turn, "message", "content")

    def _longest_window(self, base: str, timeout: float) -> int:
        """Return the length that the model was trained for, which limits `num_ctx`. 0 if it is not told."""
        try:
            result = parse_json(self._post(f"{base}/api/show", {"model": self.model}, timeout).data)
        except ThreadbookError:  # a proxy may serve only the chat, whose request reports any real problem
            return 0
        details = value_at(result, "model_info")
        if not isinstance(details, dict):
            return 0
        keys = [key for key in details if key.endswith(".context_length")]
        return count_at(details, min(keys, key=len, default=""))


class OpenAI(_Server):
    name = "openai"

    def send(self, turn: Turn) -> Reply:
        url = self.url.removesuffix("/chat/completions")
        has_version = url != self.url or re.search(r"/v\d", urlsplit(self.url).path)
        url += ("" if has_version else "/v1") + "/chat/completions"
        return self._ask(url, self._request_body(turn), turn, "choices", 0, "message", "content")


def _seconds_to_wait(headers: Mapping[str, str]) -> int | None:
    """Read Retry-After, which is a number or a date. A date is compared with the server's own clock."""
    value = headers.get("Retry-After", "")
    with suppress(ValueError, OverflowError):
        return math.ceil(float(value))
    if until := parsedate_tz(value):
        now = parsedate_tz(headers.get("Date", ""))
        with suppress(ValueError, OverflowError):
            return math.ceil(mktime_tz(until) - (mktime_tz(now) if now else time.time()))
    return None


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
