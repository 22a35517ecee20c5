"""The cache's copy of config.yaml never changes what the settings are."""

import os

import pytest

from dshmem_core import Memory, SettingsError


def configure(root, text):
    root.mkdir(parents=True, exist_ok=True)
    (root / "config.yaml").write_text(text, encoding="utf-8")


def settings_of(root):
    with Memory(root) as memory:
        return memory.settings


def test_a_second_start_has_the_same_settings(root):
    configure(root, "organizer_model: 通义\nrecall: {use: substring, match: exact}\nhosts: [codex]\nmodel: ~\n")
    first = settings_of(root)
    assert first.organizer_model == "通义"
    assert settings_of(root) == first


def test_an_edit_shows_even_with_the_same_size_and_time(root):
    configure(root, "scan_sessions: 3\n")
    settings_of(root)
    before = (root / "config.yaml").stat()
    configure(root, "scan_sessions: 4\n")
    os.utime(root / "config.yaml", ns=(before.st_atime_ns, before.st_mtime_ns))
    assert settings_of(root).scan_sessions == 4


def test_a_damaged_copy_is_ignored(root, home):
    configure(root, "organizer_model: small\n")
    settings_of(root)
    [copy] = home.glob("cache/*/config")
    copy.write_bytes(b"large".join(copy.read_bytes().rsplit(b"small", 1)))
    assert settings_of(root).organizer_model == "small"


def test_a_refused_file_is_not_copied(root, home):
    configure(root, "api_key: invented\n")
    with pytest.raises(SettingsError, match="api_key"):
        settings_of(root)
    assert not list(home.glob("cache/*/config"))


def test_a_file_that_moves_the_cache_leaves_nothing_in_the_usual_place(root, home, monkeypatch):
    monkeypatch.delenv("DSHMEM_CACHE_DIR")
    monkeypatch.setenv("XDG_CACHE_HOME", str(home / "caches"))
    usual = settings_of(root).cache_dir
    assert usual.is_relative_to(home)
    configure(root, f"cache_dir: {home / 'elsewhere'}\n")
    assert settings_of(root).cache_dir == home / "elsewhere"
    assert not usual.exists()
