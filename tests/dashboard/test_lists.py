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
