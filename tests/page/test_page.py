"""The page in headless Chromium, on the real services."""

import os
import re
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from semwire.channel.settings import ChannelSettings
from semwire.facts import Fact
from semwire.knowledge.base import KnowledgeBase
from semwire.page.address import page_address
from semwire.page.exhibits import capacity, facts_to_try, packed_bits

MARKUP = '<img src=x onerror="document.title=1">'

expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium:
        excuse = pytest.fail if os.getenv("CI") == "true" else pytest.skip
        excuse("the page's tests need chromium on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def page(browser, stack, client):
    """The loaded page. It must raise no error, and ask nothing of another host."""
    troubles, origin = [], stack.endpoints.receiver.http
    with browser.new_page() as page:
        page.on("pageerror", troubles.append)
        page.on("request", lambda sent: sent.url.startswith(origin) or troubles.append(sent.url))
        page.goto(page_address(stack.home.path))
        expect(page.locator("#facts")).to_have_value(re.compile(r"^flight\("))
        yield page
    assert not troubles


def send(page, text):
    page.fill("#facts", text)
    page.click("#send")


def test_the_sample_arrives_and_the_controls_move_the_channel(page, client):
    assert "token" not in page.url
    page.click("#send")
    expect(page.locator("#status")).to_have_text("verified")
    expect(page.locator("#arrivals tbody tr")).to_have_count(32)
    expect(page.locator("#arrivals .inferred")).to_have_count(2)
    expect(page.locator("#arrivals .wrong")).to_have_count(0)

    page.fill("#snr", "10")
    page.fill("#loss", "0.1")
    page.select_option("#fading", "rayleigh")
    page.select_option("#quantize", "4")
    expect(page.locator("#channel span")).to_have_text("10 dB · fading · 10% lost · 4 bits")
    assert client.channel() == ChannelSettings(
        snr_db=10, loss=0.1, fading="rayleigh", quantize_bits=4
    )
    expect(page.locator("#cost")).to_contain_text("Packed-bits limit")


def test_typed_facts_and_sentences_arrive_as_text(page):
    send(page, f'note({MARKUP}, "a, b")\nUA1545 left EWR for IAH')
    expect(page.locator("#status")).to_have_text("verified")
    received = page.locator("#arrivals .received")
    expect(received.first.locator(".slot")).to_have_text([MARKUP, "a, b"])
    expect(received.last.locator(".inferred").first).to_contain_text("UAguess")
    assert page.locator("main img").count() == 0

    send(page, "nothing that it knows")
    expect(page.locator("#link .problem")).to_contain_text("This is no fact")
    expect(page.locator("#arrivals")).to_be_hidden()


def test_a_starved_message_shows_its_errors(page, client):
    client.set_channel(ChannelSettings(snr_db=-10, seed=0))
    page.select_option("#budget", "8")
    page.click("#send")
    expect(page.locator("#status")).to_have_text("unverified")
    expect(page.locator("#arrivals .wrong").first).to_be_visible()


def test_completion_groups_and_versions(page, client):
    expect(page.locator("#candidates details").first).to_be_visible()
    page.fill("#query", "crew(Apollo 11, Neil Armstrong, Buzz Aldrin, ?)")
    page.press("#query", "Enter")
    best = page.locator("#candidates details").first
    expect(best.locator("summary .inferred")).to_have_text("Michael Collins")
    expect(best.locator("li").first).to_contain_text("Apollo 11")

    page.click("#regroup")
    expect(page.locator("#grouping")).to_contain_text("arrived verified")
    expect(page.locator("#drawing polygon").first).to_be_visible()

    version = client.apply_delta(names=["a name from the page's test"]).version.split(".")[1]
    for replica in ("kb_sync", "receiver", "transmitter"):
        expect(page.locator(f"#{replica} span")).to_contain_text(f"version {version}")


def test_without_the_token_the_page_says_how_to_get_it(browser, stack):
    with browser.new_page() as page:
        page.goto(f"{stack.endpoints.receiver.http}/page/")
        expect(page.locator("#locked")).to_contain_text("semwire url")
        expect(page.locator("#locked")).to_be_visible()
        page.goto(page_address(stack.home.path))
        expect(page.locator("#facts")).to_have_value(re.compile(r"^flight\("))


def test_only_the_files_are_public_and_only_listed_calls_are_forwarded(rest):
    receiver, anonymous = rest("receiver"), {"Authorization": ""}
    policy = receiver.get("/page/", headers=anonymous).headers["Content-Security-Policy"]
    assert "default-src 'self'" in policy
    assert receiver.post("/page/calls/channel", headers=anonymous).status_code == 401
    assert receiver.post("/page/calls/ApplyDelta").status_code == 404
    assert receiver.post("/page/calls/send", content="{").status_code == 422


def test_packed_bits_use_one_dictionary_a_role():
    facts = [Fact("r", (f"a{at}", f"b{at % 2}")) for at in range(8)]
    knowledge = KnowledgeBase.of(facts)
    assert packed_bits(knowledge, [facts[0], Fact("r", (None, "b0"))]) == (3 + 1) + 1
    assert packed_bits(knowledge, [Fact("r", ("new", "b0"))]) is None
    drawn, held_out = facts_to_try(knowledge, 32)
    assert (sorted(drawn), held_out) == (facts, False)


def test_capacity_under_rayleigh_fading_is_the_textbook_figure():
    """At 0 dB it is e E1(1) / ln 2 = 0.8603 bits a complex symbol."""
    faded = capacity(ChannelSettings(snr_db=0, fading="rayleigh"))
    assert faded == pytest.approx(0.8603 / 2, abs=1e-3)
