-- What each worker is doing: producing the run's list, or consuming a batch. A worker has one claim at most, under the
-- token of its grant. So a repeated or late call finds the claim that the first one made, and no work is stranded.
--
-- `progress` has the time at which each claim's worker began the item at hand, and `claim.index` says which that is.

local call = ...
local redis, input, now = call.redis, call.input, call.now
local changes = lazy('jobs.changes')
local holders = require('locks.holders')
local items = require('jobs.items')
local jobs = require('jobs.record')
local leases = require('leases.record')
local runs = require('jobs.runs')
local tokens = require('store.tokens')

local claims = {}

local MOST_NAMED_WORKERS = 100
local CHECK_INTERVAL_MS = 200
-- In `busy`, which counts each lease's claims, this marks one that runs a suspect.
local ALONE = 1000000

function claims.find(job, worker)
  local packed = redis.call('HGET', jobs.key(job, 'claims'), worker)
  return packed and cmsgpack.unpack(packed)
end

local function save(job, worker, claim)
  redis.call('HSET', jobs.key(job, 'claims'), worker, cmsgpack.pack(claim))
end

function claims.note_progress(job, worker, claim, at)
  redis.call('ZADD', jobs.key(job, 'progress'), at, claim.token .. ':' .. worker)
end

-- The worker has gone on to a later item. `failures` are those of the items before it.
function claims.move_on(job, worker, claim, index, failures, at)
  claim.index, claim.failures = index, failures
  save(job, worker, claim)
  claims.note_progress(job, worker, claim, at)
end

-- Up to `count` claims, or all for 0, as { token, worker, since }. The longest at its item comes first.
function claims.list(job, count)
  local list, flat = {}, redis.call('ZRANGE', jobs.key(job, 'progress'), '0', count - 1, 'WITHSCORES')
  for i = 1, #flat, 2 do
    local token, worker = string.match(flat[i], '(%d+):(%d+)')
    list[#list + 1] = { token = token, worker = worker, since = tonumber(flat[i + 1]) }
  end
  return list
end

-- An operator is ending the worker's claim. Unless the work at hand is reported as done, it will count as failed.
function claims.blame(job, worker, message, final)
  local claim = job and claims.find(job, worker)
  if not claim or (claim.blame and claim.blame.final) then return end
  claim.blame = { index = claim.index, message = message, final = final }
  save(job, worker, claim)
end

local function count_for_lease(job, claim, sign)
  local busy = jobs.key(job, 'busy')
  if redis.call('HINCRBY', busy, claim.lease_id, sign * (claim.alone and ALONE or 1)) == 0 then
    redis.call('HDEL', busy, claim.lease_id)
  end
end

local function note_worker(run, lease_id)
  for _, known in ipairs(run.workers) do
    if known.leaseId == lease_id then return end
  end
  local lease = leases.find(lease_id)
  if lease and #run.workers < MOST_NAMED_WORKERS then
    table.insert(run.workers, { leaseId = lease_id, owner = lease.owner })
  end
end

local function choose(job, run, lease_id)
  if run.cancelled then return nil end
  if not run.sealed then
    local free = input.produces and now >= run.produceAt and redis.call('EXISTS', jobs.key(job, 'claims')) == 0
    return free and { produces = true, entries = {} }
  end
  local busy = tonumber(redis.call('HGET', jobs.key(job, 'busy'), lease_id)) or 0
  if input.batchSize == 0 or busy >= ALONE then return nil end
  local suspect = busy == 0 and items.take_due(job, 'suspects', '1') or {}
  if #suspect > 0 then return { alone = true, entries = suspect } end
  local entries = items.take_batch(job, run, input.batchSize)
  return #entries > 0 and { entries = entries }
end

function claims.make(job, run, worker, lease_id)
  local claim = choose(job, run, lease_id)
  if not claim then return nil end
  claim.token, claim.lease_id = string.format('%d', tokens.next()), lease_id
  claims.move_on(job, worker, claim, #claim.entries == 1 and 1 or nil, {}, now)
  redis.call('ZADD', jobs.key(job, 'claimants'), now, worker)
  count_for_lease(job, claim, 1)
  note_worker(run, lease_id)
  runs.save(job, run)
  return claim
end

-- Ends a claim. `account(run)` says what became of its work.
function claims.close(job, worker, claim, account)
  changes.need_no_note(job.name)
  local run = runs.find(job, job.current)
  redis.call('HDEL', jobs.key(job, 'claims'), worker)
  redis.call('ZREM', jobs.key(job, 'claimants'), worker)
  redis.call('ZREM', jobs.key(job, 'progress'), claim.token .. ':' .. worker)
  count_for_lease(job, claim, -1)
  run.moved_at = now
  account(job, run, claim)
  runs.save(job, run)
  runs.finish_if_over(job, run)
end

-- Checks the claims that have gone longest without, and has `account` settle those whose workers are gone.
function claims.reap(job, account)
  local claimants = jobs.key(job, 'claimants')
  for _, worker in ipairs(redis.call('ZRANGEBYSCORE', claimants, '-inf', now - CHECK_INTERVAL_MS, 'LIMIT', 0, 100)) do
    if holders.find(jobs.worker_lock(job), tonumber(worker)) then
      redis.call('ZADD', claimants, now, worker)
    elseif call.budget > 0 then
      local claim = claims.find(job, worker)
      call.budget = call.budget - #claim.entries
      claims.close(job, worker, claim, account)
    end
  end
end

return claims
