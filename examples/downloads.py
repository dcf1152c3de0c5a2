"""Fetches the transformers example's library and model into .cache, once."""

import hashlib
import subprocess
import tarfile
import tempfile
from pathlib import Path

from scripts.checkout import CACHE, BuildError, node_tool, say

FOLDER = CACHE / "examples"
LIBRARY_VERSION = "4.3.2"
LIBRARY_SHA256 = "5414fb47b11ae2a8c10a3aac68f833e6fb6e9bde03e9e612ad7da3ea9e9d2663"
LIBRARY_FILE = "transformers.web.min.js"
MODEL = "Xenova/all-MiniLM-L6-v2"
MODEL_FILES = (
    "config.json",
    "tokenizer.json",
    "tokenizer_config.json",
    "onnx/model_quantized.onnx",
)


def transformers_js() -> Path:
    """Not a dev dependency: that would bring native builds for Node, and a second ONNX Runtime."""
    folder = FOLDER / f"transformers-{LIBRARY_VERSION}"
    if (folder / LIBRARY_FILE).exists():
        return folder
    package = f"@huggingface/transformers@{LIBRARY_VERSION}"
    say(f"Downloading {package}")
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        command = [node_tool("npm"), "pack", package, "--loglevel=error"]
        if subprocess.run(command, cwd=scratch, stdout=subprocess.DEVNULL).returncode != 0:
            raise BuildError(f"npm could not download {package}; its reason is above.")
        [archive] = Path(scratch).glob("*.tgz")
        if hashlib.sha256(archive.read_bytes()).hexdigest() != LIBRARY_SHA256:
            raise BuildError(f"{package} has an unexpected hash. Check npm's registry setting.")
        with tarfile.open(archive) as members:
            library = members.extractfile(f"package/dist/{LIBRARY_FILE}")
            assert library
            whole = Path(scratch, LIBRARY_FILE)
            whole.write_bytes(library.read())
        whole.replace(folder / LIBRARY_FILE)
    return folder


def minilm() -> Path:
    from huggingface_hub import hf_hub_download

    models = FOLDER / "models"
    for file in MODEL_FILES:
        if (models / MODEL / file).exists():
            continue
        say(f"Downloading {MODEL}/{file}")
        try:
            hf_hub_download(MODEL, file, local_dir=models / MODEL)
        except Exception as error:  # The hub's client raises its HTTP library's errors too.
            raise BuildError(
                f"Could not download {file} of {MODEL}: {error}\n"
                f"Check the network, or put the file in {models / MODEL} yourself."
            ) from error
    return models
