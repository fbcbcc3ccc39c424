import pytest
from playwright.sync_api import expect

from browser import steps
from support import sample_files
from trustworthy_rag.cli.main import main

pytestmark = pytest.mark.slow

TRAVEL = """---
updated: {date}
---
# Travel policy

## Booking

Book every journey through the travel desk, which is on the ground floor next to the reception.
Keep your receipts, and hand them in when you are back at the office.

## Hotels

Hotel stays are refunded up to {limit} euros a night.

## Claims

Expense claims must be submitted within {days} days of the trip.
"""
PAGES = {
    "archive/travel.md": TRAVEL.format(date="2021-02-01", limit=90, days=60),
    "travel.md": TRAVEL.format(date="2024-05-01", limit=150, days=30),
    "canteen.md": "# Canteen\n\nThe canteen serves soup and sandwiches.",
}


def test_one_decision_settles_a_conflict_between_two_pages_and_ask_follows_it(page, url, tmp_path):
    page.goto(url)
    steps.create_base(page, "Staff wiki", "export.zip", sample_files.zip_of(PAGES))
    steps.go(page, "Ask")
    steps.choose(page, "Knowledge base", "Staff wiki")
    steps.ask(page, "How much is refunded for a night in a hotel?")
    expect(page.locator(".chunk").filter(has_text="90 euros").first).to_be_visible()

    steps.go(page, "Audit")
    expect(page.locator(".summary")).to_contain_text("1 conflict to look at")
    page.get_by_test_id("stButtonGroup").get_by_text("Conflicts", exact=True).click()
    card = page.locator("[class*=st-key-conflict-card-]")
    expect(card).to_contain_text("Stale or altered copy")
    expect(card.locator(".page").last).to_contain_text("Newer, dated 2024-05-01")
    expect(card.locator(".pair").first.locator("mark")).to_have_text(["90", "150"])
    expect(card.locator(".diff").last).to_contain_text("within [60 → 30] days")
    card.screenshot(path=tmp_path / "conflict.png")
    steps.press(page, "Keep the right", card)
    expect(page.locator(".summary")).to_contain_text("No finding is open")
    page.screenshot(path=tmp_path / "settled.png")

    steps.go(page, "Ask")
    for question, answer in (
        ("Up to how much are hotel stays refunded?", "150 euros"),
        ("When must expense claims be submitted?", "30 days"),
    ):
        steps.ask(page, question)
        expect(page.locator(".answer")).to_contain_text(answer)
        expect(page.locator("[data-verdict=trusted]")).to_be_visible()
        expect(page.locator(".chunk").filter(has_text="90 euros")).to_have_count(0)
        expect(page.locator(".chunk").filter(has_text="60 days")).to_have_count(0)

    steps.go(page, "Knowledge bases")
    page.get_by_test_id("stButtonGroup").get_by_text("Search", exact=True).click()
    page.get_by_role("textbox", name="Search by meaning and words").fill("up to 90 euros")
    page.get_by_test_id("stFormSubmitButton").get_by_role("button").click()
    expect(page.locator(".st-key-found-findings .chunk")).to_contain_text("quarantined")
    expect(page.locator(".hit").first).to_contain_text("150 euros")
    page.screenshot(path=tmp_path / "search.png")


def test_the_same_edit_on_three_pages_takes_one_decision_and_comes_after_a_bank_account(page, url, tmp_path):
    footer = "Complaints are answered within 14 days."
    pages = {f"{name}.md": f"# {name}\n\n{footer}" for name in ("Bikes", "Dogs", "Cars")}
    pages["Pay.md"] = "# Paying\n\nPay to IBAN DE89 3704 0044 0532 0130 00."
    folder = tmp_path / "wiki"
    folder.mkdir()
    for edits, options in ((("14", "0532"), ["--approve"]), (("8", "9911"), [])):
        for name, text in pages.items():
            (folder / name).write_text(text.replace("14", edits[0]).replace("0532", edits[1]))
        main(["audit", str(folder), "--name", "Ferry wiki", *options])
    page.goto(f"{url}/audit")
    expect(page.locator(".summary")).to_contain_text("2 changes of meaning to look at")
    page.get_by_test_id("stButtonGroup").get_by_text("Changes", exact=True).click()
    cards = page.locator("[class*=st-key-change-card-]")
    expect(cards).to_contain_text(["at stake: bank account", "within [14 → 8] days"])
    page.screenshot(path=tmp_path / "changes.png")
    steps.type_in(page, "Text", "within 14 days")
    expect(cards).to_have_count(1)
    steps.press(page, "Accept all 3")
    expect(page.locator(".summary")).to_contain_text("1 flagged chunk and 1 change of meaning to look at")
