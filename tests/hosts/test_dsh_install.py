import json

import pytest
from support import cli, contents, write

pytestmark = pytest.mark.slow

MANIFEST = {"name": "p", "dependencies": {}, "dsh": {"profile": {"bundles": ["@deepseek-ai/dsh-base"]}}}


@pytest.fixture
def profiles(home):
    for name in ("web", "headless"):
        write(home / ".dsh/profiles" / name / "package.json", json.dumps(MANIFEST, indent=2) + "\n")
        write(home / ".dsh/profiles" / name / "cordis.patch.yml", "# mine\n[]\n")
    return home / ".dsh/profiles"


def launch(profile):
    return json.loads((profile / "node_modules/dshmem/dshmem.json").read_text("utf-8"))


def test_install_and_uninstall_can_run_twice_need_no_other_program_and_touch_nothing_else(profiles, home):
    before = contents(home / ".dsh")
    cli("install", "dsh", env={"PATH": ""})
    installed = contents(home / ".dsh")
    cli("install", "dsh")
    assert contents(home / ".dsh") == installed
    assert cli("doctor").stdout.count("installed; it can start dshmem and uses this memory") == 2
    for _ in range(2):
        cli("uninstall", "dsh")
        assert contents(home / ".dsh") == before


def test_one_profile_can_be_named_and_a_wrong_name_lists_the_others(profiles, home):
    cli("install", "dsh", "--profile", "web", "--memory-dir", home / "记忆 库")
    assert launch(profiles / "web")["settings"] == {"memory_dir": str(home / "记忆 库")}
    assert not (profiles / "headless/node_modules").exists()
    assert "headless, web" in cli("install", "dsh", "--profile", "../x", ok=False).stderr


def test_with_no_profile_or_a_damaged_one_install_says_what_to_do(home):
    assert "--dump-default-config" in cli("install", "dsh", ok=False).stderr
    write(home / ".dsh/profiles/web/package.json", '{\n"a": }')
    before = contents(home / ".dsh")
    assert "package.json, line 2" in cli("install", "dsh", ok=False).stderr
    assert contents(home / ".dsh") == before


def test_an_upgrade_copes_with_the_link_that_pnpm_leaves(profiles):
    cli("install", "dsh")
    copy = profiles / "web/node_modules/dshmem"
    copy.rename(profiles / "moved")
    copy.symlink_to(profiles / "web/dshmem-adapter")
    write(copy / "index.js", "// older")
    assert "another version" in cli("doctor", ok=False).stdout
    cli("install", "dsh")
    cli("doctor")


def test_the_originals_settings_are_carried_over_and_outlive_its_removal(profiles):
    web = profiles / "web"
    write(web / "package.json", json.dumps(MANIFEST | {"dsh": {"profile": {"bundles": ["dsh-memory"]}}}))
    write(web / "node_modules/dsh-memory/cordis.patch.yml", "- insert:\n  - {id: memory, name: dsh-memory}\n")
    write(web / "cordis.patch.yml", "- id: memory\n  config:\n    daily_time: 03:30:00\n    scan_sessions: 20\n")
    said = cli("install", "dsh", "--profile", "web").stdout
    assert "dsh plugin --profile web remove dsh-memory" in said
    assert "schedule job" in said
    assert "tool names clash" in cli("doctor", ok=False).stdout
    write(web / "package.json", json.dumps(MANIFEST))
    write(web / "cordis.patch.yml", "[]\n")
    cli("install", "dsh")
    assert launch(web)["settings"] == {"daily_time": "03:30:00", "scan_sessions": "20"}
