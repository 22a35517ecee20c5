"""The ordinary words by which masking tells a statement about a secret from the secret. All are in lower case."""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# Beside a label, these make it the name of something else: "password policy", "token_url", "how to reset a password".
TOPICS = _words("""
    address age algorithm app arn attempts auth authentication autofill backend binding bindings book box budget bug
    button change changes check checker checks cmd column command commit complexity confirmation contact contract
    convention cookie cost count date dialog dir disabled docs enabled encoder encoding endpoint entries entropy
    entry env error expiration expire expires expiry feature field fields file files fingerprint flow forgot
    forgotten form format game generator hash hasher hashers hashes hashing header helper hint history holder how
    icon id ids ingredient input kind label last len length library lifetime limit limits location lockout
    management manager managers map mapping max maximum message method methods mgr min minimum modal mode module
    name names option options order owned owner owns page param parameter path pattern permissions placeholder
    policies policy preference prefix price pricing procedure process prompt protected protection provider quota
    rate recovery ref regex required requirement requirements reset resets rotate rotating rotation rounds rule
    rules salt santa sauce scanner scanning schedule scope scopes screen sha sharing shortcut size source status
    stdin storage store stored strength style support symbol template test tests threshold ticket timeout toggle
    tool transport ttl type uri url usage validation validator validators validity var variable when where which who
    why window
""")
CHINESE_TOPICS = """
    上限 位置 保存 保管 功能 加密方 变量 名称 周期 品牌 哈希 哪 地址 型号 复杂度 如何 字段 存储 存放 容量
    工具 强度 忘记 怎么 找回 接口 提示 文件 方式 日期 时间 有效期 校验 格式 次数 流程 生成器 用量 策略 算法
    管理 类型 要求 规则 规范 谁 负责 路径 轮换 输入 过期 重置 错误 长度 页面 预算 频率 验证
"""

# After a label, these only say which one is meant: "password prod", "DB_PASSWORD_OLD".
SYSTEMS = _words("""
    account admin backup base cluster current database db default dev development docker email ftp gmail grafana
    guest home imap initial jenkins keystore laptop ldap live local login mail main master mongo mq mysql nas
    netflix new office old pg plain postgres primary printer prod production proxy qa rabbitmq redis replica root
    router sandbox server sftp smtp ssh stage staging stg str string sudo temp temporary test text uat user value
    vpn wifi wlan work
""")

# Before "key", "token" or "secret", these make it a credential: "API key", "client_secret".
CREDENTIAL_KINDS = _words("""
    access account admin aes api app application auth bearer bot client consumer cookie deploy encryption hmac jwt
    master oauth personal preshared refresh secret service shared subscription webhook wifi wpa
""")
# These make it a credential whose name is given as often as its value: "private key: id_work".
NAMED_KINDS = _words("private license licence product activation recovery unseal session signing")
# Before "PIN", these show that it is no pin of a chip, and no pinned version.
PIN_KINDS = _words("card bank atm debit credit sim phone door gate alarm lock unlock voicemail yubikey bitlocker my")
# These make it no credential at all: "cache key", "design token", "boarding pass".
ORDINARY_KINDS = _words("""
    band boarding bos bus cache cancellation checks cls color colour compiler composite continuation css day dedup
    dedupe design eos erc20 first flag foreign governance gpio gym hash high hot i18n idempotency index keyboard
    last leader lexer locale lookup low max message min modifier next object optimization pad page pagination parser
    partition prefix range render reward routing row season second sep shard sharding shortcut single ski sort
    sorting spacing special staking stop test tests theme third tokenizer translation unique unk utility
""")
# These do so before "key" alone: a Jira key is no secret, but a Jira token is.
ORDINARY_KEYS = _words("primary jira project issue dict map json yaml config registry redis s3 public host gpg pgp")

# A phrase that starts with one of these is a sentence: "password: ask Alice", "the password is not in git".
OPENERS = _words("""
    about after all already also always and any are as ask at at-rest back be been before behind being both built
    but by call can can't cannot check chosen click comes contact could currently do does doesn't don't each either
    email enter every expire fetch find follow for from get gets given go goes had has have he held here hidden how
    i if in inside is isn't it it's its just keep kept known left like lives look made match may might must n/a need
    needs never no not now of often on one only open or pass per ping please provide put reach read refer request
    run same see send sent set shall she should shown so something specify still store taken talk tbd tell that
    there these they this those to todo too try two type under unless until use uses using usually very via was we
    were what whatever when where which who will with within without would written you
""")
ARTICLES = _words("a an the my your our their his her some")
# In a sentence, a secret of several words ends before one of these: "the password is blue horse for staging".
CONNECTIVES = _words("""
    according after again and as at because before btw but by for from i if in is it last like now ok on or please
    since so thanks that then though to today too unless until via was we when which while with yesterday you
""")

# A phrase with one of these in it names a place or describes the secret.
DESCRIPTIONS = TOPICS | _words("""
    1password 2fa absent admin annually argon2 argument auto-generated available aws azure bad base64 bcrypt better
    bits bitwarden blank broken bytes case-insensitive case-sensitive changed character characters chars ci
    cleartext complex compromised confidential config configurable configuration confluence console correct
    credential credentials critical crucial daily dashboard dashlane database days default denied devops different
    digits done doppler due easy empty encoded encrypted enough environment essential expired exposed failing fails
    false fine free fridge gcp generated github gitlab good gopass handles hard has hashed helpdesk hex him holds
    hours identical important incorrect infisical injected insecure instance invalid k8s keepass keepassxc keeps key
    keychain keyring keys kms knows kubernetes lastpass ldap leaked letters loaded locked login long long-lived lost
    managed manages mandatory masked md5 me mfa minutes missing monthly months necessary needed new none notion null
    oauth object obsolete ok okay okta old omitted one-time ops optional outdated passphrase password passwords
    pbkdf2 per-user plaintext portal present private provided public quarterly random read-only readme ready
    redacted removed revoked rotated rotates runbook safe salted saml saved scrypt seconds secret secrets secure
    self-service sensitive server settings shared short short-lived signal simple single-use slack sops ssm sso
    stale standard sticker sticky stolen str string strong sufficient supplied symbols team temporary text them
    token tokens totp true unavailable unchanged unique unknown unset unused us used user username users usual valid
    value vault visible weak weekly weeks whiteboard wiki words working works write-only wrong yearly years yes
""")
# These describe a secret when they stand alone, yet are common in passphrases.
WEAK_DESCRIPTIONS = _words("correct long short strong good bad safe old new simple easy hard free secret key window")

# Chinese text after a label is a statement if it holds one of these.
CHINESE_DESCRIPTIONS = (
    CHINESE_TOPICS
    + """
    一样 不 个 临时 么 了 从 会 位 保密 加密 同 吗 和 啥 在 多少 如下 定期 对 工号 已 待 必 或 手机 找
    无 明文 未 每 没 生日 用 由 略 的 看 空 统一 自动 至少 要 见 请 选 错 问 随机 需 默认
"""
)

# Before a label in a subject, these ask about the secret: "rotate db password". Other words there name its system.
QUESTIONS = _words("how where who when why which rotate rotating reset forgot forgotten change min max minimum maximum")
CHINESE_QUESTIONS = "怎么 如何 哪 谁 忘记 找回 重置 轮换"
