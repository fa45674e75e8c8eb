"""Where SigLIP's published weights come from: a folder that the user names, or the Hugging Face hub."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ink.errors import InputError

REPOSITORY = "google/siglip-base-patch16-224"
REVISION = "7fd15f0689c79d79e38b1c2e2e2370a7bf2761ed"
WEIGHTS, TOKENISER = "model.safetensors", "spiece.model"
SIZES = {WEIGHTS: 812_672_320, TOKENISER: 798_330}
SOURCE = f"https://huggingface.co/{REPOSITORY}/tree/{REVISION}"


def find() -> Path:
    """The folder that holds both files. The hub is asked only for a file that its cache lacks."""
    if named := os.environ.get("SKETCHWEB_SIGLIP"):
        folder = Path(named).expanduser()
        for name, size in SIZES.items():
            if not (folder / name).is_file() or (folder / name).stat().st_size != size:
                raise InputError(f"SKETCHWEB_SIGLIP: {folder / name} is missing, cut off, or not the one at {SOURCE}")
        return folder

    from huggingface_hub import hf_hub_download
    from tqdm import tqdm

    check_reachable()  # which refuses at once, where a download would try for half a minute
    with _refusing():
        paths = [hf_hub_download(REPOSITORY, name, revision=REVISION, tqdm_class=tqdm) for name in SIZES]
    return Path(paths[0]).parent


def check_reachable() -> None:
    """Refuses as `find` would, but downloads nothing."""
    from huggingface_hub import get_hf_file_metadata, hf_hub_url, try_to_load_from_cache

    if os.environ.get("SKETCHWEB_SIGLIP"):
        find()
    elif not all(isinstance(try_to_load_from_cache(REPOSITORY, name, revision=REVISION), str) for name in SIZES):
        with _refusing():
            get_hf_file_metadata(hf_hub_url(REPOSITORY, WEIGHTS, revision=REVISION), timeout=10)


@contextmanager
def _refusing() -> Iterator[None]:
    try:
        yield
    except Exception as error:  # the library passes on those of its HTTP client
        cause = error.strerror if isinstance(error, OSError) and error.strerror else "huggingface.co does not answer"
        raise InputError(
            f"The full model needs SigLIP's weights (813 MB), and they cannot be downloaded: {cause}. Connect, or save "
            f"{WEIGHTS} and {TOKENISER} from {SOURCE} in a folder and set SKETCHWEB_SIGLIP to it. The fast model "
            "needs no download."
        ) from error
