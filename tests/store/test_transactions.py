"""The store's own API: typed queries, and transactions that add, update and remove."""

import pytest
from support import write

from dshmem_core import StoreError
from dshmem_core.base.dates import Clock
from dshmem_core.base.projects import Project
from dshmem_core.cache.folder import CacheContext, CacheFolder
from dshmem_core.store.scope import Scope
from dshmem_core.store.store import Store
from hookspecs.facts import Change, Fact

SHOP = Project("example.org/shop", ("example.org/shop", "/srv/shop"))
FACTS = """\
- {fact: editor, value: vim}
- fact: editor
  value: helix  # inside
  project: /srv/shop
# about the theme
- {fact: 主题, value: dark, project: example.org/blog, tags: [look]}
"""


@pytest.fixture
def changes():
    return []


@pytest.fixture
def store(root, home, changes):
    write(root / "facts.yaml", FACTS)
    cache = CacheContext(CacheFolder(home / "cache", root), lambda *step: None)
    store = Store(root, cache, Clock("UTC"), changes.extend)
    yield store
    store.close()


def row_of(transaction, subject, project):
    (row,) = transaction.view.by_subject(Fact, subject, Scope.only(project))
    return row


@pytest.mark.parametrize(
    ("scope", "expected"),
    [
        (Scope.of(SHOP), {"vim", "helix"}),
        (Scope.of(Project()), {"vim"}),
        (Scope.for_search(Project()), {"vim", "helix", "dark"}),
        (Scope.for_search(SHOP, all_projects=True), {"vim", "helix", "dark"}),
        (Scope.only("example.org/blog"), {"dark"}),
    ],
)
def test_a_scope_selects_the_same_facts_as_it_includes(store, scope, expected):
    assert store.read(lambda view: {fact.value for fact in view.facts(scope)}) == expected
    assert store.read(lambda view: {fact.value for fact in view.facts() if scope.includes(fact)}) == expected


def test_a_projects_value_shadows_the_users_only_there(store):
    def value_in(project):
        return store.read(lambda view: [fact.value for fact in view.resolve("Editor", project).in_force])

    assert value_in(SHOP) == ["helix"]
    assert value_in(Project("other", ("other",))) == ["vim"]


def test_a_removed_record_takes_only_its_own_comments_and_later_ones_can_still_be_changed(store, root, changes):
    def remove(transaction):
        row = row_of(transaction, "editor", "/srv/shop")
        transaction.remove(row)
        assert len(transaction.view.facts()) == 2
        return row.record

    def untag(transaction):
        row = row_of(transaction, "主题", "example.org/blog")
        transaction.update(row, row.record._replace(tags=()))

    removed = store.write(remove)
    assert changes == [Change(removed, None)]
    store.write(untag)
    text = (root / "facts.yaml").read_text("utf-8")
    assert text.startswith("- {fact: editor, value: vim}\n# about the theme\n- {fact: 主题")
    assert "look" not in text


def test_a_renamed_record_keeps_the_id_that_it_had_unwritten(store, changes):
    def rename(transaction):
        row = row_of(transaction, "editor", "")
        transaction.update(row, row.record._replace(fact="编辑器", project="/srv/blog"))

    store.write(rename)
    ((before, after),) = changes
    assert after == before._replace(fact="编辑器", project="/srv/blog")
    assert store.read(lambda view: view.by_id(Fact, before.id))[0].record == after


def test_a_job_that_fails_or_is_a_dry_run_changes_and_reports_nothing(store, root, changes):
    def remove(transaction):
        transaction.remove(row_of(transaction, "editor", ""))

    def remove_and_fail(transaction):
        remove(transaction)
        raise StoreError("no")

    store.write(remove, dry_run=True)
    with pytest.raises(StoreError):
        store.write(remove_and_fail)
    assert (root / "facts.yaml").read_text("utf-8") == FACTS
    assert store.read(lambda view: len(view.facts())) == 3
    assert changes == []
