-- A job: its definition, when it is next due, and which run is under way. Its other keys share one prefix.

local call = ...
local redis, input, keys = call.redis, call.input, call.keys
local access = require('store.access')
local changes = lazy('jobs.changes')
local constants = require('constants')
local hashes = require('store.hashes')
local pause = lazy('jobs.pause')
local refusals = require('store.refusals')
local tokens = require('store.tokens')

local jobs = {}

-- The fields that say when a job is due. They change together. See src/coordinator/jobs/timing.ts.
local TIMING = { 'schedule', 'dialect', 'timeZone', 'readAs' }

local job_hash = hashes.open(keys.jobs, function(_, packed)
  return packed and cmsgpack.unpack(packed)
end, cmsgpack.pack)

function jobs.find(name)
  return hashes.get(job_hash, name)
end

-- Returns the job that the input names, not yet saved, or else a refusal.
function jobs.new()
  if access.full then return nil, refusals.of('STORE_FULL') end
  if redis.call('HLEN', keys.jobs) >= input.maxJobs then return nil, refusals.over_limit('jobs') end
  return { name = input.name, id = string.format('%d', tokens.next()), run_count = 0, last_scheduled_at = 0,
    timeZone = 'UTC', maxAttempts = input.defaults.maxAttempts, backoffMs = input.defaults.backoffMs, undefined = true,
    pause = pause.take_note(input.name) }
end

function jobs.is_paused(job)
  return job.pause ~= nil and job.pause.paused
end

function jobs.save(job)
  hashes.put(job_hash, job.name, job)
  changes.note(job.name)
end

function jobs.delete(job)
  hashes.put(job_hash, job.name, false)
  changes.forget(job.name)
end

function jobs.key(job, part)
  return keys.job .. job.id .. ':' .. part
end

-- Each worker holds this lock, shared. Its grant stands for the worker, and its claims end with it.
function jobs.worker_lock(job)
  return constants.WORKER_LOCK_PREFIX .. job.name
end

function jobs.copy_timing(from, to)
  for _, field in ipairs(TIMING) do to[field] = from[field] end
  return to
end

function jobs.same_timing(a, b)
  for _, field in ipairs(TIMING) do
    if a[field] ~= b[field] then return false end
  end
  return true
end

function jobs.unknown()
  return refusals.of('NOT_FOUND', 'no worker has defined this job')
end

return jobs
