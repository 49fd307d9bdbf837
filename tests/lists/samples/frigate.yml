mqtt:
  host: 127.0.0.1
environment_vars:
  FRIGATE_USER: viewer
go2rtc:
  streams:
    door:
      - ffmpeg:door#audio=opus
      - rtsp://{FRIGATE_USER}:0123@127.0.0.2:1/main#backchannel=0
    door_sub: rtsp://{FRIGATE_USER}:0123@127.0.0.2:1/sub
camera_groups:
  outside:
    cameras: [door, yard]
cameras:
  door:
    ffmpeg:
      inputs:
        - path: rtsp://127.0.0.1:8554/door_sub?video
          roles: [detect]
        - path: rtsp://127.0.0.1:8554/door
          roles:
            - record
            - audio
  yard:
    enabled: false
    ffmpeg:
      inputs:
        - path: rtsp://127.0.0.3:1/yard
          roles:
            - detect
