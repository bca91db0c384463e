"""Threads, forks, signals and asyncio."""

import asyncio
import itertools
import multiprocessing
import signal
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import pytest

import ironbloom
import ironbloom.aio
import servers


def add_and_find(users: ironbloom.Filter | ironbloom.Bloom, worker: int) -> None:
    for number in range(200):
        item = f"{worker}:{number}"
        assert item not in users
        assert users.add(item)
        assert users.contains_many([item, "nobody"]) == [True, False]


def test_threads_share_a_filter(users: ironbloom.Filter) -> None:
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(add_and_find, itertools.repeat(users), range(8)))
    assert users.count() == 1600


def test_threads_add_to_a_local_filter_while_it_is_saved(tmp_path: Path) -> None:
    local = ironbloom.Bloom(100, 1e-9)

    def work(worker: int) -> bool:
        add_and_find(local, worker)
        local.save(tmp_path / str(worker))
        return f"{worker}:199" in ironbloom.Bloom.load(tmp_path / str(worker))

    with ThreadPoolExecutor(8) as pool:
        assert all(pool.map(work, range(32)))
    assert local.count() == 6400


@pytest.mark.filterwarnings("ignore:.*multi-threaded.*:DeprecationWarning")
def test_forked_workers_go_on_with_their_parents_filter(users: ironbloom.Filter) -> None:
    def work(worker: int) -> None:
        add_and_find(users, worker)
        servers.wait_until(lambda: "after the fork" in users, "the parent's add")

    with ThreadPoolExecutor() as pool:
        busy = pool.submit(add_and_find, users, 99)
        fork = multiprocessing.get_context("fork")
        workers = [fork.Process(target=work, args=(worker,)) for worker in range(4)]
        for worker in workers:
            worker.start()
        users.add("after the fork")
        busy.result()
    for worker in workers:
        worker.join()
    assert [worker.exitcode for worker in workers] == [0] * 4
    assert users.count() == 1001


@contextmanager
def signalled(handler: Callable[..., object], interval: float = 0) -> Iterator[None]:
    previous = signal.signal(signal.SIGALRM, handler)
    signal.setitimer(signal.ITIMER_REAL, 0.05, interval)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, previous)


def test_ctrl_c_ends_an_endless_call(users: ironbloom.Filter) -> None:
    local = ironbloom.Bloom(10, 0.01)
    for call in (users.contains_many, users.add_many, users.fill, local.add_many):
        # The iterator runs no Python code, which would notice the signal by itself.
        with pytest.raises(KeyboardInterrupt), signalled(signal.default_int_handler):
            call(itertools.repeat("ada"))


def test_ctrl_c_ends_a_wait_for_a_stalled_server(url: str, port: int) -> None:
    users = ironbloom.open(url, "users", timeout=3600)
    calls: list[Callable[[], object]] = [
        lambda: ironbloom.open(url, "users", timeout=3600),
        lambda: "ada" in users,
        lambda: users.add_many(["ada"]),
    ]
    with servers.stalled(port):
        for call in calls:
            with pytest.raises(KeyboardInterrupt), signalled(signal.default_int_handler):
                call()
    assert users.contains_many(["alan"]) == [False]


def test_a_handled_signal_changes_no_answer(url: str, port: int) -> None:
    users = ironbloom.open(url, "users")
    signals = []
    servers.cli(port, "CLIENT", "PAUSE", "500")
    with signalled(lambda *_: signals.append(1), interval=0.01):
        assert users.add("ada")
        servers.wait_until(lambda: bool(signals), "a signal")
    assert users.contains_many(["ada", "alan"]) == [True, False]


def test_asyncio_goes_on_while_a_call_waits(url: str, port: int) -> None:
    async def main() -> None:
        users = await ironbloom.aio.open(url, "users", confirmed=True, timeout=60)
        assert await users.fill(["ada"]) == 1
        with servers.stalled(port):
            # A call that held the loop or the GIL would keep the server stalled, and time out.
            calls = asyncio.gather(users.contains("ada"), users.add("grace"), users.add_many([1]))
            await asyncio.sleep(0.1)
            assert not calls.done()
        assert list(await calls) == [True, True, [True]]
        assert await users.contains_many(["grace", "alan"]) == [True, False]

        mirror = await ironbloom.aio.open(url, "users", max_lag=600)
        with servers.stalled(port):
            assert [await mirror.contains(name) for name in ("grace", "alan")] == [True, False]
            # A small batch is answered without giving way to the loop.
            with pytest.raises(StopIteration, match=r"\[True, False\]"):
                mirror.contains_many(["grace", "alan"]).send(None)
            assert await mirror.contains_many(iter(["grace", "alan"])) == [True, False]
        with pytest.raises(TypeError, match="await"):
            _ = "ada" in mirror

    asyncio.run(main())
