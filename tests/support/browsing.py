"""Steps and checks that the tests of the page share."""

from playwright.sync_api import expect

SHOP = "example.org/team/shop"
BLOG = "example.org/me/blog"

expect.set_options(timeout=15_000)


def follow(page, link):
    with page.expect_navigation():
        link.click()


def visit(page, name):
    follow(page, page.get_by_role("navigation").get_by_role("link", name=name))


def open_fact(page, subject):
    visit(page, "Facts")
    follow(page, page.get_by_role("link", name=subject, exact=True).first)


def press(within, name):
    """Press a button by the keyboard, which no guard takes for a double click, and wait for the answer."""
    page = getattr(within, "page", within)
    within.get_by_role("button", name=name, exact=True).press("Enter")
    expect(page.locator("[aria-busy]")).to_have_count(0)


def field(within, label):
    return within.get_by_role("textbox", name=label)


def card(page, text):
    return page.get_by_role("article").filter(has_text=text)


def expect_banner(within, text, tone="done"):
    expect(within.locator(f".banner.{tone}").filter(has_text=text)).to_be_visible()


def expect_refusal(within, text):
    expect(within.locator("form .refusal")).to_contain_text(text)
    expect(within.locator(".banner.done")).to_have_count(0)


def stored(memory, subject):
    (hit,) = (hit for hit in memory.recall(subject, limit=100).data["hits"] if hit["fact"] == subject)
    return hit
