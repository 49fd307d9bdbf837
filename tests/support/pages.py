"""A streamlink plugin for pages at /watch on loopback."""

from streamd.sources import pages

PLUGIN = """
import re
from streamlink.plugin import Plugin, pluginmatcher
from streamlink.stream.hls import HLSStream

@pluginmatcher(re.compile(r"http://127\\.0\\.0\\.1:\\d+/watch"))
class Local(Plugin):
    def _get_streams(self):
        self.session.http.headers["Referer"] = self.url
        if found := re.search('data-video="(.+?)"', self.session.http.get(self.url).text):
            return {"live": HLSStream(self.session, found[1])}

__plugin__ = Local
"""


def install_plugin(folder, monkeypatch):
    (folder / "streamlink/plugins").mkdir(parents=True)
    (folder / "streamlink/plugins/local.py").write_text(PLUGIN)
    monkeypatch.setenv("XDG_DATA_HOME", str(folder))
    monkeypatch.setattr(pages, "_LONGEST_SECONDS", 120)
