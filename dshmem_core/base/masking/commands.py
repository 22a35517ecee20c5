"""Places where a secret stands with no label before it: the options of well-known commands, and a few set phrases.

Each pattern ends where the value starts. The value is then read and judged as it is after "password=".
"""

from dshmem_core.base.masking.records import Rule

_OPTIONS = r"(?: [^\n|;&] | \\\n ){0,200}?"  # what comes between a command's name and the option
_USER = r"[\w.@$\\{}-]{1,60}"

COMMANDS = (
    Rule(
        "user and password as one option",
        rf"""\b(?:curl|https?|wget|xh)\b {_OPTIONS} \ (?:-[uUa]\ ?|--(?:user|proxy-user|auth)[ =])
            ["']?{_USER}:(?!//)""",
        "curl -u admin:«butterfly» example.org",
        ("curl", "wget", " -a ", " --auth"),
    ),
    Rule(
        "MySQL's -p",
        rf"\b(?:mysql\w{{0,12}}|mariadb[\w-]{{0,12}}) (?=\ ) {_OPTIONS} \ -p (?! \s | \d{{2,5}}:\d )",
        "mysql -u root -p«butterfly» shop",
        ("mysql", "mariadb"),
    ),
    Rule("sshpass", r"\bsshpass\ +-p\ ?", "sshpass -p «butterfly» ssh box", ("pass",), needs=("sshpass",)),
    Rule(
        "-p after a login",
        rf"""(?: \b(?:docker|podman|az|oc|cf|registry)\ login | \bmongo(?:sh|dump|restore|export|import)?\ (?=["m-]) )
            {_OPTIONS} (?<![!-~])-p\ (?! \d{{2,5}}:\d )""",
        "docker login -u ci -p «butterfly» example.org",
        ("login", "mongo"),
        needs=("-p ",),
    ),
    Rule(
        "Redis",
        rf"\bredis-cli\b {_OPTIONS} \ (?:-a|AUTH)\ ",
        "redis-cli -h cache -a «butterfly» ping",
        ("redis-cli",),
    ),
    Rule(
        "-P for a password",
        rf"\b(?:sqlcmd|ipmitool|mosquitto_[ps]ub|(?:un)?zip)\b {_OPTIONS} \ -P\ ",
        "sqlcmd -U sa -P «butterfly»",
        (" -p",),
        needs=("sqlcmd", "ipmitool", "mosquitto_", "zip"),
    ),
    Rule(
        "LDAP's -w",
        rf"\bldap(?:search|add|modify|delete|whoami)\b {_OPTIONS} \ -w\ ",
        "ldapsearch -D cn=admin -w «butterfly»",
        (" -w ",),
    ),
    Rule(
        "7-Zip or RAR",
        rf"\b(?:7z|unrar)\ {_OPTIONS} \ -p(?!\s)",
        "7z a -p«butterfly» a.7z notes",
        (" -p",),
        needs=("7z ", "unrar "),
    ),
    Rule("Samba", rf"\ -U\ ?{_USER}%", "smbclient //nas/share -U bob%«butterfly»", (" -u",)),
    Rule("Oracle", r"\b(?:sqlplus|expdp|impdp)\ \w{1,30}/", "sqlplus scott/«butterfly»", ("sqlplus", "pdp ")),
    Rule(
        "Windows's net user",
        r"\bnet\ user\ \S{1,40}\ (?=[^\s/]\S{0,80}\ /)",
        "net user bob «butterfly» /add",
        ("net user",),
    ),
    Rule(
        "a user's or a network's name, then the password",
        r"""(?: \b(?:wpa_passphrase|rabbitmqctl\ (?:add_user|change_password))\ | \bnet\ use\ [^\n]{1,100}?/user: )
            \S{1,60}\ (?![/*])""",
        "rabbitmqctl add_user app «butterfly»",
        ("pass", "rabbitmqctl", "net use"),
        needs=("wpa_passphrase", "rabbitmqctl", "net use"),
    ),
    Rule("Remote Desktop", rf"freerdp {_OPTIONS} \ /p:", "xfreerdp /u:bob /p:«butterfly»", (" /p:",)),
    Rule(
        "the macOS keychain",
        rf"\badd-\w{{7,8}}-password {_OPTIONS} \ -w\ ",
        "add-generic-password -w «butterfly»",
        ("pass",),
        needs=("-password",),
    ),
    Rule(
        "a network device",
        r"\b(?: enable\ (?:secret|password)\ (?:\d\ )? | password\ [07]\  | snmp-server\ community\ )",
        "snmp-server community «butterfly» RO",
        ("secret", "pass", "snmp"),
        needs=("enable ", "password 0", "password 7", "snmp-server"),
    ),
    Rule(
        "a line of .pgpass",
        r"(?<![!-~]) [\w.*-]{1,100}:5432:[\w*-]{1,60}:[\w*-]{1,60}:",
        "db:5432:shop:app:«butterfly»",
        (":5432:",),
    ),
    Rule("Poetry", r"\bpypi-token\.[\w-]{1,40}\ ", "poetry config pypi-token.pypi «butterfly»", ("pypi-",)),
    Rule(
        "a session's cookie",
        r"(?i: cookie:\ [^\n]{0,200}? (?:sess\w{0,8}|sid)= ) (?=[\w%+/.-]{16})",
        "Cookie: session=«x7Kq92LmPzR4tYb8Wn3V»",
        ("cookie:",),
    ),
    Rule("a cloud's SK", r"\bSK (?:\ 是\ ?|：) (?=[\w+/]{16})", "SK：«x7Kq92LmPzR4tYb8Wn3V»", ("sk 是", "sk：")),
    Rule(
        "PowerShell",
        r"""ConvertTo-SecureString\ (?:-String\ )?(?=["'])""",
        "ConvertTo-SecureString '«butterfly»' -AsPlainText",
        ("-securestring",),
    ),
    Rule(
        "Go's MySQL address",
        r"(?<![\w.-])\w{1,32}: (?=\S{1,100}?@tcp\()",
        "root:«butterfly»@tcp(db:3306)/shop",
        ("@tcp(",),
    ),
    Rule("a Wi-Fi QR code", r"WIFI:(?:[TSH]:[^;\n]{0,40};){1,3}P:", "WIFI:T:WPA;S:home;P:«butterfly»", (";p:",)),
    Rule("mysqladmin", rf"\bmysqladmin\ {_OPTIONS} \bpassword\ ", "mysqladmin password «butterfly»", ("mysqladmin",)),
    Rule(
        "a signed URL",
        r"[?&](?:sig|X-Amz-Signature)=(?=[\w%+/]{20})",
        "/a?sig=«x7Kq92LmPzR4tYb8Wn3V»&spr=1",
        ("sig=", "-signature="),
    ),
    Rule(
        "logging in with a name and a password",
        r"""(?i: \b(?:log|sign)\ ?in\ (?:[\w.]{1,30}\ ){0,3}?(?:with|as|using)\ )
            [\w.@-]{1,60}\ /\ (?=\S{0,40}[\d-]|(?<=admin\ /\ ))""",
        "log in with admin / «Summer2024»",
        (" / ",),
    ),
    Rule(
        "the password that replaces one",
        r"(?i: password [^\n]{1,80}? \bnew\ one(?:\ is|'s|:)\  ) | 密码 [^\n]{1,60}? 新的是\ ?",
        "the password expired, and the new one is «butterfly»",
        ("password", "密码"),
    ),
    Rule(
        "htpasswd",
        r"\bhtpasswd\ -(?=\w{0,4}b) (?: \w{0,4}n\w{0,4} | \w{1,5}\ (?:-\w\ ){0,3}\S{1,100} ) \ \S{1,60}\ ",
        "htpasswd -b users admin «butterfly»",
        ("pass",),
        needs=("htpasswd",),
    ),
    Rule(
        "a password piped in",
        r"""\becho\ (?:-n\ )? (?: ["']?\w{1,32}:(?=[^\n]{1,120}?chpasswd)
                                | (?=[^\n]{1,200}?(?:--password-stdin|passwd\ --stdin|\|\ ?sudo\ -S)) )""",
        "echo «butterfly» | docker login --password-stdin",
        ("pass", "sudo -s"),
        needs=("passwd", "--password-stdin", "sudo -s"),
    ),
    Rule(
        "SQL",
        r"(?i: \bidentified\ (?:with\ \w{1,40}\ )?by\ (?:password\ )? ) (?: (?=['\"]) | (?<=BY\ ) | (?=\S{1,60};) )",
        "CREATE USER app IDENTIFIED BY '«butterfly»';",
        ("identified",),
    ),
    Rule(
        "SQL's INSERT, with the password last",
        r"(?i: password`?\)\s{1,9}values\ ?\( (?: (?:'[^'\n]{0,60}'|\w{1,20}),\ ? ){1,8} (?=') )",
        "INSERT INTO users (name, password) VALUES ('bob', '«butterfly»');",
        ("password",),
    ),
    Rule(
        "user and password as two arguments",
        r"""(?: [aA]uth\ ?=\ ?\(| (?:Auth|Credentials?|\.login|\.auth|\.authenticate|WiFi\.begin)\(
              | (?:getConnection|mysqli?_connect|new\ PDO|new\ mysqli)\([^\s,]{1,200},\ ? )
            [\w"'.@-]{1,60},\ ? (?=["'])""",
        "requests.get(url, auth=('admin', '«butterfly»'))",
        ("auth", "cred", "login", "getconnection(", "mysql", "pdo(", "wifi.begin("),
        needs=(',"', ",'", ', "', ", '"),
    ),
    Rule(
        "Authorization header",
        r"""(?i: authorization ["'\]]{0,2} \ ?[:=,]\ ? ["']? (?:basic|bearer|token|api-?key|bot)\ )
            (?=[\w.~+/=-]{8})""",
        "Authorization: Basic «YWRtaW46ZmFrZQ==»",
        ("auth",),
        needs=("authorization",),
    ),
    Rule(
        "the label comes after",
        r"""(?<![!-~]) (?= (?=[!-~]{0,40}(?:[\d!@\#$%^&*]|-[a-z]{3,20}-)) [!-~]{6,80}+
            (?: \ (?:as|is|for)\ (?:the|my|your|our)\ (?:[\w-]{1,20}\ ){0,2}password(?!\ (?!for|on|to|and)\w)
              | \ ?(?:作为|当作?|是)[^\s，。]{0,6}密码(?:[\s，。]|\Z) ) )""",
        "Use «Summer2024» as the password",
        ("password", "密码"),
    ),
)
