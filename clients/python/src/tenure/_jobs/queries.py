from collections.abc import AsyncGenerator
from datetime import datetime, timezone
from typing import Any

from .._checks import check_name, check_token, to_duration
from .._connection.calls import Calls
from .._flag import Stop
from ..gen import job_pb2 as wire
from ..records import JobInfo, Owner, RunInfo


async def once_per(calls: Calls, name: str, period: float, token: int | None, *stops: Stop) -> bool:
    check_name(name)
    if token is not None:
        check_token(token)
    request = wire.OncePerRequest(name=name, period=to_duration("period", period), token=token)
    return (await calls.patiently("JobService/OncePer", request, wire.OncePerResponse, *stops)).due


def list_jobs(calls: Calls) -> AsyncGenerator[JobInfo, None]:
    request = wire.ListJobsRequest()
    return calls.listed(
        "JobService/ListJobs", request, wire.ListJobsResponse, lambda page: map(_to_job_info, page.jobs)
    )


def time_of(message: Any, field: str) -> datetime | None:
    return getattr(message, field).ToDatetime(timezone.utc) if message.HasField(field) else None


def _to_job_info(job: wire.Job) -> JobInfo:
    return JobInfo(
        name=job.name,
        schedule=job.schedule,
        time_zone=job.time_zone,
        next_at=time_of(job, "next_at"),
        workers=job.workers,
        queued_runs=job.queued_runs,
        failed_runs=job.failed_runs,
        current=to_run_info(job.current) if job.HasField("current") else None,
        last=to_run_info(job.last) if job.HasField("last") else None,
    )


def to_run_info(run: wire.Run) -> RunInfo:
    state: Any = wire.RunState.Name(run.state).removeprefix("RUN_STATE_").lower()
    return RunInfo(
        id=run.id,
        scheduled_at=time_of(run, "scheduled_at"),
        key=run.key or None,
        state=state,
        created_at=run.created_at.ToDatetime(timezone.utc),
        started_at=time_of(run, "started_at"),
        ended_at=time_of(run, "ended_at"),
        total=run.total,
        done=run.done,
        set_aside=run.set_aside,
        retries=run.retries,
        error=run.error or None,
        workers=[Owner(each.host, each.pid, each.label) for each in run.workers],
    )
