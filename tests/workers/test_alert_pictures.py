import queue
from types import SimpleNamespace

import cv2
import numpy as np

from streamd.records.requests import GetAlertPicture, HoldClip
from streamd.sampling.sampler import Sampler
from streamd.sources import recorded
from streamd_workers.requests.alert_pictures import AlertPictures
from tests.support.videos import write_video


def test_the_picture_is_that_of_the_look_even_once_the_stream_has_dropped(tmp_path):
    def picture(alert, at=5000.0, **how):
        pictures.send(GetAlertPicture(alert=alert, stream="porch", at=at, **how), answers.put)
        return answers.get(timeout=60)

    def is_cat(reply):
        """The coins are grey."""
        pixels = cv2.imdecode(np.frombuffer(reply.data, np.uint8), cv2.IMREAD_COLOR)
        return np.ptp(pixels, axis=2).mean() > 20

    scenes = [("coins", 4), ("cat", 2), ("coins", 2)]
    packets = list(recorded(write_video(tmp_path / "a.mp4", scenes, (96, 64))))
    reader, answers = SimpleNamespace(sampler=Sampler(packets[0][0], 224, 0.7)), queue.Queue()
    for _, packet in packets:
        reader.sampler.ring.append(packet)
    reader.sampler.ring.date(4.0, shown_at=5000.0)
    pictures = AlertPictures({"porch": reader})
    assert is_cat(picture("a"))
    assert picture("a", at=4000.0, or_latest=False).data is None
    pictures.hold(HoldClip(alert="b", stream="porch", since=0, until=1, store="", picture_at=5000))
    reader.sampler = None
    assert is_cat(picture("b"))
    assert "not live" in picture("c").error
