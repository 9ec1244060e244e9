-- How far behind a job is, in ms. Each answer is nil where the question does not arise.

local call = ...
local redis, now = call.redis, call.now
local claims = require('jobs.claims')
local jobs = require('jobs.record')
local runs = require('jobs.runs')

local delays = {}

-- Since the first scheduled time that no successful run has followed.
function delays.overdue(job)
  local since = job.owed_since or job.nextAt
  return since and since <= now and now - since or nil
end

-- When a worker could first have taken more of the run. A backoff is no stall.
function delays.ready_at(job, run)
  if not run.sealed then return run.produceAt end
  if redis.call('EXISTS', runs.key(job, run, 'items')) == 1 then return 0 end
  local function first_due(set)
    return tonumber(redis.call('ZRANGE', jobs.key(job, set), '0', '0', 'WITHSCORES')[2]) or math.huge
  end
  return math.min(first_due('retries'), first_due('suspects'))
end

-- For how long a run has been held up: by one item, or because no worker takes its work.
function delays.stalled(job, workers)
  local run, oldest = runs.find(job, job.current), claims.list(job, 1)[1]
  if run and run.cancelled and workers == 0 then return nil end
  if oldest then return math.max(0, now - oldest.since) end
  local queued = not run and runs.find(job, redis.call('LINDEX', jobs.key(job, 'queue'), '0'))
  if jobs.is_paused(job) or not (run or queued) then return nil end
  local since = run and math.max(run.moved_at or run.startedAt, delays.ready_at(job, run))
    or math.max(queued.queuedAt, (runs.find(job, job.last) or {}).endedAt or 0)
  return math.max(0, now - math.max(since, job.pause and job.pause.at or 0))
end

return delays
