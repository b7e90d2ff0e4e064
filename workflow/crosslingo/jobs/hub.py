"""Fetching models and data sets from the Hugging Face hub, through its cache and with retries."""

import glob
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal

import httpx2
import tenacity
from huggingface_hub import errors, get_cached_repo_tree, snapshot_download
from huggingface_hub.utils import parse_ratelimit_headers
lazy from datasets.packaged_modules.cache.cache import Cache

from crosslingo.errors import UserError
from crosslingo.study.hashing import METADATA_GLOBS, WEIGHT_GLOBS
lazy from crosslingo.tables import datasets

type RepositoryType = Literal["model", "dataset"]

EXPORT_REVISION = "refs/convert/parquet"
CARD_FILES = ("README.md", ".huggingface.yaml")
# The total backoff of these attempts exceeds the hub's five-minute rate limit window.
MAX_ATTEMPTS = 9
MAX_WAIT_SECONDS = 300
BACKOFF = tenacity.wait_exponential(multiplier=2, max=120)


class HubUnreachableError(UserError):
    """The request for a repository failed, and the hub's cache lacks the files."""


class MissingRevisionError(UserError):
    """The repository has no such branch, tag or commit."""


def fetch_model(name: str, revision: str | None) -> Path:
    """The snapshot with the model's weights. Its directory is named after the commit."""
    for weight_glob in WEIGHT_GLOBS:
        snapshot = _fetch_snapshot("model", name, revision, [*METADATA_GLOBS, weight_glob], "*/*")
        if any(snapshot.glob(weight_glob)):
            break
    return snapshot


def fetch_dataset(
    name: str,
    destination: Path,
    config: str | None,
    splits: Sequence[str] | None,
    revision: str | None,
) -> tuple[dict[str, int], str | None]:
    """Write `destination/<split>.parquet`. Return the splits' sizes, and the commit if known."""
    with TemporaryDirectory() as temporary_directory:
        directory = Path(temporary_directory, name.rpartition("/")[2])
        try:
            commit = _fetch_data_files(name, directory, config, splits, revision)
        except HubUnreachableError:
            if revision or not (builder := _find_prepared_dataset(name, config)):
                raise
            selected_splits = datasets.select_splits(list(builder.info.splits), splits, name)
            return datasets.write_splits(builder, selected_splits, destination), None
        return datasets.convert_dataset(directory, destination, config, splits, name), commit


def _fetch_data_files(
    name: str,
    directory: Path,
    config: str | None,
    splits: Sequence[str] | None,
    revision: str | None,
) -> str:
    """Mirror the file tree in `directory`, downloading only the files of `config` and `splits`."""
    commit, paths = _list_repository(name, revision)
    if f"{directory.name}.py" in paths:
        if revision:
            raise UserError(datasets.describe_script_dataset(f"{name} at revision {revision}"))
        try:
            commit, paths = _list_repository(name, EXPORT_REVISION)
        except MissingRevisionError:
            raise UserError(datasets.describe_script_dataset(name)) from None
    directory.mkdir()
    for path in paths:
        (directory / path).parent.mkdir(parents=True, exist_ok=True)
        (directory / path).touch()

    def download_files(names: Sequence[str]) -> None:
        snapshot = _fetch_snapshot("dataset", name, commit, [glob.escape(path) for path in names])
        for path in names:
            (directory / path).unlink()
            (directory / path).symlink_to(snapshot / path)

    # The library selects files by the card and by their names, but looks inside an archive.
    has_only_archives = not any(path.endswith(datasets.DATA_SUFFIXES) for path in paths)
    download_files(
        [
            file_path
            for file_path in paths
            if file_path in CARD_FILES or (has_only_archives and file_path.endswith(".zip"))
        ]
    )
    download_files(datasets.list_data_files(directory, config, splits, name))
    return commit


def _list_repository(name: str, revision: str | None) -> tuple[str, list[str]]:
    """A data set's commit and file paths."""
    commit = _fetch_snapshot("dataset", name, revision, [*CARD_FILES, ".gitattributes"]).name
    try:
        files = get_cached_repo_tree(name, repo_type="dataset", revision=commit)
    except errors.CachedRepoTreeNotFoundError as error:  # Another program filled the cache.
        raise _describe_failure(error, "dataset", name, revision) from None
    return commit, [file.path for file in files]


def _find_prepared_dataset(name: str, config: str | None) -> Cache | None:
    """The copy that an earlier `datasets.load_dataset` left in that library's cache."""
    try:
        short_name = name.rpartition("/")[2]
        return Cache(
            repo_id=name, dataset_name=short_name, config_name=config, version="auto", hash="auto"
        )
    except ValueError:
        return None


