"""One second of sound into the 49 frames of 10 bands that the keyword spotter takes."""

import numpy as np
from numpy.typing import NDArray

FRAME, HOP, BANDS = 640, 320, 10
WINDOW = np.hanning(FRAME)


def spectrogram(samples: NDArray[np.float32]) -> NDArray[np.float32]:
    frames = np.lib.stride_tricks.sliding_window_view(samples, FRAME)[::HOP]
    power = np.abs(np.fft.rfft(frames * WINDOW))[:, 1:] ** 2
    bands = power.reshape(len(frames), BANDS, -1).mean(axis=2)
    features: NDArray[np.float32] = np.log1p(bands).astype(np.float32)
    return features[np.newaxis, np.newaxis]
