"""A filter in local memory."""

import os
import resource
from pathlib import Path
from typing import Any

import pytest

import ironbloom


@pytest.fixture
def local() -> ironbloom.Bloom:
    """It has grown, and has the numbers below 10,000."""
    local = ironbloom.Bloom(capacity=1000, error=1e-9)
    local.add_many(range(10_000))
    return local


def test_add_and_look_up(local: ironbloom.Bloom) -> None:
    assert [local.add("ada"), local.add("ada")] == [True, False]
    assert ("ada" in local, "alan" in local, local.count()) == (True, False, 10_001)


def test_save_and_load(local: ironbloom.Bloom, tmp_path: Path) -> None:
    path = tmp_path / "filter"
    path.touch(0o600)
    local.save(path)
    loaded = ironbloom.Bloom.load(str(path))
    assert loaded.contains_many(range(20_000)) == [True] * 10_000 + [False] * 10_000
    assert path.stat().st_mode & 0o777 == 0o600


def test_a_failed_save_keeps_the_old_file(local: ironbloom.Bloom, tmp_path: Path) -> None:
    path = tmp_path / "filter"
    path.write_text("old")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1000, limits[1]))
    try:
        with pytest.raises(OSError, match="too large"):
            local.save(path)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_bad_files_are_refused(local: ironbloom.Bloom, tmp_path: Path) -> None:
    path = tmp_path / "filter"
    with pytest.raises(FileNotFoundError, match=str(path)):
        ironbloom.Bloom.load(path)
    local.save(path)
    whole = path.read_bytes()
    for damaged in (b"", b"ada\n", whole[:-1], whole[:999] + bytes(99) + whole[1098:]):
        path.write_bytes(damaged)
        with pytest.raises(ironbloom.BadDataError):
            ironbloom.Bloom.load(path)


def test_upload_replaces_only_when_told(local: ironbloom.Bloom, url: str) -> None:
    users = ironbloom.open(url, "users")
    with pytest.raises(ironbloom.ExistsError):
        local.upload(url, "users")
    assert 1 not in users
    local.upload(url, "users", replace=True)
    assert all(users.contains_many(range(10_000)))


@pytest.mark.parametrize(("capacity", "error"), [(0, 0.1), (10, 0), (10, 1), (10, float("nan"))])
def test_bad_sizes_are_refused(capacity: int, error: float) -> None:
    with pytest.raises(ValueError, match=r"capacity|error rate"):
        ironbloom.Bloom(capacity, error)


def test_save_writes_through_a_link_and_only_to_a_file(
    local: ironbloom.Bloom, tmp_path: Path
) -> None:
    link, target, pipe = tmp_path / "link", tmp_path / "target", tmp_path / "pipe"
    target.touch()
    target.chmod(0o666)
    link.symlink_to(target)
    local.save(link)
    assert link.is_symlink()
    assert (7 in ironbloom.Bloom.load(target), target.stat().st_mode & 0o777) == (True, 0o666)
    os.mkfifo(pipe)
    with pytest.raises(OSError, match="not a regular file"):
        local.save(pipe)
    assert pipe.is_fifo()


def test_options() -> None:
    def false_positives(seed: bytes) -> list[bool]:
        seeded = ironbloom.Bloom(100, 0.25, seed=seed)
        seeded.add_many(range(100))
        return seeded.contains_many(range(1000))

    assert false_positives(b"a") == false_positives(b"a") != false_positives(b"b")
    with pytest.raises(ironbloom.FullError):
        ironbloom.Bloom(10, 1e-9, expansion=0).add_many(range(11))
    sharded: dict[str, Any] = {"shards": 2}
    with pytest.raises(ValueError, match="shards"):
        ironbloom.Bloom(10, 0.1, **sharded)
