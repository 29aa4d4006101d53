"""Make examples/synthetic.mp4: a drawn face and a synthesised voice. Needs espeak-ng."""

import subprocess
import tempfile
from pathlib import Path

import av
import cv2
import numpy as np

from cueboard.core.records import Floats, Picture
from cueboard.media.container import probe
from cueboard.media.sound import RATE, excerpt, read_sound
from cueboard.sources.reference_faces import draw_face

WORDS = "What wonderful news! I am so happy today."
TARGET = Path(__file__).resolve().parents[2] / "examples" / "synthetic.mp4"
FRAME_RATE = 15
WIDTH, HEIGHT = 480, 360


def speak(words: str) -> Floats:
    with tempfile.TemporaryDirectory() as folder:
        wave = Path(folder) / "voice.wav"
        voice = ["-v", "en-us", "-p", "70", "-s", "150"]
        subprocess.run(["espeak-ng", *voice, "-w", wave, words], check=True)
        return np.pad(read_sound(probe(wave))[:], RATE // 4)


def scene(loudness: float) -> Picture:
    face = draw_face(slant=-2, lift=2, eye=8, curve=20, opening=8 + round(14 * loudness))
    # Face detectors go by shading: darker eye sockets beside a lighter nose and cheeks.
    shade = np.ones(face.shape[:2], np.float32)
    for side in (-1, 1):
        cv2.ellipse(shade, (128 + side * 40, 104), (30, 20), 0, 0, 360, 0.55, -1)
    cv2.ellipse(shade, (128, 160), (20, 6), 0, 0, 360, 0.6, -1)
    shaded = (face * cv2.GaussianBlur(shade, (0, 0), 7)[..., None]).astype(np.uint8)
    picture = np.full((HEIGHT, WIDTH, 3), face[0, 0], np.uint8)
    picture[52:308, 112:368] = shaded
    return picture


def main() -> None:
    sound = speak(WORDS)
    times = np.arange(0, len(sound) / RATE - 0.01, 1 / FRAME_RATE)
    levels = np.array([excerpt(sound, time, time + 1 / FRAME_RATE).std() for time in times])
    with av.open(str(TARGET), "w") as container:
        video = container.add_stream("libx264", rate=FRAME_RATE)
        audio = container.add_stream("aac", rate=RATE, layout="mono")
        assert isinstance(video, av.VideoStream)
        codec = video.codec_context
        codec.width, codec.height, codec.pix_fmt = WIDTH, HEIGHT, "yuv420p"
        for level in levels / levels.max():
            container.mux(video.encode(av.VideoFrame.from_ndarray(scene(level), format="rgb24")))
        samples = av.AudioFrame.from_ndarray(sound[None], format="fltp", layout="mono")
        samples.sample_rate, samples.pts = RATE, 0
        container.mux([*audio.encode(samples), *audio.encode(None), *video.encode(None)])


if __name__ == "__main__":
    main()
