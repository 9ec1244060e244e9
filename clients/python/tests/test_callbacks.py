"""Code whose work would run only after its call has returned."""

import asyncio
from concurrent.futures import Future, ThreadPoolExecutor

import pytest

import tenure
from tenure.fence import Token, fenced


def plain(*_):
    pass


async def coroutine(*_):
    pass


def generator(*_):
    yield


async def async_generator(*_):
    yield


class AsyncCallable:
    async def __call__(self, *_):
        pass


def fail(*_):
    raise KeyError("the work ran")


def test_a_decorator_holds_the_lock_for_each_call(client):
    @client.lock("a")
    def sync_holders():
        return client.inspect("a").holder_count

    async def main():
        async with tenure.aio.Client() as mine:

            @mine.lock("a")
            async def holders():
                return (await mine.inspect("a")).holder_count

            return await asyncio.gather(holders(), holders())

    assert [sync_holders(), sync_holders(), *asyncio.run(main())] == [1, 1, 1, 1]
    assert client.try_acquire("a")


@pytest.mark.parametrize("function", [coroutine, generator, async_generator, AsyncCallable()])
def test_the_sync_client_refuses_what_it_could_not_wait_for(client, function):
    for use in (
        client.lock("a"),
        fenced(None, Token("a", 1)),
        lambda f: client.lock("a")(lambda: f())(),
        lambda f: client.job("j", consume=f),
        lambda f: client.job("j", on_error=f),
        lambda f: client.sequence("s", seed=f),
        lambda f: client.acquire("a", on_queued=f),
        lambda f: tenure.Client(on_disconnected=f),
    ):
        with pytest.raises(tenure.InvalidArgumentError, match=r"async|generator|coroutine"):
            use(function)
    assert client.try_acquire("a")


def test_a_decorated_function_may_not_leave_its_work_to_a_future(client):
    with pytest.raises(tenure.InvalidArgumentError, match="Future"):
        client.lock("a")(lambda: Future())()


@pytest.mark.parametrize("function", [plain, generator, async_generator])
def test_the_asyncio_decorator_takes_only_an_async_function(function):
    with pytest.raises(tenure.InvalidArgumentError, match="decorated"):
        tenure.aio.Client().lock("a")(function)


@pytest.mark.parametrize("function", [coroutine, async_generator])
def test_an_async_producer_fails_on_the_sync_client(client, function):
    with pytest.raises(tenure.InvalidArgumentError, match="produce"):
        client.job("j", produce=function)
    with client.job("j", produce=lambda _: function(), max_attempts=1) as job:
        assert "tenure.aio" in job.wait(job.trigger().id).error


@pytest.mark.parametrize("api", ["sync", "asyncio"])
def test_an_item_is_not_done_before_its_work_is(client, api):
    async def forgets_to_await():
        return asyncio.to_thread(fail)

    def consume(kind, _claim):
        works = {"future": lambda: pool.submit(fail), "generator": generator, "coroutine": forgets_to_await}
        return works[kind]()

    def errors():
        job = client.job("j", max_attempts=1)
        job.wait(job.trigger(items=["future", "generator", "coroutine"]).id)
        return {each.item: each.error for each in job.set_aside()}

    async def main():
        async with tenure.aio.Client() as mine, await mine.job("j", consume=consume):
            return await asyncio.to_thread(errors)

    with ThreadPoolExecutor() as pool:
        if api == "sync":
            with client.job("j", consume=consume):
                found = errors()
        else:
            found = asyncio.run(main())
    assert "the work ran" in found["future"]
    assert "generator" in found["generator"]
    assert ("tenure.aio" if api == "sync" else "the work ran") in found["coroutine"]
