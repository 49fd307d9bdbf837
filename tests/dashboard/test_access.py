from playwright.sync_api import expect


def test_an_admin_makes_a_token_whose_holder_signs_in_and_out_and_revokes_it(tab, daemon):
    page = tab.open()
    tab.click("Access")
    page.get_by_label("Name").fill("night shift")
    page.get_by_label("Role").select_option("rules")
    tab.click("Add token")
    secret = page.get_by_label("Token for night shift").input_value()
    tab.click("Sign out")

    page.get_by_label("Or paste the token").fill(secret)
    tab.click("Sign in")
    tab.expect_showing("No streams yet")
    tab.click("Access")
    expect(page.get_by_role("dialog")).to_contain_text("night shift, with the role rules")
    expect(page.get_by_role("button", name="Add token")).to_have_count(0)

    tab.open()
    tab.click("Access")
    tab.click("Revoke night shift")
    tab.click("Remove")
    tab.until(lambda: daemon.get("/tokens")["tokens"] == [])
