import pytest
from support import contents, write

from dshmem_core.plugin import mask
from dshmem_core.testing import ScriptedModel, write_session

# Joined here so that no scanner takes this file for a leak.
TOKEN = "ghp_" + "a1B2" * 9
LABELS = """
账号密码是 admin / {}¦数据库密码{}¦密码还是 {}¦密码用 {}¦密码我改成了 {}¦密码，{}¦密码（测试库）：{}¦密码是【{}】
I changed the password to {}¦my password's {}¦user: admin, pass: {}¦Use {} as the password¦API key:⏎```⏎{}⏎```
DB_PASSWORD_PROD={}¦SECRET_KEY_BASE={}¦os.environ['API_KEY'] = '{}'¦'password' => '{}'¦<password>{}</password>
| password | {} |¦curl -u admin:{} host¦mysql -u root -p{} shop¦token 是 {}¦dbPassword: {}
"""
SECRETS = [
    ("{}", TOKEN),
    ("key是{}，别外传", "sk-" + "proj-9x" * 5),
    ("id {}", "AKIA" + "ABCD2345" * 2),
    ("{}", "xoxb-" + "1234567890-abcdef"),
    ("jwt={}", "eyJ" + "hbGciOiJI.eyJzdWIiOiIx.c2ln"),
    ("密码是 {}", "Zq7-fake-41"),
    ("数据库密码改成了{}。", "Zq7-fake-41"),
    ("密码：{}", "88481234"),
    *[(around, "Zq7-fake-41") for around in LABELS.strip().replace("\n", "¦").replace("⏎", "\n").split("¦")],
    ("password is {}", "Zq7(fake)41x"),
    ("password={}", "Beijing"),
    *[("密码是 {}", phrase) for phrase in ("芝麻开门", "春眠不觉晓2024", "不见不散", "公司2024")],
    *[(around, "天王盖地虎") for around in ("密码是{}", "口令：{}，别外传", "password: {}")],
    ("密码是「{}」", "我的小猫"),
    *[("password={}", call) for call in ("get(it)&;x", "read(me)9!x", "str(x)-7q", "my_pw(1)*z", "get(it);x")],
    ("password: {}", "iloveskiing"),
    ("aws_secret_access_key = {}", "/Jalr7K7MDENG+bPxRfiCYFAKE"),
    ("postgres://u:{}@db/x", "Zq7/fake+41"),
    ("https://hooks.slack.com/services/{}", "T000/B000/" + "x" * 24),
    ("my password is {}.", "swordfish"),
    ("the password for the staging db is {}", "hunter2"),
    ('{{"password": "{}"}}', "correct horse battery"),
    ("export DB_PASSWORD={}", "p@ss/w0rd"),
    ("API key: `{}`", "9f8e7d6c5b4a39281706"),
    ("AWS_SECRET_ACCESS_KEY={}", "wJalr/K7MDENG+bPxRfiCYFAKE"),
    ("Authorization: Bearer {}", "abc123def456ghi789jkl"),
    ("postgres://app:{}@db/main", "s3cr@t"),
    ("https://x/?token={}", "a1b2c3d4e5f6"),
    ("{}", "-----BEGIN RSA PRIVATE" + " KEY-----\nMIIEow\nfake\n-----END RSA PRIVATE KEY-----"),
]


@pytest.mark.parametrize(("around", "secret"), SECRETS)
def test_a_secret_is_masked_and_its_surroundings_stay(around, secret):
    assert mask(around.format(secret)) == around.format("[secret]") == mask(around.format("[secret]"))


