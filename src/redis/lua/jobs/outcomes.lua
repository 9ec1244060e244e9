-- The three ways in which a claim ends. Each is an `account` for claims.close.

local call = ...
local redis, input, now = call.redis, call.input, call.now
local counters = require('store.counters')
local items = require('jobs.items')
local runs = require('jobs.runs')

local outcomes = {}

local VANISHED = 'its worker stopped or lost its lease'

-- A list is consumed whole or not at all. With a message, the attempt counts as failed.
local function drop_list(job, run, message)
  redis.call('UNLINK', runs.key(job, run, 'items'), runs.key(job, run, 'copies'))
  run.total = 0
  if not message then return end
  run.attempts, run.error = run.attempts + 1, message
  run.produceAt = now + items.backoff(job, run.attempts)
end

local function put_back(job, claim, from)
  for i = from, #claim.entries do items.postpone(job, claim.alone and 'suspects' or 'retries', claim.entries[i], 0) end
end

function outcomes.reported(job, run, claim)
  local report = input.report
  if claim.produces then
    if report.error then return drop_list(job, run, report.error) end
    if report.count ~= run.total then return drop_list(job, run, 'Redis does not have the whole list') end
    return runs.seal(job, run)
  end
  local tried, errors = math.min(report.count, #claim.entries), {}
  for _, failure in ipairs(report.failures) do errors[failure.index + 1] = failure.error end
  for i = 1, tried do
    if errors[i] then
      items.fail(job, run, 'retries', claim.entries[i], errors[i])
    else
      run.done = run.done + 1
      counters.add('jobItems', 'done')
    end
  end
  put_back(job, claim, tried + 1)
end

function outcomes.declined(job, run, claim)
  if claim.produces then drop_list(job, run) else put_back(job, claim, 1) end
end

function outcomes.abandoned(job, run, claim)
  if claim.produces then return drop_list(job, run, VANISHED) end
  if claim.alone then return items.fail(job, run, 'suspects', claim.entries[1], VANISHED) end
  for _, entry in ipairs(claim.entries) do items.postpone(job, 'suspects', entry, 0) end
end

return outcomes
