-- For how long a worker that has found nothing would go on finding nothing, if its job does not change.

local call = ...
local redis, input, now = call.redis, call.input, call.now
local constants = require('constants')
local delays = lazy('jobs.delays')
local jobs = require('jobs.record')
local runs = require('jobs.runs')

local idle = {}

local function next_work_at(job)
  -- Only a worker's call finds out that another has died with its claim. jobs/changes.lua relies on this too.
  if job.current and redis.call('EXISTS', jobs.key(job, 'claims')) == 1 then return now end
  if jobs.is_paused(job) then return nil end
  local run = runs.find(job, job.current)
  -- A call that ends one run, such as an empty one, leaves the next in the queue.
  if not run and redis.call('EXISTS', jobs.key(job, 'queue')) == 1 then return now end
  if not run then return input.produces and job.nextAt end
  local suits = run.sealed and input.batchSize > 0 or not run.sealed and input.produces
  return suits and delays.ready_at(job, run)
end

-- It is empty if the worker must keep asking.
function idle.answer(job)
  local ends_at = math.min(next_work_at(job) or math.huge, now + constants.LONGEST_IDLE_MS)
  return { idle = ends_at > now and { now = now, endsAt = ends_at } or nil }
end

return idle
