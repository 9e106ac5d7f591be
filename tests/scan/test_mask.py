from hypothesis import given
from hypothesis import strategies as st

from fake_secrets import fake
from threadbook.scan.hits import Hit
from threadbook.scan.mask import mask, replace_hits


def test_mask_hides_allowed_secrets_and_personal_details():
    text = f"Å nadia@orchard.org \udce9 {fake('github')} # pragma: allowlist secret"
    assert mask(text) == "Å [email] \udce9 [github-token] # pragma: allowlist secret"
    assert (
        mask(text, personal=False) == "Å nadia@orchard.org \udce9 [github-token] # pragma: allowlist secret"
    )


def test_overlapping_hits_leave_nothing_of_either():
    hits = [Hit("b", "", 1, 3, 8, ""), Hit("a", "", 1, 1, 5, ""), Hit("c", "", 1, 9, 10, "")]
    assert replace_hits(b"0123456789", hits, lambda hit: hit.kind.encode()) == b"0a8c"


@given(st.text())
def test_a_key_is_masked_whatever_follows_on_the_next_line(text):
    assert mask(f"{fake('npm')}\n{text}").startswith("[npm-token]\n")
