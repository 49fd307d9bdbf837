import re

from playwright.sync_api import expect


def test_a_spreadsheet_s_file_goes_in_and_comes_out(tab, tmp_path):
    saved = tmp_path / "cameras.csv"
    saved.write_text("Name\tURL\r\nCafé\trtsp://u:hunter2@127.0.0.1:1/a\r\n", "utf-16")
    page = tab.open(view="streams")
    tab.click("Import")
    page.get_by_label("Or choose a file").set_input_files(saved)
    expect(page.get_by_label("URLs")).not_to_be_empty()
    tab.click("Import")
    expect(page.locator(".stream-row")).to_contain_text("Café")
    for secrets, password in (("Masked", "***"), ("Written out", "hunter2")):
        tab.click("Export")
        page.get_by_label("Secrets").select_option(label=secrets)
        with page.expect_download() as download:
            tab.click("Export")
        assert f"Café,rtsp://u:{password}@" in download.value.path().read_text()


def test_a_legacy_file_asks_for_its_encoding_and_its_bad_row_is_not_hidden(tab, daemon, tmp_path):
    text = "name,url,paused\n" + "".join(f"a,rtsp://127.0.0.1:1/{row},yes\n" for row in range(25))
    daemon.post("/streams/import", text=text)
    (saved := tmp_path / "again.csv").write_text(f"{text}Вход,ftp://127.0.0.1/a,yes", "cp1251")
    page = tab.open(view="streams")
    tab.click("Import")
    page.get_by_label("Or choose a file").set_input_files(saved)
    page.get_by_label("Encoding").select_option(label="Cyrillic")
    expect(page.get_by_label("URLs")).to_have_value(re.compile("Вход"))
    tab.click("Import")
    reasons = [re.compile("Line 27: 'Вход': url"), "Already there: 25 streams"]
    expect(page.locator("dialog .advice li")).to_have_text(reasons)
