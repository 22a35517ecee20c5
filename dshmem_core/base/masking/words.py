"""The ordinary words by which masking tells a statement about a secret from the secret. All are in lower case."""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# Beside a label, these make it the name of something else: "password policy", "token_url", "how to reset a password".
TOPICS = _words("""
    policy policies rule rules requirement requirements length len min max minimum maximum complexity strength
    entropy format pattern regex validation validator validators check checks checker history age expiry expiration
    expires expire lifetime ttl timeout rotation rotate rotating reset resets recovery forgot forgotten change
    changes hint hash hashes hashing hasher hashers algorithm encoder encoding salt rounds cost manager managers mgr
    generator storage store stored location path file files dir url uri endpoint page screen form field fields input
    prompt label placeholder button dialog modal toggle column header param parameter var variable env name names id
    ids arn ref type kind prefix owner owns owned holder contact how where who when why which required enabled
    disabled authentication attempts lockout limit limits budget count usage size price pricing window scope scopes
    flow command cmd stdin helper provider library tool feature bug ticket error message template test tests docs
    schedule process procedure sharing convention preference protection protected scanning scanner management
    fingerprint binding bindings map mapping order shortcut symbol address contract santa ingredient sauce
    confirmation last game app transport status commit sha validity autofill book date box style mode option options
    entry entries support module method methods auth
""")
CHINESE_TOPICS = """
    策略 规则 规范 要求 长度 复杂度 强度 格式 校验 验证 有效期 过期 轮换 周期 重置 找回 忘记 提示 哈希 算法 加密方
    管理 存储 存放 保存 位置 路径 文件 地址 页面 字段 输入 变量 名称 类型 负责 保管 怎么 如何 哪 谁 次数 错误 上限
    预算 用量 流程 工具 功能 接口 方式 频率 生成器 容量 时间 日期
"""

# After a label, these only say which one is meant: "password prod", "DB_PASSWORD_OLD".
SYSTEMS = _words("""
    prod production staging stage stg dev development test qa uat local live sandbox old new current default temp
    temporary initial backup primary replica main base value plain text str string home office work guest db
    database wifi wlan router vpn ssh ftp sftp smtp imap mail email gmail root admin user sudo server nas redis
    mysql postgres pg mongo ldap proxy login account laptop keystore jenkins grafana rabbitmq mq
""")

# Before "key", "token" or "secret", these make it a credential: "API key", "client_secret".
CREDENTIAL_KINDS = _words("""
    api secret access auth app application client consumer jwt oauth bearer refresh bot webhook encryption master
    account subscription admin shared preshared hmac aes deploy personal service wifi wpa cookie
""")
# These make it a credential whose name is given as often as its value: "private key: id_work".
NAMED_KINDS = _words("private license licence product activation recovery unseal session signing")
# Before "PIN", these show that it is no pin of a chip, and no pinned version.
PIN_KINDS = _words("card bank atm debit credit sim phone door gate alarm lock unlock voicemail yubikey bitlocker my")
# These make it no credential at all: "cache key", "design token", "boarding pass".
ORDINARY_KINDS = _words("""
    cache foreign sort sorting partition shard sharding unique composite index row range hash lookup object max min
    idempotency dedupe dedup routing message translation i18n locale flag hot shortcut keyboard modifier leader
    prefix design color colour spacing theme css eos bos pad unk sep cls stop special tokenizer lexer parser next
    page pagination continuation cancellation staking governance erc20 reward utility boarding season day gym bus
    ski first second third last single render compiler optimization tests test checks low high band gpio
""")
# These do so before "key" alone: a Jira key is no secret, but a Jira token is.
ORDINARY_KEYS = _words("primary jira project issue dict map json yaml config registry redis s3 public host gpg pgp")

# A phrase that starts with one of these is a sentence: "password: ask Alice", "the password is not in git".
OPENERS = _words("""
    in on at under inside within from via by with without per for of to as if when unless until after before about
    not no never always only just also still now already currently usually often too very so either both all any is
    are was were be been being has have had must should shall can cannot can't could may might will would does do
    don't doesn't isn't it it's its they we you i he she there here that this these those what whatever where which
    who how same see ask check contact use uses using look get gets read run call ping request refer follow find
    fetch need needs keep comes lives goes set sent kept held built known given shown written hidden chosen taken
    left made click open go try send store put tell reach talk email enter type provide specify please every each
    one two at-rest n/a tbd todo and or but like something
""")
ARTICLES = _words("a an the my your our their his her some")
# In a sentence, a secret of several words ends before one of these: "the password is blue horse for staging".
CONNECTIVES = _words("""
    last yesterday before after while unless like according
    and but so or for on in at if when until because since which that with from to as now btw please thanks though
    then is was it i we you ok by via too again today
""")

# A phrase with one of these in it names a place or describes the secret.
DESCRIPTIONS = TOPICS | _words("""
    vault keychain keyring 1password bitwarden lastpass keepass keepassxc dashlane doppler okta infisical gopass
    sops ssm kms aws azure gcp github gitlab kubernetes k8s ldap sso oauth saml mfa 2fa totp ci wiki notion
    confluence slack secrets secret password passwords passphrase token tokens key keys credential credentials
    username login config configuration settings environment database server user users admin team helpdesk ops
    devops runbook readme sticker sticky fridge whiteboard bcrypt argon2 scrypt pbkdf2 md5 plaintext cleartext
    base64 hex characters chars character digits letters symbols bytes bits words days weeks months years hours
    minutes seconds daily weekly monthly quarterly yearly annually rotates knows has keeps holds manages handles
    hashed salted encrypted encoded masked redacted omitted removed rotated expired revoked changed generated
    managed injected loaded provided supplied shared saved leaked compromised exposed locked needed used unused
    unchanged correct incorrect wrong invalid valid secure insecure weak strong long short empty blank missing unset
    unknown optional mandatory necessary random unique different identical case-sensitive me them him us
    case-insensitive sensitive fine ok okay good bad safe private public confidential available unavailable present
    absent visible temporary usual old new default standard simple complex easy hard important working failing
    broken stale outdated due ready string str text value argument object instance none null true false yes done
    auto-generated read-only write-only single-use one-time short-lived long-lived per-user self-service free denied
    essential works fails critical crucial configurable sufficient obsolete better enough
""")
# These describe a secret when they stand alone, yet are common in passphrases.
WEAK_DESCRIPTIONS = _words("correct long short strong good bad safe old new simple easy hard free secret key window")

# Chinese text after a label is a statement if it holds one of these.
CHINESE_DESCRIPTIONS = (
    CHINESE_TOPICS
    + """
    的 了 在 不 没 空 必 需 请 问 找 见 看 用 由 每 同 位 个 吗 么 啥 多少 默认 随机 自动 加密 明文 一样
    统一 已 无 至少 保密 选 略 和 或 从 会 要 定期 临时 手机 生日 工号 如下 待 未 错 对
"""
)

# Before a label in a subject, these ask about the secret: "rotate db password". Other words there name its system.
QUESTIONS = _words("how where who when why which rotate rotating reset forgot forgotten change min max minimum maximum")
CHINESE_QUESTIONS = "怎么 如何 哪 谁 忘记 找回 重置 轮换"
