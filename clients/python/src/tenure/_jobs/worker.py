from collections.abc import Callable
from contextlib import aclosing, suppress
from contextvars import ContextVar

from .._closing import begin_scope
from .._deferred import refuse_unfinished
from .._flag import Flag, Stop
from .._lease.grant import Grant
from .._lock import BaseClaim
from .._reactor import log
from .._session import Session
from ..errors import ClientClosedError, InvalidArgumentError, LockLostError, NotFoundError, WaitCancelledError
from ..gen import job_pb2 as wire
from ..records import RunRef
from .codec import decode_item
from .items import chunks_of, is_list
from .plan import Plan
from .queries import time_of

LONGEST_ERROR = 1000
# So that a batch in which everything fails still fits in a frame.
REPORT_ERROR_CHARACTERS = 100_000

Report = wire.WorkRequest.Report
running_worker: ContextVar["Worker | None"] = ContextVar("running_worker", default=None)


class Worker:
    """Does one claim at a time, under one shared grant of the job's lock. The claim ends if the grant does."""

    def __init__(self, session: Session, plan: Plan, lock_name: str, claim: type[BaseClaim], stopping: Stop) -> None:
        self.done = Flag()
        self.session, self._calls, self._runtime = session, session.calls, session.runtime
        self._plan, self._lock_name, self._claim_class, self._stopping = plan, lock_name, claim, stopping

    async def run(self) -> None:
        running_worker.set(self)
        failures = 0
        try:
            while not self._leaving:
                try:
                    await self._work()
                except (LockLostError, NotFoundError):
                    failures = 0
                except Exception as error:
                    if not self._leaving:
                        self._complain(error, unseen=failures == 0)
                    failures += 1
                with suppress(WaitCancelledError, ClientClosedError):
                    await self._calls.back_off(failures, self._stopping)
        finally:
            self.done.set()

    @property
    def _leaving(self) -> bool:
        return self._stopping.is_set or self._calls.closed.is_set or self.session.reactor.inherited

    async def _work(self) -> None:
        grant = await self.session.acquire(self._lock_name, self._stopping, shared=True)
        try:
            begin_scope(grant)
            await self._serve(grant)
        finally:
            await self.session.release(grant)

    async def _serve(self, grant: Grant) -> None:
        plan, calls, definition = self._plan, self._calls, self._plan.definition()
        assert definition
        await calls.patiently("JobService/DefineJob", definition, wire.DefineJobResponse, grant.lost, self._stopping)
        lost = self._claim_class._event_for(grant)
        report: Report | None = None

        async def ask(*stops: Stop, leaving: bool) -> wire.WorkResponse:
            request = wire.WorkRequest(
                name=plan.name,
                worker_token=grant.token,
                produces=bool(plan.produce),
                batch_size=plan.batch_size if plan.consume else 0,
                report=report,
                leaving=leaving,
            )
            return await calls.patiently("JobService/Work", request, wire.WorkResponse, grant.lost, *stops)

        with suppress(WaitCancelledError):
            while True:
                answer = await ask(self._stopping, leaving=False)
                report = await self._perform(answer.claim, grant, lost) if answer.HasField("claim") else None
        await ask(leaving=True)

    async def _perform(self, claim: wire.Claim, grant: Grant, lost: object) -> Report | None:
        run = RunRef(claim.run_id, time_of(claim, "scheduled_at"), claim.key or None)

        def claim_for(attempt: int, key: str | None = None) -> BaseClaim:
            return self._claim_class(grant, lost, run, claim.token, attempt, key)

        if not grant.held:
            return None
        if claim.produce_attempt > 0:
            return await self._produce(claim_for(claim.produce_attempt), grant)
        return await self._consume(claim, claim_for, grant)

    async def _produce(self, claim: BaseClaim, grant: Grant) -> Report:
        assert self._plan.produce
        report = Report(claim_token=claim.token)
        try:
            with self._runtime.interrupted_by(grant.lost):
                items = await self._runtime.complete(self._plan.produce, claim)
                if is_list(items):
                    await self._add(items, report, grant)
                elif items is not None:
                    raise InvalidArgumentError(f"produce must return an iterable of items, not {type(items).__name__}")
        except BaseException as error:
            report.error = self._failure(error, LONGEST_ERROR)
        return report

    async def _add(self, items: object, report: Report, grant: Grant) -> None:
        async with aclosing(chunks_of(items)) as chunks:
            async for chunk in chunks:
                request = wire.AddItemsRequest(
                    name=self._plan.name,
                    worker_token=grant.token,
                    claim_token=report.claim_token,
                    offset=report.count,
                    items=chunk,
                )
                await self._calls.patiently("JobService/AddItems", request, wire.AddItemsResponse, grant.lost)
                report.count += len(chunk)

    async def _consume(self, claim: wire.Claim, claim_for: Callable[[int, str], BaseClaim], grant: Grant) -> Report:
        assert self._plan.consume
        report = Report(claim_token=claim.token)
        longest = min(LONGEST_ERROR, REPORT_ERROR_CHARACTERS // max(1, len(claim.items)))
        for index, item in enumerate(claim.items):
            if not grant.held or self._stopping.is_set:
                break
            try:
                with self._runtime.interrupted_by(grant.lost):
                    arguments = decode_item(item.text), claim_for(item.attempt, item.key)
                    refuse_unfinished("consume", await self._runtime.complete(self._plan.consume, *arguments))
            except BaseException as error:
                report.failures.add(index=index, error=self._failure(error, longest))
            report.count += 1
        return report

    def _failure(self, error: BaseException, longest: int) -> str:
        if self._runtime.must_propagate(error):
            raise error
        self._complain(error, unseen=False)
        return f"{type(error).__name__}: {error}"[:longest].encode(errors="replace").decode()

    def _complain(self, error: BaseException, unseen: bool) -> None:
        """A failure of the work is in the run's history anyway. Trouble that stops a worker would be seen nowhere."""
        if self._plan.on_error:
            self._runtime.notify(self._plan.on_error, error)
        elif unseen:
            log.warning("job %r cannot work: %s", self._plan.name, error)
