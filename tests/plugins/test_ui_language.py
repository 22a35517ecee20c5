"""All of the page's own text is in its catalogue, and the catalogue has nothing else."""

import ast
import re
import tomllib

from jinja2 import Environment, nodes
from support import REPOSITORY

UI = REPOSITORY / "dshmem_plugins/commands/ui"
CHINESE = tomllib.loads((UI / "chinese.toml").read_text("utf-8"))
TEMPLATES = {path.name: Environment().parse(path.read_text("utf-8")) for path in UI.glob("templates/*.html")}
PLACE_OF_TEXT = {"_": 0, "counted": 1}  # among each function's arguments


def texts_in_the_code():
    for path in set(UI.rglob("*.py")) - {UI / "language.py"}:
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Call) and getattr(node.func, "id", "") in PLACE_OF_TEXT:
                yield node.args[PLACE_OF_TEXT[node.func.id]].value
    for template in TEMPLATES.values():
        for call in template.find_all(nodes.Call):
            if getattr(call.node, "name", "") in PLACE_OF_TEXT:
                yield call.args[PLACE_OF_TEXT[call.node.name]].value


def test_the_catalogue_has_every_text_and_no_other():
    assert set(texts_in_the_code()) == set(CHINESE)


def test_each_translation_has_the_same_places_for_values():
    def places(text):
        return sorted(re.findall(r"\{\w*\}", text))

    assert [english for english, chinese in CHINESE.items() if places(english) != places(chinese)] == []


def test_no_template_has_words_of_its_own():
    for name, template in TEMPLATES.items():
        markup = "".join(data.data for data in template.find_all(nodes.TemplateData))
        attributes = re.findall(r'(?:placeholder|aria-label|alt|title)="([^"]*)"', markup)
        shown = " ".join([re.sub(r"<[^>]*>", " ", markup), *attributes])
        assert set(re.findall(r"\w+", shown)) <= {"dshmem"}, name
