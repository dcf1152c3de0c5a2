"""The networks that --network names."""

from dataclasses import dataclass


@dataclass(slots=True, frozen=True)
class Network:
    download_mbps: float
    upload_mbps: float
    latency_ms: float  # the least time from a request to its response's headers

    def download_s(self, size_bytes: int, files: int) -> float:
        return size_bytes * 8 / (self.download_mbps * 1e6) + files * self.latency_ms / 1000


NETWORKS = {
    "3g": Network(0.4, 0.4, 2000),
    "slow-4g": Network(1.44, 0.675, 562.5),
    "fast-4g": Network(8.1, 1.35, 165),
    "wifi": Network(30, 15, 20),
}
