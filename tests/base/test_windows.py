"""What only Windows has: drive letters, names in any case, code pages, NUL, and its search for programs."""

import os
import shutil
import subprocess
import sys

import pytest
from support import DSHMEM, cli_json, repository, values

from dshmem_core.base.projects import find_project, usual_name

pytestmark = pytest.mark.skipif(sys.platform != "win32", reason="is about Windows; see .ci/windows")


@pytest.mark.parametrize("spelling", [r"C:\work\商店", "c:/work/商店/", "file:///c:/work/商店"])
def test_a_folder_has_one_name_however_its_drive_is_spelt(spelling):
    assert usual_name(spelling) == r"C:\work\商店"


def test_another_systems_folder_keeps_its_name():
    assert usual_name("/home/ana/商店") == "/home/ana/商店"


def test_a_folder_is_one_project_in_any_case_and_with_either_slash(home, root):
    shop = repository(home / "Shop 商店")
    spellings = [str(shop), str(shop).lower(), shop.as_posix().upper()]
    assert {find_project(spelling, root).name for spelling in spellings} == {str(shop)}


def test_a_console_with_a_western_code_page_passes_chinese_to_a_file(home, memory):
    line = f"chcp 437 >NUL & {DSHMEM} note 发布分支 稳定版 >said.txt"
    subprocess.run(line, shell=True, check=True, stdin=subprocess.DEVNULL, capture_output=True)
    assert "发布分支: 稳定版" in (home / "said.txt").read_text("utf-8")
    assert values(memory) == {"发布分支": "稳定版"}


def test_nobody_is_asked_a_question_through_nul(home):
    (home / ".claude").mkdir()
    done = subprocess.run(
        [DSHMEM, "install"], stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE
    )
    assert b"--yes" in done.stderr
    assert not os.listdir(home / ".claude")


def test_a_git_in_the_working_directory_is_not_started(home):
    subprocess.run(["git", "init", "-q", "--bare", home / "remote.git"], check=True)
    (home / "checkout").mkdir()
    shutil.copy(os.path.expandvars(r"%SystemRoot%\System32\hostname.exe"), home / "checkout/git.exe")
    cli_json("note", "editor", "helix")
    assert cli_json("sync", home / "remote.git", cwd=home / "checkout")["pushed"]


@pytest.mark.parametrize("hang", ["import time; time.sleep(600)", "sum(range(10**15))"], ids=["python", "native"])
def test_the_deadline_ends_a_hang_with_status_0_though_there_is_no_fork(hang):
    code = f"from dshmem_core.cli.deadline import keep_deadline; keep_deadline(); {hang}"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, timeout=120)
    assert done.returncode == 0
    assert b"<string>" in done.stderr
