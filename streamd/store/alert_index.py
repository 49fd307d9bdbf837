"""The indexes that keep the alert list quick, however it is filtered."""

from streamd.store import keys
from streamd.store.connection import Client

_PAGE = 500

# Each filter of the list has an index of its own, STATE/RULE/STREAM, where a part may be empty.
INDEXING = f"""
local function index(alert, state, wanted)
    local rule = alert.rule == cjson.null and '' or alert.rule
    local id, stream = alert.id, alert.stream
    for _, filter in ipairs({{'/', rule .. '/', '/' .. stream, rule .. '/' .. stream}}) do
        local key = '{keys.ALERT_INDEX}' .. state .. '/' .. filter
        if wanted then redis.call('ZADD', key, 0, id) else redis.call('ZREM', key, id) end
    end
end
"""

_BUILD = f"""{INDEXING}
for _, text in ipairs(redis.call('HMGET', '{keys.ALERTS}', unpack(ARGV))) do
    if text then
        local alert = cjson.decode(text)
        index(alert, 'firing', alert.state == 'firing')
        index(alert, 'resolved', alert.state == 'resolved')
    end
end
"""


def build_indexes(client: Client) -> None:
    """Index every stored alert. It is safe to run again."""
    build, ids = client.register_script(_BUILD), client.hkeys(keys.ALERTS)
    for start in range(0, len(ids), _PAGE):
        build([], ids[start : start + _PAGE])
