"""Every two hours one node lists the orders to promote, and all nodes share the list in batches of 10.

Start several of these. To see a run now: tenure jobs trigger promote-orders --wait
"""

import asyncio
import signal
from collections.abc import AsyncIterator

from tenure.aio import Claim, Client


async def list_orders(claim: Claim) -> AsyncIterator[int]:
    """A database cursor would do as well: the list is streamed, and never held in memory."""
    print(f"listing orders for {claim.run.id}", flush=True)
    for order in range(1, 101):
        yield order


async def promote(order: int, claim: Claim) -> None:
    await asyncio.sleep(0.02)
    print(f"promoted order {order}", flush=True)


async def main() -> None:
    stop = asyncio.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        asyncio.get_running_loop().add_signal_handler(number, stop.set)
    async with Client() as client:
        job = await client.job(
            "promote-orders", schedule="0 0 */2 * * ?", batch_size=10, produce=list_orders, consume=promote
        )
        print("waiting for runs", flush=True)
        await stop.wait()
        await job.close()


asyncio.run(main())
