"""Small test videos, made from the demo's photographs."""

from streamd.demo.slideshow import frames, write_h264


def write_video(path, scenes, size=(320, 240), rate=10, keyframe_seconds=2.0, pan=False, **options):
    """`scenes` are (photograph, seconds). With no pan the scene is still, so cheap to watch."""
    write_h264(path, frames(scenes, size, rate, pan), size, rate, keyframe_seconds, options)
    return path
