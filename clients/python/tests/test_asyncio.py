import asyncio
import sys
import time

import pytest

import tenure
from tenure.aio import Client


def test_a_lock_outlasts_a_blocked_loop(client):
    async def main():
        async with Client(ttl=2) as mine, mine.lock("a") as lock:
            time.sleep(3)
            assert (lock.held, client.try_acquire("a")) == (True, None)

    asyncio.run(main())


def test_a_loss_is_seen_in_a_blocked_loop_and_cancels_nothing_after_the_block(client):
    async def main():
        async with Client() as mine:
            with pytest.raises(tenure.LockLostError):
                async with mine.lock("a") as lock:
                    client.revoke("a")
                    while lock.held:
                        time.sleep(0.01)
            assert await mine.try_acquire("a")

    asyncio.run(main())


def test_a_loss_cancels_nested_blocks_which_keep_their_locks_while_they_clean_up(client):
    async def main():
        async with Client() as mine:
            with pytest.raises(tenure.LockLostError, match="outer"):
                async with mine.lock("outer"), mine.lock("inner"):
                    try:
                        client.revoke("outer")
                        await asyncio.Event().wait()
                    finally:
                        assert await mine.try_acquire("outer") is None
            assert await mine.try_acquire(["outer", "inner"])
            assert sys.version_info < (3, 11) or asyncio.current_task().cancelling() == 0

    asyncio.run(main())


@pytest.mark.skipif(sys.version_info < (3, 11), reason="Python 3.10 does not count cancellations")
def test_a_cancellation_from_outside_is_not_taken_for_the_loss(client):
    async def main():
        async with Client() as mine, mine.lock("a"):
            try:
                client.revoke("a")
                await asyncio.Event().wait()
            finally:
                asyncio.current_task().cancel()
                await asyncio.sleep(0)

    with pytest.raises(asyncio.CancelledError):
        asyncio.run(main())


def test_a_grant_that_is_lost_while_the_loop_is_blocked_starts_no_block(client):
    blocker = client.acquire("a")

    def hand_over_and_block(_):
        blocker.release()
        client.acquire("a")

    async def main():
        async with Client(ttl=2) as mine, mine.lock("a", max_hold=0.2, on_queued=hand_over_and_block):
            pytest.fail("the block ran")

    with pytest.raises(tenure.LockLostError):
        asyncio.run(main())
