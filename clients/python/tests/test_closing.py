import asyncio
import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

import tenure


@pytest.mark.parametrize("then", ["pass", "sys.exit(0)"])
@pytest.mark.parametrize("block", ["client.lock('a')", "client.acquire('a')"])
def test_a_signal_handler_that_closes_leaves_the_lock_to_the_block_it_interrupted(client, start, block, then):
    holder = start(f"""
        import contextlib, signal, sys, tenure
        client, handled = tenure.Client(ttl=30, drop_grace=29), False
        def stop(*_):
            global handled
            client.close(600)
            handled = True
            {then}
        signal.signal(signal.SIGTERM, stop)
        with contextlib.suppress(tenure.LockLostError), {block} as lock:
            try:
                print(lock.token)
                while not handled:
                    lock.lost.wait(0)
            finally:
                print(lock.held, lock.lost.is_set(), lock.remaining > 0)
                input()
    """)
    token = int(holder.stdout.readline())
    holder.send_signal(signal.SIGTERM)
    assert holder.stdout.readline() == "False True True\n"
    with pytest.raises(tenure.WaitTimeoutError):
        client.acquire("a", timeout=0.2)
    assert client.check_token("a", token)
    holder.communicate("\n")
    assert (holder.returncode, client.try_acquire("a") is not None) == (0, True)


def test_closing_waits_for_a_seed_and_frees_other_locks_at_once(client):
    mine, seeding, finish = tenure.Client(), threading.Event(), threading.Event()
    plain = mine.acquire("plain")

    def seed():
        seeding.set()
        finish.wait()

    with ThreadPoolExecutor() as pool:
        try:
            value = pool.submit(mine.sequence("s", seed=seed).next)
            seeding.wait()
            closed = pool.submit(mine.close, 600)
            client.acquire("plain").release()
            assert (plain.held, len(list(client.locks())), closed.done()) == (False, 1, False)
        finally:
            finish.set()
    assert isinstance(value.exception(), tenure.ClientClosedError)
    assert list(client.locks()) == []


def test_a_block_can_wait_for_a_task_that_closes_its_client(client):
    async def main():
        async with tenure.aio.Client() as mine, mine.lock("a") as lock:
            client.revoke("a")
            try:
                await asyncio.Event().wait()
            finally:
                await asyncio.create_task(mine.close(600))
                assert (lock.remaining > 0, client.try_acquire("a")) == (True, None)

    with pytest.raises(tenure.LockLostError):
        asyncio.run(main())
    assert client.try_acquire("a")


def test_closing_waits_for_work_that_an_asyncio_consumer_gave_to_a_thread(client):
    begun, finish = threading.Event(), threading.Event()

    def work():
        begun.set()
        finish.wait()

    async def main():
        mine = await tenure.aio.Client().connect()
        job = await mine.job("j", consume=lambda *_: pool.submit(work))
        await job.trigger(items=[1])
        await asyncio.to_thread(begun.wait)
        closed = asyncio.create_task(mine.close(600))
        await asyncio.wait([closed], timeout=0.3)
        during = client.inspect("tenure:job:j").holder_count
        finish.set()
        await closed
        return during, client.inspect("tenure:job:j").holder_count

    with ThreadPoolExecutor() as pool:
        assert asyncio.run(main()) == (1, 0)


def test_a_bad_time_limit_closes_nothing(client):
    with pytest.raises(tenure.InvalidArgumentError, match="timeout"):
        client.close(-1)
    assert client.try_acquire("a")
