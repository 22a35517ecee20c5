"""The ordinary words by which masking tells a statement about a secret from the secret. All are in lower case."""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# Beside a label, these make it the name of something else: "password policy", "token_url", "how to reset a password".
TOPICS = _words("""
    address age alert algorithm app arn attempts audit auth authentication autofill backend binding bindings book box
    breach budget bug button change changes check checker checks cmd column command commit complexity confirmation
    contact contract convention cookie cost count date dialog dir disabled docs enabled encoder encoding endpoint
    entries entropy entry env error expiration expire expires expiry feature field fields file files fingerprint flow
    forgot forgotten form format game generator hash hasher hashers hashes hashing header helper hint history holder
    how icon id ids ingredient input kind label last len length lib library lifetime limit limits location lockout
    management manager managers map mapping max maximum message method methods mgr min minimum modal mode module name
    names option options order owned owner owns page param parameter path pattern permissions placeholder policies
    policy preference prefix price pricing procedure process prompt protected protection provider quota rate recovery
    ref regex reminder required requirement requirements reset resets rotate rotating rotation rounds rule rules salt
    santa sauce scanner scanning schedule scope scopes screen settings sha sharing shortcut size source status stdin
    storage store stored strength style support symbol sync template test tests threshold ticket timeout toggle tool
    transport ttl type uri url usage validation validator validators validity var variable when where which who why
    window
""")
CHINESE_TOPICS = """
    上限 位置 记住 保存 保管 功能 加密方 变量 名称 周期 品牌 哈希 哪 地址 型号 复杂度 如何 字段 存储 存放 容量
    工具 强度 忘记 怎么 找回 接口 提示 文件 方式 日期 时间 有效期 校验 格式 次数 流程 生成器 用量 策略 算法
    管理 类型 要求 规则 规范 谁 负责 路径 轮换 输入 过期 重置 错误 长度 页面 预算 频率 验证
"""

# After a label, these only say which one is meant: "password prod", "DB_PASSWORD_OLD".
SYSTEMS = _words("""
    account admin backup base bind cluster current database db default dev development docker email ftp gmail grafana
    guest home imap initial jenkins keystore laptop ldap live local login mail main master mongo mq mysql nas netflix
    new office old pg plain postgres primary printer prod production proxy qa rabbitmq redis replica root router
    sandbox server sftp smtp ssh stage staging stg str string sudo temp temporary test text uat user value vpn wifi
    wlan work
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
    about above accepts across after against all allow allows almost already also always among and any anything
    anywhere applies are as ask at at-rest avoid back be been before behind being belongs below beneath beside
    between both bought brought built but by call can can't cannot caught changes check choose chosen click comes
    comply contact contains copy could create currently cut dealt define depends differs do does doesn't don't down
    during each either else elsewhere email ensure enter every everyone everywhere exists expire expires far fed
    fetch find fix follow for force found from gave generate get gets given go goes grab had has have he held here
    hidden how i if ignore in includes inside instead into is isn't it it's its just keep kept known leave left less
    lies like lives look made match matches may maybe means meet might mine more most mostly move much must n/a near
    need needs neither never next no nobody nobody's nor not nothing now nowhere obtain of often omit on one only
    open or ours out over paid pass per perhaps pick ping please prefer prevent provide put quite rather reach read
    refer regain replace request requires resets restore retrieve run said same satisfy says see seldom send sent set
    shall she should shown sits skip so sold somebody someone someone's something sometimes somewhere soon specify
    spoken spread stays still store stuck such supply supports taken takes talk tbd tell that theirs there these they
    this those thought through to todo told too took trim try two type under underneath understood unless unlike
    unlock until up use uses using usually validate verify very via was we were what whatever when where which
    whichever who whoever whose why will with withheld within without won't works worth would written yet you yours
""")
ARTICLES = _words("a an the my your our their his her some")
# A phrase with one of these for its second word is a sentence too.
PREPOSITIONS = _words("""
    across against along among away behind between during inside into of off out outside over per than through to
    underneath within without
""")
GRAMMAR = ARTICLES | _words("are can does each every had has have its not them these this will")
# In a sentence, a secret of several words ends before one of these: "the password is blue horse for staging".
CONNECTIVES = _words("""
    according after again and as at because before btw but by for from i if in is it last like now ok on or please
    since so thanks that then though to today too unless until via was we when which while with yesterday you
""")

