import socket

from detect_secrets.constants import VerifiedResult
from detect_secrets.core.plugins.util import get_mapping_from_secret_type_to_class
from detect_secrets.settings import transient_settings

from fake_secrets import KINDS, fake, hit_kind, in_context
from threadbook.scan import plugins
from threadbook.scan.providers import PROVIDERS
from threadbook.scan.secrets import find_secrets

# Entropy, keywords and addresses raise alarms on hashes and prose; URLs and key blocks need more care.
REPLACED = {
    "Base64HighEntropyString",
    "HexHighEntropyString",
    "IPPublicDetector",
    "KeywordDetector",
    "BasicAuthDetector",
    "PrivateKeyDetector",
}


def test_every_provider_plugin_of_detect_secrets_is_reached_through_the_prefilter(monkeypatch):
    confirmed = set()
    confirms = plugins.confirms

    def recording(shape, matched):
        if answer := confirms(shape, matched):
            confirmed.add(shape.plugin)
        return answer

    monkeypatch.setattr(plugins, "confirms", recording)
    for kind in KINDS:
        assert [hit.kind for hit in find_secrets(in_context(kind).encode())] == [hit_kind(kind)]
    shipped = {plugin.__name__ for plugin in get_mapping_from_secret_type_to_class().values()}
    assert confirmed - {""} == shipped - REPLACED == {shape.plugin for shape in PROVIDERS} - {""}


def test_no_key_is_verified_online(monkeypatch):
    calls = []

    def verify(self, secret):
        calls.append(secret)
        return VerifiedResult.UNVERIFIED

    for name in ("socket", "getaddrinfo"):
        monkeypatch.setattr(socket, name, lambda *args, **_: calls.append(args))
    for plugin in (*plugins.UPSTREAM.values(), plugins.ProviderKeyDetector()):
        monkeypatch.setattr(type(plugin), "verify", verify)
    # With this filter on, which is detect-secrets' default, its own scan verifies each key.
    verifying = {"path": "detect_secrets.filters.common.is_ignored_due_to_verification_policies"}
    with transient_settings({"filters_used": [verifying | {"min_level": 2}]}):
        assert len(find_secrets("\n\n".join(map(in_context, KINDS)).encode())) == len(KINDS)
        assert calls == []
        plugins.UPSTREAM["SlackDetector"].analyze_line("a.md", fake("slack"), 1, context=None)
    assert len(calls) == 1


def test_our_plugins_work_as_plugins_of_detect_secrets():
    for plugin, kind in [
        (plugins.ProviderKeyDetector(), "anthropic"),
        (plugins.PasswordDetector(), "password"),
    ]:
        (secret,) = plugin.analyze_line("a.md", in_context(kind), 1)
        assert (secret.type, secret.secret_value) == (plugin.secret_type, fake(kind))
