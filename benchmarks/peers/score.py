"""What other tools do with a stream: decode it all, and score one picture a second.

Run as `python score.py opencv|inference URL MODEL PRECISION`. It prints a line for each picture.
"""

import sys
import time

import cv2
import torch
from transformers import SiglipVisionModel

peer, url, model, precision = sys.argv[1:]
dtype = {"fp32": torch.float32, "bf16": torch.bfloat16}[precision]
torch.set_num_threads(1)  # Its cheapest setting: further threads spend time waiting for each other.
tower = SiglipVisionModel.from_pretrained(model, dtype=dtype).eval()
queries = torch.randn(10, tower.config.hidden_size, dtype=dtype)


@torch.inference_mode()
def score(picture):
    small = cv2.cvtColor(cv2.resize(picture, (224, 224)), cv2.COLOR_BGR2RGB)
    pixels = (torch.from_numpy(small).permute(2, 0, 1)[None] / 127.5 - 1).to(dtype)
    best = (tower(pixel_values=pixels).pooler_output @ queries.T).max()
    print("scored", float(best), flush=True)
    return best


if peer == "opencv":
    capture, due = cv2.VideoCapture(url), time.monotonic()
    while capture.grab():  # Unlike read(), it converts only the pictures that are scored.
        if time.monotonic() >= due:
            due = max(due + 1, time.monotonic())
            score(capture.retrieve()[1])
else:
    from inference import InferencePipeline

    pipeline = InferencePipeline.init_with_custom_logic(
        video_reference=url,
        on_video_frame=lambda frames: [score(frame.image) for frame in frames],
        max_fps=1,
    )
    pipeline.start()
    pipeline.join()
