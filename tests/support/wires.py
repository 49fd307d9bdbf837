"""TCP servers on loopback: one that a test scripts, and wires that it can watch or cut."""

import re
import socket
import socketserver
import threading
from contextlib import contextmanager, suppress


@contextmanager
def tcp_server(handle, host="127.0.0.1"):
    """Gives its port. `handle` gets each connection's socket, in a thread of its own."""

    class Handler(socketserver.BaseRequestHandler):
        def handle(self):
            with suppress(OSError):
                handle(self.request)

    class Server(socketserver.ThreadingTCPServer):
        address_family = socket.AF_INET6 if ":" in host else socket.AF_INET
        daemon_threads, request_queue_size = True, 64

    with Server(socket.getaddrinfo(host, 0)[0][4], Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        try:
            yield server.server_address[1]
        finally:
            server.shutdown()


def rtsp_redirect(location, header="Location"):
    def handle(connection):
        connection.recv(4096)
        connection.sendall(
            f"RTSP/1.0 302 Moved\r\nCSeq: 1\r\n{header}: {location}\r\n\r\n".encode()
        )
        connection.recv(4096)

    return handle


class Cable:
    """A handler that passes bytes on to a port, except while it is pulled out."""

    def __init__(self, port):
        self._port, self._open, self._is_in = port, set(), True

    def __call__(self, client):
        self._open.add(client)
        if self._is_in:
            with socket.create_connection(("127.0.0.1", self._port)) as server:
                threading.Thread(target=self._pass, args=[server, client], daemon=True).start()
                self._pass(client, server)

    @contextmanager
    def pulled_out(self):
        self._is_in = False
        for client in list(self._open):
            with suppress(OSError):
                client.shutdown(socket.SHUT_RDWR)
        yield
        self._is_in = True

    @staticmethod
    def _pass(source, sink):
        with suppress(OSError):
            while data := source.recv(65536):
                sink.sendall(data)
        with suppress(OSError):
            sink.shutdown(socket.SHUT_RDWR)


class Wire:
    """A handler that passes RTSP on to a port, and notes what the viewers say."""

    _REPORT = b"$\x01\x00\x1c\x80\xc8\x00\x06" + bytes(24)

    def __init__(self, port):
        self._port = port
        self.said = []
        """The bytes of each connection so far."""
        self.open = 0
        self.carries_video = True
        """Otherwise RTCP reports come in its place."""
        self.refuses_tcp = False
        self.edit = lambda line: line
        """What becomes of each line that the camera says."""

    def __call__(self, viewer):
        self.said.append(said := bytearray())
        self.open += 1
        try:
            with socket.create_connection(("127.0.0.1", self._port)) as camera:
                threading.Thread(target=self._answer, args=[camera, viewer], daemon=True).start()
                while data := viewer.recv(4096):
                    said += data
                    if self.refuses_tcp and b"RTP/AVP/TCP" in data:
                        number = re.search(rb"CSeq: \d+", data)[0]
                        viewer.sendall(b"RTSP/1.0 461 Unsupported Transport\r\n%b\r\n\r\n" % number)
                    else:
                        camera.sendall(data)
        finally:
            self.open -= 1

    def _answer(self, camera, viewer):
        with suppress(OSError, ValueError), camera.makefile("rb") as answers:
            while first := answers.read(1):
                if first == b"$":
                    head = answers.read(3)
                    packet = first + head + answers.read(int.from_bytes(head[1:]))
                    viewer.sendall(packet if self.carries_video else self._REPORT)
                else:
                    viewer.sendall(self.edit(first + answers.readline()))