@pytest.mark.parametrize(
    "text",
    [
        "commit 9fceb02d0ae598e95dc970b74767f19372d61af8 in v1.10.2",
        "token budget is 4000; max_tokens=8000; token: 4000",
        "the password is stored in 1Password, and a password is required",
        "密码是必填的，令牌每天轮换",
        "密码是 老王设的，口令：联系管理员，密码是六位数字，密码是 问一下张三",
        "password=get_pw(user).strip(); pw = get_pw(user);",
        "password=$DB_PASSWORD, api_key=os.environ['K'], token: ${{ secrets.T }}",
        "the key is performance; primary key: user_id; cache key: user:123:profile",
        "ssh://git@example.org:22/a and https://example.org:8443/a@b",
        "task-management-system-design with sk-learn-compatible-estimators",
        "primary key is order_id_v2; Jira key: SHOP-12345; hot key: Ctrl+Shift+F12; ssh key is id_ed25519",
        "feature/sk-1234-fix-login-page; the token refresh was fixed in 9fceb02d0ae598e95dc970b747",
        "The password was incorrect. The password is case-sensitive. password: minimum 12 characters",
        "密码为 8-20 位，密码是 LDAP 统一管理的，密码用 argon2id 存",
        "tests pass: 1200 of them, and the password reset page is at /account/reset",
        "ssh key: ~/.ssh/id_ed25519, key type is ed25519",
    ],
)
def test_what_only_looks_like_a_secret_is_left_alone(text):
    assert mask(text) == text


@pytest.mark.parametrize(
    ("subject", "value", "is_secret"),
    [
        ("数据库密码（生产）", "Zq7-fake-41", True),
        ("deploy token (prod)", "Zq7-fake-41", True),
        ("password for staging", "swordfish", True),
        ("db credentials", "admin:Zq7-fake-41", True),
        ("wifi password", "blue horse lamp", True),
        ("wifi password", "on the fridge door", False),
        ("password manager", "1Password", False),
        ("partition key", "tenant_id_v1", False),
        ("token budget", "4000", False),
    ],
)
def test_a_subject_can_show_that_a_value_is_a_secret(memory, subject, value, is_secret):
    assert memory.note(subject, value).data["value"] == ("[secret]" if is_secret else value)


def test_no_way_in_stores_indexes_logs_or_sends_a_secret(open_memory, home):
    said = f"以后用 pnpm，密码是 Zq7-fake-41 {TOKEN}"
    reply = {
        "facts": [
            {"fact": "包管理器", "value": "pnpm", "quote": said, "note": TOKEN, "tags": [TOKEN]},
            {"fact": "密码", "value": "Zq7-fake-41", "quote": "密码是 Zq7-fake-41"},
            {"fact": TOKEN, "value": "x", "quote": "never said"},
        ],
        "brief": f"- token {TOKEN}",
    }
    memory = open_memory(model=(model := ScriptedModel(reply)))
    write_session(memory, "s", said)
    results = [
        memory.note("db", f"密码是 Zq7-fake-41 {TOKEN}", tags=[TOKEN], note=TOKEN, source=TOKEN),
        memory.note("数据库密码", "Zq7-fake-41", note="Zq7-fake-41 is new"),
        memory.note("vpn password", "Zq7-fake-41 (since March)", note="Zq7-fake-41 is new"),
        memory.candidate(f"uses {TOKEN}"),
        memory.promote(fact=f"uses {TOKEN}", value=TOKEN),
        memory.organize(),
    ]
    assert all("masked" in result.text for result in results)
    results += [memory.source("pnpm"), memory.source(ref="files:s#1"), memory.recall(), memory.brief()]
    assert "包管理器: pnpm" in results[-1].text
    kept = b"".join(data for name, data in contents(home).items() if not name.startswith("sessions/"))
    everything = (kept + repr([results, model.prompts]).encode()).lower()
    assert b"zq7-fake" not in everything
    assert b"a1b2a1b2" not in everything


def test_a_secret_typed_by_hand_is_masked_on_the_way_out_and_stays_in_the_file(memory, root, home):
    write(root / "facts.yaml", f"- fact: deploy\n  value: use {TOKEN}\n")
    write(root / "brief.md", f"use {TOKEN}\n")
    shown = [memory.recall("deploy"), memory.snapshot(), memory.note("deploy", "use the vault")]
    assert TOKEN not in repr(shown)
    assert TOKEN in (root / "facts.yaml").read_text()
    assert TOKEN.lower().encode() not in b"".join(contents(home / "cache").values()).lower()
