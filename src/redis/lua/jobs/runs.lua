-- A job's runs: waiting in its queue, under way (one at most), or ended and kept as history.

local call = ...
local redis, input, now = call.redis, call.input, call.now
local changes = lazy('jobs.changes')
local copies = require('jobs.copies')
local counters = require('store.counters')
local hashes = require('store.hashes')
local jobs = require('jobs.record')
local refusals = require('store.refusals')
local tokens = require('store.tokens')

local runs = {}
local run_hashes = {}

local KEPT_RUNS = 100

local function runs_of(job)
  run_hashes[job.id] = run_hashes[job.id] or hashes.open(jobs.key(job, 'runs'), function(_, packed)
    return packed and cmsgpack.unpack(packed)
  end, cmsgpack.pack)
  return run_hashes[job.id]
end

function runs.find(job, id)
  return id and hashes.get(runs_of(job), id)
end

-- Calls `act(job, run)` on the run that the input names, or else on the one that `default_id(job)` gives.
function runs.on_named(default_id, act)
  local job = jobs.find(input.name)
  if not job then return jobs.unknown() end
  local run = runs.find(job, input.runId or default_id(job))
  if not run then return refusals.of('NOT_FOUND', 'the job has no such run') end
  return act(job, run) or { runId = run.id }
end

function runs.latest_failure(job)
  return redis.call('ZRANGE', jobs.key(job, 'failures'), '-1', '-1')[1]
end

function runs.save(job, run)
  hashes.put(runs_of(job), run.id, run)
  changes.note(job.name)
end

-- A run's `items` that nobody has claimed yet, those `set_aside` with their `errors`, and until its list is whole, the
-- count of `copies` of each.
function runs.key(job, run, list)
  return jobs.key(job, list .. ':' .. run.number)
end

function runs.new(job, id)
  job.run_count = job.run_count + 1
  jobs.save(job)
  local run = { id = id, number = job.run_count, state = 'queued', createdAt = now, sealed = false, attempts = 0,
    produceAt = 0, total = 0, done = 0, setAside = 0, retries = 0, workers = {} }
  runs.save(job, run)
  return run
end

function runs.enqueue(job, run)
  run.state, run.queuedAt = 'queued', now
  runs.save(job, run)
  redis.call('RPUSH', jobs.key(job, 'queue'), run.id)
end

function runs.start(job, run)
  job.current, run.state, run.startedAt, run.moved_at = run.id, 'running', run.startedAt or now, now
  jobs.save(job)
  runs.save(job, run)
end

function runs.discard(job, run)
  for part in string.gmatch('items set_aside errors copies', '%S+') do
    redis.call('UNLINK', runs.key(job, run, part))
  end
  hashes.put(runs_of(job), run.id, false)
end

-- Failed runs have a history of their own, so that later good ones do not push out what an operator has yet to mend.
-- So have skipped times, which can be many.
function runs.history(job, run)
  return jobs.key(job, run.state == 'failed' and 'failures' or run.state == 'skipped' and 'skips' or 'history')
end

local function archive(job, run, state)
  counters.add('jobRuns', state)
  run.state, run.endedAt = state, now
  if state ~= 'failed' then run.trace = nil end
  runs.save(job, run)
  local history = runs.history(job, run)
  redis.call('ZADD', history, string.format('%d', tokens.next()), run.id)
  for _, id in ipairs(redis.call('ZRANGE', history, '0', -KEPT_RUNS - 1)) do
    runs.discard(job, runs.find(job, id))
    redis.call('ZREM', history, id)
  end
end

-- `owed_since` is the first scheduled time that no success has followed. A run of given items is no such success.
local function note_success(job, run)
  job.succeededAt = now
  if run.given then return end
  job.tookMs = now - math.max(run.startedAt, run.queuedAt or 0)
  if run.startedAt >= (job.owed_since or 0) then job.owed_since = nil end
end

function runs.finish(job, run, state)
  if state == 'succeeded' then note_success(job, run) end
  if job.current == run.id then job.current = nil end
  job.last = run.id
  jobs.save(job)
  archive(job, run, state)
end

-- One record for a `Skip` of src/coordinator/operations.ts.
function runs.skip(job, skip)
  local run = runs.new(job, skip.runId)
  run.scheduledAt, run.skippedUntil, run.error = skip.first, skip.last, skip.reason
  archive(job, run, 'skipped')
end

-- Ends the run under way once nothing of it is left to do or to hear of.
function runs.finish_if_over(job, run)
  if redis.call('EXISTS', jobs.key(job, 'claims')) == 1 then return end
  if run.cancelled then
    redis.call('UNLINK', runs.key(job, run, 'items'), jobs.key(job, 'retries'), jobs.key(job, 'suspects'))
    runs.finish(job, run, 'cancelled')
  elseif run.sealed and run.done + run.setAside == run.total then
    runs.finish(job, run, run.setAside > 0 and 'failed' or 'succeeded')
  elseif not run.sealed and run.attempts >= job.maxAttempts then
    runs.finish(job, run, 'failed')
  end
end

function runs.seal(job, run)
  run.sealed, run.error = true, nil
  redis.call('UNLINK', runs.key(job, run, 'copies'))
end

function runs.append(job, run, texts)
  local stored = copies.number(runs.key(job, run, 'copies'), texts, run.total)
  hashes.call_in_chunks('RPUSH', runs.key(job, run, 'items'), stored)
  run.total = run.total + #texts
  for _, text in ipairs(texts) do run.longest = math.max(run.longest or 0, #text) end
  runs.save(job, run)
end

return runs