# A phrase with one of these in it names a place or describes the secret.
DESCRIPTIONS = TOPICS | _words("""
    1password 2fa absent admin alone alphanumeric annually apollo argon2 argument ascii auto-generated available aws
    azure bad base64 bcrypt better bits bitwarden blank broken bytes case-insensitive case-sensitive changed
    character characters chars ci cleartext common complex complicated compromised confidential config configurable
    configuration confluence consistent console constant correct credential credentials critical crucial cyberark
    daily dashboard dashlane database days default delinea denied devops different digits done doppler drawer drawn
    due dummy dynamic easy elsewhere empty encoded encrypted enforced enough enpass envelope environment essential
    expired exposed failing fails fake false fine fixed forbidden forgotten free fridge gcp generated generic github
    gitlab global gone good gopass guessable handles hard has hashed head helpdesk hex him holds hours identical
    immutable important inactive incorrect infisical injected insecure instance internal invalid irrelevant k8s
    keepass keepassxc keeper keeps key keychain keyring keys kms knows kubernetes lastpass ldap leaked legacy letters
    loaded local locked login long long-lived lost lowercase managed manages mandatory masked md5 me memorised
    memorized mfa minutes missing monthly months nacos necessary needed new none nordpass normal notebook notion null
    nullable numeric oauth object obsolete ok okay okta old omitted one-time ops optional outdated output overdue
    overkill overwritten paper passbolt passphrase password passwords pbkdf2 pending per-user permanent personal
    plain plaintext portal present printed private proton provided psono public qr quarterly random rare read-only
    readme ready real redacted redundant regular removed responsibility revoked right roboform rotated rotates
    runbook safe salted saml saved scrypt seconds secret secrets secure self-service sensitive separate server
    settings shared short short-lived short-term signal similar simple single-use slack sops spelt split ssm sso
    stable stale standard static sticker sticky stolen str string strong stupid sufficient supplied symbols team
    temporary terrible text them thrown token tokens totp trivial true typical unavailable unchanged unclear unicode
    unique unknown unlimited unrelated unsafe unset unsure unused unusual uppercase us used useless user username
    users usual valid value variable vault visible weak weekly weeks whiteboard wiki words working works worthless
    write-only wrong yearly years yes
""")
# These describe a secret when they stand alone, yet are common in passphrases.
WEAK_DESCRIPTIONS = _words(
    "correct long short strong good bad safe old new simple easy hard free secret key window paper head right keeper"
)

# After one of these, a name is that of the place where a secret is kept, or of somebody who has it.
PLACES = _words("""
    1password ask bitwarden bucket called channel doppler entry folder from group in inside item keychain kept lives
    named namespace repo role secret see ssm stored team under uses vault via
""")
CHINESE_PLACES = "在 叫 见 问 找 条目 仓库 项目 工单 服务"
# Words joined by hyphens are the name of something, and no passphrase, if one of them is among these.
PARTS_OF_NAMES = (
    TOPICS | SYSTEMS | OPENERS | ARTICLES | CREDENTIAL_KINDS | _words("creds key only operator password secrets token")
)

# Chinese text after a label is a statement if it holds one of these.
CHINESE_DESCRIPTIONS = (
    CHINESE_TOPICS
    + """
    一样 不 个 密码 拼音 姓名 临时 么 了 从 会 位 保密 加密 同 吗 和 啥 在 多少 如下 定期 对 工号 已 待 必 或 手机 找
    无 明文 未 每 没 生日 用 由 略 的 看 空 统一 自动 至少 要 见 请 选 错 问 随机 需 默认
"""
)
# These show the same only in text that is all Chinese: "公司2024" is a password.
CHINESE_REMARKS = """
    信息 字母 数字 字符 符号 大写 小写 联系 咨询 参考 口令 密钥 令牌 凭证 账号 用户 号码 身份证 机密 敏感 安全 隐私 关键
    问题 公司 团队 运维 系统 配置 环境 文档 邮件 短信 登录 启用 禁用 修改 更换 更新 初始 固定 动态 共享 共用 相同 一致
    必填 可选 未知 暂无 留空 忘了 保险 本人 自己 自行 单独 另行 私聊 私发 发送 提供 获取 申请 设置 生成 禁止 一次
"""

# Before a label in a subject, these ask about the secret: "rotate db password". Other words there name its system.
QUESTIONS = _words("how where who when why which rotate rotating reset forgot forgotten change min max minimum maximum")
CHINESE_QUESTIONS = "怎么 如何 哪 谁 忘记 找回 重置 轮换 记住"
