-- Jobs and runs as others see them. See src/coordinator/operations.ts.

local call = ...
local redis, input, keys = call.redis, call.input, call.keys
local claims = require('jobs.claims')
local copies = require('jobs.copies')
local delays = require('jobs.delays')
local holders = require('locks.holders')
local items = require('jobs.items')
local jobs = require('jobs.record')
local locks = require('locks.record')
local outcomes = lazy('jobs.outcomes')
local runs = require('jobs.runs')
local state = require('recovery.state')

local operations = {}

local NOT_KEPT = '(not kept: the run had too many errors, or Redis was short of memory)'

local function count_workers(job)
  return holders.count(locks.find(jobs.worker_lock(job)))
end

-- Workers settle the claims of those who have gone. With none to do that, whoever looks does. Redis may forget this
-- change unnoticed, since the next look would make it again.
local function reap_surplus_claims(job, workers)
  if job.current and not state.paused and redis.call('HLEN', jobs.key(job, 'claims')) > workers then
    claims.reap(job, outcomes.abandoned)
  end
end

local function describe_job(job)
  local workers = count_workers(job)
  reap_surplus_claims(job, workers)
  return { name = job.name, schedule = job.schedule, dialect = job.dialect, timeZone = job.timeZone,
    nextAt = job.nextAt, workers = workers, paused = jobs.is_paused(job), undefined = job.undefined,
    queuedRuns = redis.call('LLEN', jobs.key(job, 'queue')),
    failedRuns = redis.call('ZCARD', jobs.key(job, 'failures')),
    succeededAt = job.succeededAt, tookMs = job.tookMs,
    overdueMs = delays.overdue(job), stalledMs = delays.stalled(job, workers),
    current = runs.find(job, job.current) or nil, last = runs.find(job, job.last) or nil }
end

function operations.list_jobs()
  local cursor, fields = unpack(redis.call('HSCAN', keys.jobs, input.cursor, 'COUNT', '50'))
  local page = {}
  for i = 1, #fields, 2 do page[#page + 1] = describe_job(jobs.find(fields[i])) end
  return { cursor = cursor, jobs = page }
end

function operations.list_runs()
  local job = jobs.find(input.name)
  if not job then return jobs.unknown() end
  reap_surplus_claims(job, count_workers(job))
  local list = {}
  for _, id in ipairs(input.runId and { input.runId } or redis.call('HKEYS', jobs.key(job, 'runs'))) do
    list[#list + 1] = runs.find(job, id) or nil
  end
  return { runs = list }
end

function operations.list_set_aside()
  return runs.on_named(runs.latest_failure, function(job, run)
    local last = input.offset + items.batch_room(run, 500) - 1
    local page = redis.call('LRANGE', runs.key(job, run, 'set_aside'), input.offset, last)
    local errors = redis.call('LRANGE', runs.key(job, run, 'errors'), input.offset, last)
    for i, stored in ipairs(page) do
      page[i] = { text = (copies.read(stored)), error = errors[i] == items.NOT_KEPT and NOT_KEPT or errors[i] }
    end
    return { runId = run.id, items = page }
  end)
end

return operations
