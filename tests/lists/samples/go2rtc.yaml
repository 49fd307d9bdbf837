rtsp:
  listen: ":8555"
streams:
  hall: rtsp://admin:${HALL_PASSWORD:secret}@127.0.0.2:1/hall
  protect: rtspx://127.0.0.3:1/abc
  sideways:
    - ffmpeg:rtsp://127.0.0.4:1/a#video=h264#rotate=-90
