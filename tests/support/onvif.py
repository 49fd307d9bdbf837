"""A stand-in for an ONVIF camera. It sits behind a router, and its clock is an hour out."""

import base64
import hashlib
import re
import socket
import threading
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.support.cameras import PASSWORD, USER

_ENVELOPE = (
    '<s:Envelope xmlns:s="http://www.w3.org/2003/05/soap-envelope" '
    'xmlns="http://www.onvif.org/ver10/schema"><s:Body>{}</s:Body></s:Envelope>'
)
_REFUSAL = (
    "<s:Fault><s:Code><s:Value>s:Sender</s:Value><s:Subcode><s:Value>ter:NotAuthorized</s:Value>"
    "</s:Subcode></s:Code><s:Reason><s:Text>Sender not Authorized</s:Text></s:Reason></s:Fault>"
)
_PROFILE = (
    '<Profiles token="{0}"><VideoSourceConfiguration><SourceToken>{1}</SourceToken>'
    "</VideoSourceConfiguration><VideoEncoderConfiguration><Encoding>H264</Encoding><Resolution>"
    "<Width>{3}</Width><Height>{2}</Height></Resolution></VideoEncoderConfiguration></Profiles>"
)
_PROFILES = [("tiny", 1, 180), ("main", 1, 1080), ("small", 1, 360), ("other", 2, 2160)]
_INNER_HOST = "camera.invalid"


def _field(name, text):
    return found[1] if (found := re.search(rf"<(?:\w+:)?{name}(?: [^>]*)?>([^<]*)<", text)) else ""


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = self.rfile.read(int(self.headers["Content-Length"])).decode()
        body = _ENVELOPE.format(answer := self._answer(request)).encode()
        self.send_response(400 if answer == _REFUSAL else 200)
        self.send_header("Content-Length", len(body))
        self.end_headers()
        self.wfile.write(body)

    def _answer(self, request):
        now = datetime.now(UTC) + timedelta(hours=1)
        if "GetSystemDateAndTime" in request:
            return now.strftime(
                "<SystemDateAndTime><UTCDateTime><Time><Hour>%H</Hour><Minute>%M</Minute>"
                "<Second>%S</Second></Time><Date><Year>%Y</Year><Month>%m</Month><Day>%d</Day>"
                "</Date></UTCDateTime></SystemDateAndTime>"
            )
        if "GetServices" in request:
            return (
                "<Service><Namespace>http://www.onvif.org/ver10/media/wsdl</Namespace>"
                f"<XAddr>http://{_INNER_HOST}/onvif/media</XAddr></Service>"
            )
        if not self._is_signed(request, now):
            return _REFUSAL
        if "GetProfiles" in request:
            return "".join(_PROFILE.format(*each, 2 * each[2]) for each in _PROFILES)
        path = f"private/{_field('ProfileToken', request)}"
        return (
            f"<MediaUri><Uri>rtsp://{_INNER_HOST}:{self.server.rtsp_port}/{path}</Uri></MediaUri>"
        )

    def _is_signed(self, request, now):
        nonce, created = base64.b64decode(_field("Nonce", request)), _field("Created", request)
        digest = base64.b64encode(hashlib.sha1(nonce + (created + PASSWORD).encode()).digest())
        is_right = (_field("Username", request), _field("Password", request)) == (
            USER,
            digest.decode(),
        )
        return is_right and abs(datetime.fromisoformat(created) - now) < timedelta(minutes=5)

    def log_message(self, *_):
        pass


@contextmanager
def onvif_camera(rtsp_port, port=0):
    """Gives its host and port. Its streams are at /private/main, /private/small and so on."""
    with ThreadingHTTPServer(("127.0.0.1", port), _Handler) as server:
        server.rtsp_port = rtsp_port
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        try:
            yield f"127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


@contextmanager
def discoverable(services):
    """Answers WS-Discovery probes. Only for a test in a network namespace of its own."""
    match = _ENVELOPE.format(
        "<ProbeMatch><Scopes>onvif://www.onvif.org/name/Front%20door onvif://www.onvif.org/hardware"
        f"/X1</Scopes><XAddrs>{services}</XAddrs></ProbeMatch>"
    )

    def answer():
        with suppress(OSError):
            while True:
                probe, sender = listener.recvfrom(2**16)
                if b"NetworkVideoTransmitter" in probe:
                    listener.sendto(match.encode(), sender)

    with socket.socket(type=socket.SOCK_DGRAM) as listener:
        listener.bind(("239.255.255.250", 3702))
        group = socket.inet_aton("239.255.255.250") + bytes(4)
        listener.setsockopt(socket.IPPROTO_IP, socket.IP_ADD_MEMBERSHIP, group)
        threading.Thread(target=answer, daemon=True).start()
        yield
