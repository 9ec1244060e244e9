import asyncio
import pickle
import signal
import threading
import time

import pytest
from conftest import eventually

import tenure
import tenure.aio


def test_a_wall_clock_that_jumps_ahead_loses_the_lock_for_good(client, monkeypatch):
    lock, real = client.acquire("a"), time.time
    with monkeypatch.context() as patch:
        patch.setattr(time, "time", lambda: real() + 3600)
        assert not lock.held
    assert (lock.held, lock.lost.is_set()) == (False, True)
    assert client.acquire("a", timeout=5).token > lock.token


@pytest.mark.parametrize("then", ["raise", "print('interrupted'); input()"])
def test_ctrl_c_during_a_wait_leaves_nothing_behind(client, start, then):
    client.acquire("a")
    waiter = start(f"""
        import signal, tenure
        signal.signal(signal.SIGINT, signal.default_int_handler)
        client = tenure.Client(ttl=30, drop_grace=30)
        try:
            client.acquire("a", on_queued=lambda _: print("queued"))
        except KeyboardInterrupt:
            {then}
    """)
    assert waiter.stdout.readline() == "queued\n"
    waiter.send_signal(signal.SIGINT)
    eventually(lambda: client.inspect("a").waiters == 0)
    assert waiter.wait() == -signal.SIGINT if then == "raise" else waiter.poll() is None


def test_a_cancellation_ends_waits_and_spares_grants(client):
    cancellation = tenure.Cancellation()
    lock = client.acquire("a", cancel=cancellation)
    with pytest.raises(tenure.WaitCancelledError):
        client.acquire("a", cancel=cancellation, on_queued=lambda _: threading.Timer(0, cancellation.cancel).start())
    eventually(lambda: client.inspect("a").waiters == 0)
    assert lock.held


def test_a_slow_listener_delays_no_renewal():
    with tenure.Client(ttl=2) as client, client.lock("a") as lock:
        with pytest.raises(tenure.WaitTimeoutError):
            client.acquire("a", timeout=1, on_queued=lambda _: lock.lost.wait(2.5))
        assert client.check_token("a", lock.token)


def test_a_blocks_own_error_outranks_the_loss(client):
    with pytest.raises(KeyError), client.lock("a") as lock:
        client.revoke("a")
        assert lock.lost.wait(15)
        raise KeyError


def test_an_async_consumer_is_a_failure_and_not_work_done(client):
    async def consume(item, claim):
        pass

    with client.job("j", consume=lambda *given: consume(*given), max_attempts=1) as job:
        assert job.wait(job.trigger(items=[1]).id).state == "failed"
        assert "tenure.aio" in next(job.set_aside()).error


@pytest.mark.parametrize(
    "options",
    [{"timeout": -1}, {"timeout": float("nan")}, {"timeout": "5"}, {"limit": 0}, {"shared": "no"}, {"cancel": 1}],
)
def test_a_bad_option_is_named(client, options):
    with pytest.raises(tenure.InvalidArgumentError, match=next(iter(options))):
        client.acquire("a", **options)


def test_errors_cross_processes():
    for error in (
        tenure.StaleTokenError("a", 1, 2),
        tenure.UnavailableError("away", "RECOVERING", 3),
        tenure.WaitTimeoutError("late"),
        tenure.ClientClosedError(),
    ):
        copy = pickle.loads(pickle.dumps(error))
        assert (type(copy), str(copy), vars(copy)) == (type(error), str(error), vars(error))


def test_a_closed_client_leaves_no_thread(client, monkeypatch):
    monkeypatch.setattr("tenure._reactor.IDLE", 0.05)
    client.acquire("anchor")
    before = set(threading.enumerate())
    with tenure.Client() as other, other.lock("a"):
        next(other.watch("a"))
        other.inspect("a")
    eventually(lambda: set(threading.enumerate()) <= before)


@pytest.mark.parametrize("stream", ["open", "not yet open"])
def test_many_large_requests_at_once_end_no_stream(stream):
    async def main():
        breaks = []
        async with tenure.aio.Client(on_disconnected=breaks.append) as client:
            session = client._sessions.current
            await client.acquire("anchor")
            with session.reactor.mutex:
                names = [[f"{request}/{name}".ljust(512, "x") for name in range(64)] for request in range(80)]
                tries = asyncio.gather(*map(client.try_acquire, names), return_exceptions=True)
                if stream != "open":
                    session.reactor.post(session.lease._link.resume)
                await asyncio.sleep(0)
            outcomes = {type(outcome) for outcome in await tries}
            assert outcomes - {tenure.LimitExceededError} == {tenure.aio.Lock}
            assert [error for error in breaks if "no answer" not in str(error)] == []

    asyncio.run(main())


@pytest.mark.parametrize("given", ["redis://:hunter2,x@host", "me:hunter2,x@host", "redis://host?password=hunter2"])
def test_a_bad_address_shows_no_password(given):
    with pytest.raises(tenure.InvalidArgumentError, match="host:port") as raised:
        tenure.Client(given)
    assert "hunter2" not in str(raised.value)


@pytest.mark.parametrize("source", ["client.watch('a')", "locked()"])
def test_a_generator_that_is_left_open_does_not_hang_the_exit(start, source):
    process = start(f"""
        import time, tenure
        tenure._reactor.IDLE = 0.05
        client = tenure.Client()
        def locked():
            with client.lock("a"):
                yield
        while not client._sessions.current.reactor.idle:
            time.sleep(0.05)
        left_open = {source}
        next(left_open)
        while "watch" in {source!r} and not client._sessions.current.reactor.idle:
            time.sleep(0.05)
    """)
    assert process.wait(20) == 0
