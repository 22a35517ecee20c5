"""Secrets that are known by their shape, wherever they stand: providers' keys, private keys, credentials in URLs.

The secret is the group `secret`, or else the whole match. To keep the time linear, a repeat is either bounded or ends
a pattern that can no longer fail. The examples are made up, and written in pieces so that no scanner reports them.
"""

from dshmem_core.base.masking.records import Rule

_START = r"(?<![A-Za-z0-9])"
_FILL = "a1B2c3D4"

SHAPES = (
    Rule(
        "private key",
        r"""-----BEGIN[A-Z0-9 ]{0,30}PRIVATE\ KEY[A-Z ]{0,10}-----
            (?= [\s\S]{0,200}?[A-Za-z0-9+/]{24} | (?:\s|\\[rn]){1,40}+[A-Za-z0-9+/]{4,24}(?![ A-Za-z]) )
            [\s\S]*? (?: -----END[A-Z0-9 ]{0,60}----- | \Z )""",
        "«-----BEGIN RSA PRIVATE" + " KEY-----\nMIIEow\nfake\n-----END RSA PRIVATE KEY-----» is the key",
        ("-----begin",),
    ),
    Rule(
        "OpenAI, Anthropic or DeepSeek key",
        _START
        + r"sk- (?= [\w-]{0,60}? (?: [A-Za-z0-9]{20} | [a-z]\d+[A-Z] | [A-Z]\d*[a-z]\d ) | proj- | ant- ) [\w-]{16,}",
        f"use «sk-{_FILL * 4}» here",
        ("sk-",),
    ),
    Rule(
        "Stripe or Groq key",
        _START + r"(?: [sr]k_(?:live|test)_\w{10,} | (?:gsk|whsec)_[A-Za-z0-9]{24,} )",
        f"«sk_live_{_FILL * 2}»",
        ("sk_", "rk_", "whsec_"),
    ),
    Rule(
        "GitHub token",
        _START + r"(?: gh[pousr] | github_pat ) _\w{16,}",
        f"«ghp_{_FILL * 4}»",
        ("ghp_", "gho_", "ghu_", "ghs_", "ghr_", "pat_"),
    ),
    Rule("GitLab token", _START + r"glpat-[\w-]{16,}", f"«glpat-{_FILL * 3}»", ("glpat-",)),
    Rule("Slack token", _START + r"(?:xox[a-z]|xapp)-[\w-]{10,}", f"«xoxb-{_FILL * 3}»", ("xox", "xapp-")),
    Rule("AWS key id", _START + r"(?:AKIA|ASIA)[A-Z0-9]{16}", f"«AKIA{_FILL.upper() * 2}»", ("akia", "asia")),
    Rule(
        "Google key or token",
        _START + r"(?: AIza | ya29\. | GOCSPX- ) [\w-]{24,}",
        f"«AIza{_FILL * 4}»",
        ("aiza", "ya29.", "gocspx-"),
    ),
    Rule(
        "Tencent or Alibaba key id",
        _START + r"(?:AKID|LTAI)[A-Za-z0-9]{12,}",
        f"«LTAI{_FILL * 2}»",
        ("akid", "ltai"),
    ),
    Rule(
        "Hugging Face, npm, Shopify or DigitalOcean token",
        _START + r"(?:hf|npm|shpat|dop_v1)_[A-Za-z0-9]{24,}",
        f"«hf_{_FILL * 4}»",
        ("hf_", "npm_", "pat_", "dop_v1_"),
    ),
    Rule("PyPI token", _START + r"pypi-[\w-]{40,}", f"«pypi-{_FILL * 6}»", ("pypi-",)),
    Rule("Vault token", _START + r"hvs\.[\w-]{24,}", f"«hvs.{_FILL * 4}»", ("hvs.",)),
    Rule("SendGrid key", _START + r"SG\.[\w-]{16,40}\.[\w-]{16,}", f"«SG.{_FILL * 3}.{_FILL * 5}»", ("sg.",)),
    Rule("Telegram bot token", r"\d{8,10}:AA[\w-]{30,}", f"«123456789:AA{_FILL * 4}»", (":aa",)),
    Rule(
        "JSON Web Token",
        r"(?<![\w-]) eyJ[\w-]{8,}+ \. [\w-]{8,}+ \. [\w-]*",
        f"«eyJ{_FILL}.eyJ{_FILL}.{_FILL}»",
        ("eyj",),
    ),
    Rule(
        "password in a URL",
        r"""://[^\s/:@"']{0,100}+ (?:@[\w.-]{1,60}+)? :
            (?! \d{1,5}(?:[/?]|["',]) (?![^\s@]{0,60}+@[\w.-]{1,60}+:\d{2,5}/) | \[secret\]@ )
            (?! (?: \$[A-Z_][A-Z0-9_]{0,60} | [$\#]?\{{1,2}[\w.:\[\]'"()-]{0,60}\}{1,2} | \$\(\w{1,60}\) | <[\w-]{1,60}>
                  | %(?:\(\w{1,60}\))?s | \*{3,20} | x{3,20} | \.\.\. | \$?(?i:pass|password) ) @ )
            (?P<secret> (?:(?!://)[^\s"]|"(?![,:]")){1,200}? )
            (?= @[\w.$<{\[%-]{1,100}+ (?: [:/?][^\s@]{0,20}+(?!@) | [>}\]"'`),;]{0,4}+(?![!-~]) | ["'],) )""",
        "postgres://app:«p@ss/w0rd»@db/main",
        ("://",),
    ),
    Rule("token in a URL", r"://(?P<secret>[\w-]{20,200}+)@", f"https://«{_FILL * 3}»@example.org/a.git", ("://",)),
    Rule(
        "webhook",
        r"""(?: hooks\.slack\.com/(?:services|workflows|triggers)/ | /api/webhooks/(?=\d) | /bot/v2/hook/ )
            (?P<secret>[\w/-]{16,})""",
        f"https://hooks.slack.com/services/«T000/B000/{_FILL * 3}»",
        ("hooks.", "/webhooks/", "/hook/"),
    ),
)