def _fetch_snapshot(
    repository_type: RepositoryType,
    name: str,
    revision: str | None,
    patterns: list[str],
    ignored_pattern: str | None = None,
) -> Path:
    """The client retries a file's download, but not the requests that list the repository."""

    def report_retry(state: tenacity.RetryCallState) -> None:
        print(
            f"The hub failed on {name}. Retrying in {state.upcoming_sleep:.0f} s.", file=sys.stderr
        )

    retry = tenacity.Retrying(
        retry=tenacity.retry_if_exception(_is_transient),
        wait=_compute_wait,
        stop=tenacity.stop_after_attempt(MAX_ATTEMPTS),
        before_sleep=report_retry,
        reraise=True,
    )
    try:
        snapshot = retry(
            snapshot_download,
            name,
            repo_type=repository_type,
            revision=revision,
            allow_patterns=patterns,
            ignore_patterns=ignored_pattern,
        )
    except Exception as error:  # The client has no common exception type.
        if getattr(error, "errno", None):  # A system error, such as a full disk.
            raise
        raise _describe_failure(error, repository_type, name, revision) from None
    return Path(str(snapshot))


def _iterate_causes(error: BaseException | None) -> Iterator[BaseException]:
    while error:
        yield error
        error = error.__cause__


def _find_response(error: BaseException | None) -> httpx2.Response | None:
    responses = (getattr(cause, "response", None) for cause in _iterate_causes(error))
    return next((response for response in responses if response is not None), None)


def _is_truncation(error: BaseException) -> bool:
    interruptions = (httpx2.RemoteProtocolError, httpx2.ReadError, httpx2.ReadTimeout)
    return any(
        isinstance(cause, interruptions) or "Consistency check failed" in str(cause)
        for cause in _iterate_causes(error)
    )


def _is_transient(error: BaseException) -> bool:
    """Whether to retry `error`. A refused connection is not retried: offline nodes fail fast."""
    response = _find_response(error)
    is_busy = response is not None and (response.status_code == 429 or response.is_server_error)
    return is_busy or _is_truncation(error)


def _compute_wait(state: tenacity.RetryCallState) -> float:
    """Seconds before the next attempt: from the response headers, or else exponential backoff."""
    response = _find_response(state.outcome.exception() if state.outcome else None)
    if response is not None:
        if response.status_code == 429 and (limit := parse_ratelimit_headers(response.headers)):
            return min(limit.reset_in_seconds + 1, MAX_WAIT_SECONDS)
        if (retry_after := response.headers.get("Retry-After", "")).isdecimal():
            return min(int(retry_after), MAX_WAIT_SECONDS)
    return BACKOFF(state)


def _describe_failure(
    error: Exception, repository_type: RepositoryType, name: str, revision: str | None
) -> UserError:
    kind, local_kind = (
        ("model", "directory") if repository_type == "model" else ("data set", "file")
    )
    message_prefix = f"Cannot get the {kind} `{name}`:"
    response = _find_response(error)
    local_path_note = f"There is no {local_kind} of that name in {Path.cwd()} either."
    if isinstance(error, errors.GatedRepoError):
        return UserError(
            f"{message_prefix} it is gated. "
            "Accept its terms on the hub, and log in with `hf auth login`."
        )
    if isinstance(error, errors.RevisionNotFoundError):
        return MissingRevisionError(
            f"{message_prefix} it has no revision `{revision}`. Check `revision`."
        )
    not_found_errors = (
        errors.RepositoryNotFoundError,
        errors.DisabledRepoError,
        errors.HFValidationError,
    )
    if any(isinstance(cause, not_found_errors) for cause in _iterate_causes(error)):
        return UserError(
            f"{message_prefix} the hub does not have it. "
            "It is misspelt, withdrawn, or private (log in with "
            f"`hf auth login`). {local_path_note}"
        )
    if _is_truncation(error):
        return UserError(
            f"{message_prefix} its download was cut short {MAX_ATTEMPTS} times. "
            "Run `snakemake fetch` again "
            "on a more stable connection."
        )
    if response is not None:
        is_rate_limited = response.status_code == 429
        return HubUnreachableError(
            f"{message_prefix} the hub answers HTTP {response.status_code} "
            f"({response.reason_phrase}). Run "
            "`snakemake fetch` again later."
            + " Logging in with `hf auth login` raises the rate limit."
            * is_rate_limited
        )
    *_, root_cause = _iterate_causes(error)
    detail = (str(root_cause).strip() or repr(root_cause)).splitlines()[0][:200]
    return HubUnreachableError(
        f"{message_prefix} it is not in the hub's cache, "
        f"and the hub cannot be reached ({detail}). Run "
        "`snakemake fetch` on a machine with a network and without HF_HUB_OFFLINE, or put a copy "
        f"under `hub_mirror`. {local_path_note}"
    )
