-- A worker's calls: report and claim, add to the list, tell of its progress, and start a scheduled run.

local call = ...
local redis, input, now = call.redis, call.input, call.now
local access = require('store.access')
local claims = require('jobs.claims')
local copies = require('jobs.copies')
local holders = require('locks.holders')
local idle = lazy('jobs.idle')
local jobs = require('jobs.record')
local locks = require('locks.record')
local outcomes = require('jobs.outcomes')
local owed = require('jobs.owed')
local refusals = require('store.refusals')
local runs = require('jobs.runs')
local state = require('recovery.state')

local operations = {}

-- Returns the job and the worker's grant, or a refusal.
local function find_worker()
  local job = jobs.find(input.name)
  if not job then return nil, jobs.unknown() end
  local grant = holders.find(jobs.worker_lock(job), tonumber(input.workerToken))
  if grant then return job, grant end
  local reason = state.rebuilding and 'RECOVERING' or 'LOCK_LOST'
  return nil, refusals.of(reason, 'the worker has lost its grant and its claim')
end

-- After Redis has lost data, a worker from before may be busy with a claim that is stored nowhere. Nothing starts
-- until each of them has finished and taken a new grant, so that neither items nor runs overlap.
local function awaits_old_workers(job)
  return holders.predates_recovery(holders.list(locks.find(jobs.worker_lock(job)), '1')[1])
end

-- Starts the run that has waited longest. Returns true if that is a scheduled one, whose time Lua cannot work out.
local function start_next(job)
  local waiting = runs.find(job, redis.call('LINDEX', jobs.key(job, 'queue'), '0'))
  -- A consumer would start a run that nobody may be there to produce, so it does that only to keep the order.
  if job.nextAt and job.nextAt <= (waiting and waiting.queuedAt or now) then return input.produces or waiting end
  if not waiting then return false end
  redis.call('LPOP', jobs.key(job, 'queue'))
  runs.start(job, waiting)
  runs.finish_if_over(job, waiting)
  return false
end

local function offer(job, claim)
  local run, entries = runs.find(job, job.current), {}
  for i, entry in ipairs(claim.entries) do
    local text, copy = copies.read(entry[1])
    entries[i] = { text = text, failures = entry[2], copy = copy }
  end
  return { claim = { token = claim.token, produces = claim.produces, items = entries, runId = run.id,
    scheduledAt = run.scheduledAt, key = run.key, attempts = run.attempts, trace = run.trace } }
end

local function serve(job, grant)
  local claim = claims.find(job, input.workerToken)
  if claim and input.report and input.report.claimToken == claim.token then
    claim = claims.close(job, input.workerToken, claim, outcomes.reported)
  end

  if input.leaving or holders.predates_recovery(grant) or grant.cutoff > 0 then
    if claim then claims.close(job, input.workerToken, claim, outcomes.declined) end
    return input.leaving and {} or refusals.of('LOCK_LOST', 'the worker must take a new grant')
  end
  if claim then return offer(job, claim) end
  if awaits_old_workers(job) then return {} end

  claims.reap(job, outcomes.abandoned)
  if jobs.is_paused(job) then return idle.answer(job) end
  if not job.current and start_next(job) then
    return { due = jobs.copy_timing(job, { catchUpMs = job.catchUpMs, nextAt = job.nextAt, now = now,
      doneUntil = job.last_scheduled_at, lostUntil = state.lost_until, skipInDoubt = job.skipInDoubt }) }
  end
  claim = job.current and claims.make(job, runs.find(job, job.current), input.workerToken, grant.lease_id)
  if claim then return offer(job, claim) end
  return idle.answer(job)
end

function operations.work()
  local job, grant = find_worker()
  if not job then return grant end
  local answer = serve(job, grant)
  answer.floor = owed.floor_of(job, runs.find(job, job.current))
  return answer
end

-- Of all the coordinators that saw a time come due, the first moves the schedule on, and the rest change nothing.
function operations.tick()
  local job, due = jobs.find(input.name), input.due
  local unchanged = job and job.nextAt == due.nextAt and job.last_scheduled_at == due.doneUntil
    and jobs.same_timing(job, due)
  if not unchanged or job.current or state.rebuilding or due.lostUntil ~= state.lost_until then return {} end
  if jobs.is_paused(job) then return {} end
  job.nextAt = input.nextAt
  job.owed_since = job.owed_since or input.skips[1] and input.skips[1].first or input.scheduledAt
  jobs.save(job)
  for _, skip in ipairs(input.skips) do
    runs.skip(job, skip)
    job.last_scheduled_at = skip.last
  end
  if input.scheduledAt then
    local run = runs.new(job, input.runId)
    job.last_scheduled_at, run.scheduledAt = input.scheduledAt, input.scheduledAt
    runs.start(job, run)
  end
  return {}
end

function operations.add_items()
  local job, refusal = find_worker()
  if not job then return refusal end
  local claim, run = claims.find(job, input.workerToken), runs.find(job, job.current)
  if not (claim and claim.produces and claim.token == input.claimToken)
    or input.offset > run.total or run.cancelled then
    return refusals.of('LOCK_LOST', 'the claim to produce this run has ended')
  end
  -- A retry.
  if input.offset < run.total then return {} end
  if access.full then return refusals.of('STORE_FULL') end
  if run.total + #input.items > input.maxItems then return refusals.over_limit('itemsPerRun') end
  runs.append(job, run, input.items)
  claims.note_progress(job, input.workerToken, claim, now)
  return {}
end

function operations.report_progress()
  local job, refusal = find_worker()
  if not job then return refusal end
  local claim, index = claims.find(job, input.workerToken), input.index + 1
  if claim and claim.token == input.claimToken and claim.entries[index] and index > (claim.index or 0) then
    claims.move_on(job, input.workerToken, claim, index, input.failures, now - input.elapsedMs)
  end
  return {}
end

return operations
