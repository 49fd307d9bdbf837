"""A loopback HTTP server for a folder, with a live MJPEG camera at /mjpeg, and a test's routes."""

import ssl
import threading
from contextlib import contextmanager, suppress
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import cv2

from streamd.demo.slideshow import frames


def jpeg(photo, size=(320, 240)):
    (picture,) = frames([(photo, 1)], size, 1)
    return cv2.imencode(".jpg", picture)[1].tobytes()


def redirect(location):
    return lambda request: request.answer(status=302, Location=location)


def failing(*faults):
    """A route that answers with each of these routes in turn, and from then on with its file."""
    left = iter(faults)
    return lambda request: next(left, SimpleHTTPRequestHandler.do_GET)(request)


class _Handler(SimpleHTTPRequestHandler):
    def do_GET(self):
        with suppress(OSError):
            if route := self.server.routes.get(self.path.partition("?")[0]):
                route(self)
            elif self.path == "/mjpeg":
                self._mjpeg()
            else:
                super().do_GET()

    def answer(self, body=b"", status=200, **headers):
        self.send_response(status)
        for name, value in {"Content_Length": len(body), **headers}.items():
            self.send_header(name.replace("_", "-"), value)
        self.end_headers()
        self.wfile.write(body)

    def _mjpeg(self):
        self.send_response(200)
        self.send_header("Content-Type", "multipart/x-mixed-replace; boundary=frame")
        self.end_headers()
        data = jpeg("coffee")
        head = f"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: {len(data)}\r\n\r\n"
        while not self.server.closing.wait(0.2):
            self.wfile.write(head.encode() + data + b"\r\n")

    def log_message(self, *_):
        pass


@contextmanager
def web_server(folder, certificate=None, routes=None):
    """`routes` maps a path to a function of the request, and may be changed meanwhile."""
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(_Handler, directory=folder)) as server:
        server.closing = threading.Event()
        server.routes = {} if routes is None else routes
        if certificate:
            context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
            context.load_cert_chain(certificate)
            server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        try:
            yield f"{'https' if certificate else 'http'}://127.0.0.1:{server.server_port}"
        finally:
            server.closing.set()
            server.shutdown()
