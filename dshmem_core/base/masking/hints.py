"""The quick test that spares most text the patterns, and most processes the import of their tables."""

from dshmem_core.base.masking.records import lower_in_place

# Every label, and every hint of a table's row, holds one of these; a test checks that. Each is listed under one of
# its characters, so that a single look rules out several.
ASCII_HINTS = {
    "_": ("sk_", "rk_", "whsec_", "ghp_", "gho_", "ghu_", "ghs_", "ghr_", "hf_", "npm_", "dop_v1_", "gh_pat", "pat_"),
    "-": ("-----begin", "sk-", "glpat-", "xapp-", "pypi-", " -", "redis-cli", "-securestring", "-signature="),
    "/": ("://", " /p:", "/webhooks/", "/hook/", " / ", "p/w"),
    ".": ("hooks.", "ya29.", "hvs.", "sg."),
    ":": (":aa", "cookie:", ":5432:", ";p:"),
    "=": ("sig=",),
    "(": ("@tcp(", "pdo(", "getconnection(", "wifi.begin("),
    "x": ("xox", "gocspx-"),
    "z": ("aiza",),
    "j": ("eyj",),
    "q": ("mysql", "rabbitmqctl", "sqlplus"),
    "k": ("key", "token", "psk", "kennwort", "akia", "akid"),
    "w": ("pw", "pswd", "wget"),
    "g": ("login", "mongo", "github pat", "gitlab pat"),
    "u": ("auth", "curl", "net use"),
    "i": ("pin", "asia", "ltai", "mariadb", "identified", "sessionid"),
    "c": ("secret", "cred", " code"),
    "h": ("senha",),
    "p": ("pass", "snmp", " phrase", "pdp ", "totp seed"),
    "b": ("bearer",),
}
OTHER_HINTS = (
    "密",
    "钥",
    "令",
    "授权码",
    "提取码",
    "助记词",
    "凭",
    "账号",
    "ｐａｓｓ",
    "contraseña",
    "пароль",
    "パス",
    "비밀",
    "sk 是",
    "sk：",
)


def hints_in(lowered: str) -> list[str]:
    """The hints that a text in lower case holds."""
    found = []
    for character, hints in ASCII_HINTS.items():
        if character in lowered:
            for hint in hints:
                if hint in lowered:
                    found.append(hint)
    if not lowered.isascii():
        for hint in OTHER_HINTS:
            if hint in lowered:
                found.append(hint)
    return found


def may_hold_secret(text: str) -> bool:
    """A quick test that is false for most text, and never false where masking would change something."""
    return bool(hints_in(lower_in_place(text)))


def those_with_hints(texts: list[str]) -> list[str]:
    """Those of several texts that `may_hold_secret`. It takes one search through all of them, not one for each."""
    hints = hints_in(lower_in_place("\n".join(texts)))
    if not hints:
        return []
    return [text for text in texts if any(map(lower_in_place(text).__contains__, hints))]
