"""What may follow a label without being a secret: a reference to one, the place where it is kept, a word about it.

A password may hold any symbols, so each pattern is narrow, and must match the whole of a value.
"""

from functools import cache

from dshmem_core.base.masking.records import Rule, compiled

_LABEL = r"(?i: pass | pw | secret | token | key | cred )"
_ARGUMENTS = r"""(?: \( [^\n]{0,200}?\)? | \[ [\w"'.:$/ -]{1,80} \] )"""
_END = r"""(?= [\\"'`)\]}>*.,;:!?]{0,6}+ (?![!-~]) | \\?["'`][,:)}] | [;&,]\w{2,30}[ =] | \\n | </ | ">< | @[\w$] )"""

# What a secret is for, such as "MySQL root password" or "Redis 连接密码".
DESCRIPTION = r"""[A-Z][A-Za-z]{1,15}
    (?: \ (?i: admin | root | user | database | server | api | app | bot | client | personal | access | signing
             | secret | connection ) ){0,3}
    (?: \ (?i: password | token | key | secret )
      | \ ? (?: 的 | 数据库 | 连接 | 登录 | 访问 | 管理员 | 用户 | 签名 ){0,3} (?: 密码 | 密钥 | 令牌 ) )"""

HARMLESS = (
    Rule("a value that is masked", r"\[secret\] \S{0,300}", "[secret]"),
    Rule(
        "a shell variable",
        rf"""\\?\$ (?: [A-Z]{{2,40}}\d? | [A-Z0-9]{{0,40}}_[A-Z0-9_]{{1,60}} | \d | env:\w{{1,60}}
                 | (?=[a-zA-Z_>-]{{0,30}}(?:{_LABEL}|_))[a-zA-Z_>-]{{2,40}} )
            | %[A-Z_][A-Z0-9_]{{2,60}}%""",
        "$DB_PASSWORD",
    ),
    Rule(
        "a command's output",
        r"\$\( (?: [a-z<][a-z0-9-]{0,30}\ [^\n]{1,200}? | [A-Za-z_.]{2,60} ) \) | `?(?:cat|pass\ show|op\ read)\ \S+",
        "$(pass show db)",
    ),
    Rule(
        "a template",
        r"""\$?\{\{ [^\n]{1,200}? \}\} | [$\#%]?\{ [A-Za-z_][\w.\[\]'"()]{0,80} (?:[:!][^\n}]{0,80})? \} | \{\d?\}
            | <%=?\ [^\n]{1,200}?%> | \{%\ [^\n]{1,200}?%\} | %(?:\(\w{1,40}\))?[srv] | \(\([\w.-]{1,60}\)\)
            | %env\([\w:]{1,60}\)% | __[A-Z_]{3,40}__ | @[a-z][a-z._]{3,40}@""",
        "${{ secrets.DB }}",
    ),
    Rule(
        "a placeholder",
        r"""<[A-Za-z][A-Za-z _./-]{1,60}> | <[^\x00-\x7f]{1,20}> | <\|\w{1,40}\|>
            | \[(?:[a-z _-]{3,40}|[A-Z _-]{3,40})\]
            | (?:[a-z]{2,8}[_-]){0,2} (?: [*•●]{3,60} | [xX]{3,60} | \.{3} | … ) | _{3,60} | \?{1,3}
            | (?i: your[\w-]{0,40}(?:password|key|token|secret|here) | [a-z_-]{1,40}[_-]here | redacted | placeholder
                 | replace[_-]?me | tbd | todo | n/a ) | CHANGE_?ME""",
        "<your password>",
    ),
    Rule(
        "the name of a variable",
        r"""[A-Z][A-Z0-9_]{0,60}_(?:PASSWORD|PASSWD|PASS|PWD|TOKEN|KEY) | [A-Z0-9]{1,20}_[A-Z0-9_]{1,40}_SECRET
            | (?:JWT|CLIENT|APP|API)_SECRET
            | (?: new | old | hashed | raw | plain | current | confirm | encrypted | encoded | stored | user | db | pref
                | access | refresh | api | auth | id | client | csrf | session | bearer )
              (?: _(?:password|token|key|secret) | Password | Token | Key | Secret )
            | (?:password|token|secret)_(?:field|input|hash|key|name|label) | [Xx]-[A-Za-z-]{2,30}-(?i:key|token)""",
        "AUTH0_DEPLOY_TOKEN",
    ),
    Rule(
        "a keyword or a type",
        r"""(?i: null | none | nil | undefined | true | false | yes | no | on | off | required | optional
                 | on_create )
            | (?: str | string | String | bytes | int | bool | boolean | number | text | TEXT | Any | any
              | Secret(?:Str|Bytes|String) | SecureString | Buffer | &str )
              (?:\[\]|\?)?
            | (?: Optional | Union | Annotated | Option | Mapped | Callable | Secret | Vec | list | dict | tuple
              | (?i:n?varchar|char) )
              [\[<(] [^\n]{1,100}""",
        "SecretStr",
    ),
    Rule(
        "a look-up in code",
        rf"""(?:await\ |new\ |\$)?
            (?: os | process | import | System | Environment | ENV | _ENV | env | Deno | std | self | this | cls
              | config | conf | cfg | settings | options | opts | args | kwargs | params | props | request | req
              | ctx | form | input | event | data | var | local | module | secrets | vault | creds | credentials
              | sys | keyring | Rails | models | z )
            (?: (?:\??\.|::|->)[A-Za-z_]\w{{0,60}} | {_ARGUMENTS} ){{1,8}}+
            | (?:[A-Za-z_]\w{{0,30}}+\.){{1,4}} (?=\w{{0,30}}{_LABEL})[A-Za-z_]{{2,60}}""",
        "os.environ['DB']",
    ),
    Rule(
        "a call in code",
        r"""(?:await\ |new\ )? (?: [A-Za-z_]{1,30}\. ){0,4}
            (?: [a-z]{0,20}(?:_[a-z0-9]{1,20}){1,6} | [a-z]{2,20}(?:[A-Z][a-z]{2,20}){1,5} | (?<=\.)[A-Za-z]{3,30}
              | (?:get|read|load|fetch|generate|hash)[a-z]{0,12} | input | prompt | str | bytes | Column
              | Field | SecretStr
              | [A-Za-z]{3,30}(?=\((?:\)|["'][\w ./:-]{2})) )
            \( (?! [^\s()"']{0,60} \) (?: [A-Za-z0-9&^%$\#@~=*] | [-!?;|+][^\s>|.,;)"'`\\] ) )  # no code goes on so
            (?: [\w"'$*\[{)] [^\n]{0,200} )?""",
        "get_password(user)",
    ),
    Rule("the next variable, after an empty one", r"[A-Z]{2,20}_[A-Z_]{2,40}=\S{0,200}", "DB_HOST=localhost"),
    Rule("a parameter of a query", r"[:@] (?:new_?)? (?i:password|pwd|token)", ":password"),
    Rule("a field of a request", r"""\$_[A-Z]{3,8}\[["']\w{1,40}["']\] | \[(?:''|""),""", "$_POST['pw']"),
    Rule("markup", r"(?: </[a-z]{1,12}> | <br\ ?/?> ) \S{0,300}", "</label>"),
    Rule("a nested mapping", r"""\{\ ? ["']?[a-z$]{3,20}["']?:\ [^\n]{1,200}""", '{"type": "string"}'),
    Rule(
        "an expression that names a secret",
        r"""(?= [A-Za-z_$]{2,30} (?:\.|::|->) ) (?= [!-~]{0,80}? (?i:password|secret|token) )
            [A-Za-z_$.:>()\[\]"'-]{8,120}? [A-Za-z)\]]""",
        "Hash::make($request->password)",
    ),
    Rule("rules for a form's field", r"(?:required|nullable|string) (?:\|[\w:,]{1,30}){1,9}", "required|min:8"),
    Rule("how it is kept", r"\w{2,20}-(?:encoded|encrypted|protected|managed|generated|based)", "URL-encoded"),
    Rule("a YAML alias", r"\*[a-z_-]{0,30}(?:password|pass|secret|token|key)", "*db_password"),
    Rule("a PowerShell command", r"(?:Read|Get|ConvertTo|New)-[A-Z][A-Za-z]{3,30}", "Read-Host"),
    Rule("a route", r"(?:GET|POST|PUT|PATCH|DELETE)\ /\S{0,200}", "POST /auth/reset"),
    Rule("a package with its version", r"[a-z][\w-]{1,40} (?:[=>~]=|@\^?) \d{1,3}\.[\d.]{1,10}", "passlib==1.7.4"),
    Rule("a date", r"20\d\d (?: (?=\ ?年) | -[01]\d-[0-3]\d(?=\ ?[^\x00-\x7f，。]) )", "2026年"),
    Rule(
        "a description that is the whole line or cell, as in a list of variables",
        DESCRIPTION + r"(?= [.。]? \ * (?: [|\r\n] | \Z ) )",
        "PostgreSQL admin password",
    ),
    Rule("whose it is", r"[A-Z][A-Za-z]{1,15}['’]s", "Dana's"),
    Rule("somebody to ask", r"[\w.@-]{1,60}\ (?:has|knows|keeps|holds|owns)", "alice@example.org has"),
    Rule("a YAML tag", r"!(?:secret|vault|env|ENV|Ref|Sub|GetAtt|ImportValue|include)(?=\ )", "!vault |"),
    Rule("an encrypted value", r"ENC[\[(][^\n]{1,300}", "ENC[AES256_GCM,data:abc]"),
    Rule(
        "a file",
        r"""(?: [A-Za-z]{3,30}[=:] ){0,2}
            (?: ~ | \.{1,2} | \$HOME | /(?:etc|run|var|home|Users|opt|srv|usr|tmp|mnt|root|app|work|data)
              | [A-Z]:(?=\\) )
              [/\\] [\w./\\@-]{1,200}
            | [\w./-]{0,100} \. (?: env | pem | key | txt | json | ya?ml | toml | ini | conf | cfg | kdbx | gpg
              | p12 | pub | md | py | [jt]sx? | go | rb | java | html | xml | properties | sh | sql )
              (?:\.[a-z]{1,12})?
            | \.[a-z]{2,10}(?:rc|pass) | id_(?:rsa|dsa|ecdsa|ed25519)[\w.-]{0,40}""",
        "~/.ssh/id_ed25519",
    ),
    Rule(
        "a path in a store of secrets",
        r"""(?: [a-z]{2,20}:// | arn:aws | (?:vault|ssm|env|file|keychain|secretsmanager|op): ) \S{1,300}
            | (?: /[a-z][a-z0-9_-]{1,40} | secrets? | kv | alias | prod | staging | dev
              | [a-z][a-z-]{1,30}(?=/[a-z0-9_-]{1,40}/) )
              (?: /[A-Za-z][A-Za-z_.-]{0,40}+[\w-]{0,4}+ ){1,8} (?:\#\w{1,40})?""",
        "secret/data/prod/db",
    ),
    Rule(
        "a setting",
        r"""(?:profile|region|role|env|name|path|file|type|source)=[a-z][a-z0-9./_-]{1,60}
            | [a-z_]{4,30}=(?:\d{1,3}|true|false)""",
        "profile=prod-eu-1",
    ),
    Rule(
        "a product or a standard",
        r"""(?i: 1password | bitwarden | vaultwarden | lastpass | keepass(?:xc?)? | dashlane | doppler | keychain
               | okta | auth0 | infisical | bcrypt | argon2(?:id|i|d)? | scrypt | pbkdf2[\w-]{0,20} | md5
               | (?:hmac-|scram-)?sha-?\d{1,3} | aes-?\d{3}(?:-[a-z]{3})? | rsa-?\d{4} | ed25519 | sm[234]
               | [hre]s(?:256|384|512) | base(?:32|64)(?:-encoded)? | utf-?8 | uuid(?:v?4)? | oauth2? | 2fa
               | cyberark | k8s
               | wpa[23](?:-\w{3,10})? | (?:apache|[al]?gpl|bsd|mpl)-\d[\w.-]{0,12} )""",
        "Argon2id",
    ),
    Rule(
        "a quantity",
        r"""(?:[<>≥]=?\ ?)? \d{1,4} (?: [-~]\d{1,3} | \+ )? [ -]?
            (?: (?i: char(?:acter)?s? | digits? | bytes? | bits? | words | days? | months? | hours? | minutes
              | tokens ) | [位个天] )""",
        "12+ characters",
    ),
)


def starts_harmless(text: str) -> bool:
    """Whether the value with which `text` starts is plainly no secret."""
    return compiled(_any_harmless()).match(text) is not None


@cache
def _any_harmless() -> str:
    return "(?:" + "|".join(rule.pattern for rule in HARMLESS) + ")" + _END
