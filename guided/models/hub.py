"""A Hugging Face repo. Its files go to huggingface_hub's own cache, which other tools share.

We keep a record of the repo's listing, so that what has been fetched is found again without the network,
and without the time that importing huggingface_hub takes.
"""

import json
import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass
from pathlib import Path

from guided.errors import ModelError
from guided.models.cache import cache_folder, create_entry

# People set a huge timeout to mean none, and the hub's HTTP client overflows on one past 24 days.
_LONGEST_TIMEOUT = 24 * 3600


@dataclass(frozen=True)
class _Snapshot:
    commit: str
    listing: list[str]
    folder: str | None = None

    def has(self, names: Sequence[str]) -> bool:
        return self.folder is not None and all(Path(self.folder, name).is_file() for name in names)


class Repo:
    def __init__(self, name: str) -> None:
        self.name = name
        self.cache = cache_folder() / "repos" / name.replace("/", "--")
        self._snapshot = _Snapshot("", [])

    def select(self, choose: Callable[[Sequence[str]], list[str]]) -> list[str]:
        """What `choose` picks from the listing. The hub is asked only if those files are not here yet."""
        for record in sorted(self.cache.glob("listings/*.json")):
            with suppress(ModelError, ValueError, TypeError):
                self._snapshot = _Snapshot(**json.loads(record.read_bytes()))
                if self._snapshot.has(names := choose(self._snapshot.listing)):
                    return names
        try:
            self._snapshot = self._ask_hub()
        except ModelError:
            for snapshot in self._fetched_by_other_tools():
                self._snapshot = snapshot
                with suppress(ModelError):
                    return choose(self._snapshot.listing)
            raise
        return choose(self._snapshot.listing)

    def download(self, names: Sequence[str]) -> Path:
        """The folder that holds these files of the selected snapshot."""
        snapshot = self._snapshot
        if snapshot.folder is not None and snapshot.has(names):
            return Path(snapshot.folder)
        from huggingface_hub import hf_hub_download

        _bound_timeouts()
        with self._explained():
            paths = [hf_hub_download(self.name, name, revision=snapshot.commit) for name in names]
        folder = Path(paths[0]).parents[names[0].count("/")]
        self._snapshot = _Snapshot(snapshot.commit, snapshot.listing, str(folder))
        record = json.dumps(asdict(self._snapshot))
        create_entry(
            self.cache / "listings" / f"{snapshot.commit}.json",
            lambda path: path.write_text(record),
            replace=True,
        )
        return folder

    def _ask_hub(self) -> _Snapshot:
        from huggingface_hub import constants, model_info

        _bound_timeouts()
        with self._explained():
            info = model_info(self.name, timeout=constants.HF_HUB_ETAG_TIMEOUT)
        if not (info.sha or "").isalnum():
            raise ModelError(f"the hub's answer for {self.name} names no commit")
        return _Snapshot(str(info.sha), [file.rfilename for file in info.siblings or []])

    def _fetched_by_other_tools(self) -> Iterator[_Snapshot]:
        """Snapshots in huggingface_hub's cache, newest first: `hf download` may have prepared a machine."""
        from huggingface_hub import constants

        folders = Path(constants.HF_HUB_CACHE, f"models--{self.cache.name}", "snapshots").glob("*")
        for folder in sorted(folders, key=lambda folder: -folder.stat().st_mtime):
            listing = [path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file()]
            yield _Snapshot(folder.name, listing, str(folder))

    @contextmanager
    def _explained(self) -> Iterator[None]:
        """One line for any failure. The library's own warnings, one for each retry, would only repeat it."""
        from huggingface_hub import errors

        log = logging.getLogger("huggingface_hub")
        level = log.level
        log.setLevel(logging.ERROR if level == logging.WARNING else level)
        try:
            yield
        except errors.GatedRepoError as error:
            raise ModelError(
                f"{self.name} is gated: accept its terms on Hugging Face, then run `hf auth login`"
            ) from error
        except errors.RepositoryNotFoundError as error:
            raise ModelError(
                f"no such model: {self.name} is neither a file, a folder nor a Hugging Face repo that you "
                "can read (for a private one, run `hf auth login`)"
            ) from error
        except Exception as error:  # the HTTP client, and so its errors, differ between versions of the hub's
            cause = " ".join(str(error).split()) or type(error).__name__
            raise ModelError(f"cannot download {self.name}: {cause}") from error
        finally:
            log.setLevel(level)


def _bound_timeouts() -> None:
    """These settings come from the environment, and overrule any argument."""
    from huggingface_hub import constants

    constants.HF_HUB_ETAG_TIMEOUT = min(constants.HF_HUB_ETAG_TIMEOUT, _LONGEST_TIMEOUT)
    constants.HF_HUB_DOWNLOAD_TIMEOUT = min(constants.HF_HUB_DOWNLOAD_TIMEOUT, _LONGEST_TIMEOUT)
