"""Credentials that are samples: a standard has published them, or they belong to nobody."""

import hashlib

from threadbook.scan.lazy import lazy_pattern
from threadbook.scan.values import looks_random

# SHA-256 digests, so that no scanner takes this file for a leak.
_PUBLISHED = {
    # RFC 5849, OAuth 1.0
    "4c20e6f5cc11b93731e74cbe20739821d61c3563c9f50ecb884a27cd369f01fb",
    "6aa14267d94944e6b6483c81f5ad37f87bbc7e88aa368d4aba1e71e0b79cd8c4",
    "bb9b1163338b2a51495834ad5c65420443d6327381cf0f94ebf92b117f209d72",
    "649e1f5c769e718ba10d1a702a36499a731441d960b06da91c4c97786bf84595",
    "cb87c87e4a138d9a72259d2a01bab15623c9846e568c1509b287721645a6ea53",
    "9d03b692e941d5ace207a9f8048834439f6de98e5c6c1590c22c4f4577c88a42",
    # RFC 6749, OAuth 2.0
    "6c96130f130ab0d6d158397e24d2bcc1c9a5e73ae081f6e983f1c7b545d24a4c",
    "00cf4c781dc37003f7c7dd7d4c9a6ef1e0f4c62d9a291aa8bc398774e3fefd32",
    "ca7459e2b26776de081b9a07e40227fd6cff232a1e3233ff6b6aa6d036ca9981",
    "584b27d64ebc1b3341f7fc9a9c3f1a54422e9a1ca3079fd5531d9f489219f8d0",
    "e9974c507d2a802143f614c878fcbb622a3800e05e6e0d329fee2c5b6b243329",
    "53f5da0aaa93d64cd5772c554cbf940f0539e689dddbeb8f923eec3f72c02ea9",
    "2c31d647d56670580effa322c4e0d2612e333bedb4331f09352828e4e3cef66d",
    # RFCs 7009, 7591, 7592, 7662, 8693 and 9449, which extend it
    "ea9bdfd02c0c412c8cc36ba67f6c17f9b314b2c518e63ff3776077d68245736d",
    "90fd21a668f4b1211fbcb4f6d06d3694660f9fe2e54272d5e1e9fb2d311fb0f9",
    "5d461d812fae8b3f4ae2c445c61322a429ef0c1ed9b1e25d7f753574d1cba870",
    "c97b628dec75065584b11efdb9fd733948ef8a47731c616cf43badd4f368fc38",
    "b18cf97d6c8ac38232c5bed6c922240a4fd1954e052bf9df013c6c95e0dd9b6f",
    "7d41f23b6af66770d9e7712c36b5816f4c565e868dcb9f4888a080aa4b26404a",
    # RFCs 7515 and 7519, the signed token
    "8d4ef6536dc8895f256c1e0d95dcd19763036732d64a095e44a90ed444267ad3",
    # The UUIDs of RFC 4122, Wikipedia and Swagger
    "30a5154b77ab8b2ddbe19f5e7af72f33cc2a4a41f22940d965102650a1c72863",
    "986c0dc956dc822b5d8f698661b9eb1ef880786ff9043c16744d2a420e99e9bb",
    "a3a9e1ed9732cab28868127be00f1ce921acaefdd5c3b23a6e9e0072bd9c1a34",
    "c7aa09cd25da8b6ab686f96da282d29ce9a7a2a0d7c27e1e359eb2cac6fbfaaf",
}
# Real people are called Alice and Bob, and real servers hide behind example.com, so neither is a sign.
_NOBODY = lazy_pattern(
    rb"(?i)(?:user(?:_?name)?|login|name)\W{1,6}(?:j(?:ohn|ane)[._]?doe|your[_-]?(?:(?:user_?)?name|self))"
    rb"\W{1,24}(?:export )?[\w-]{0,24}$"
)
# FTP asks its guests for a mail address.
_ANONYMOUS = lazy_pattern(rb"(?i)(?:user(?:_?name)?|login)\W{1,6}anonymous\W{1,24}$")
_HALF_AN_ADDRESS = lazy_pattern(rb"[A-Za-z-]+@")
_SAMPLE_CLAIM = lazy_pattern(
    rb'"John Doe"|"iss": ?"(?:https?:\\?/\\?/)?(?:[\w-]+\.)*example(?:\.(?:com|org|net))?[\\/:"]'
)


def is_published(value: bytes) -> bool:
    return hashlib.sha256(value).hexdigest() in _PUBLISHED


def is_sample_login(before: bytes, password: bytes) -> bool:
    """Whether a person made `password` up for the user that ends the text `before` its label."""
    if _ANONYMOUS.search(before) and _HALF_AN_ADDRESS.fullmatch(password):
        return True
    return bool(_NOBODY.search(before)) and not looks_random(password)


def has_sample_claims(claims: bytes) -> bool:
    """Whether a JWT is an introduction's. Nobody can edit a real one so without breaking its signature."""
    return bool(_SAMPLE_CLAIM.search(claims))
