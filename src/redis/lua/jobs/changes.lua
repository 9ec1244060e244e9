-- When each job last changed, as a token. One look here tells a coordinator which of its idle workers must ask again.
--
-- Whatever could change the answer to an idle worker must be noted, unless it is only time: see jobs/idle.lua.

local call = ...
local redis, input, keys = call.redis, call.input, call.keys
local news = lazy('store.news')
local state = require('recovery.state')
local tokens = require('store.tokens')

local changes = {}
local noted = {}

local MOST_NAMED = 1000

function changes.note(name)
  if noted[name] then return end
  noted[name] = true
  redis.call('ZADD', keys.job_changes, string.format('%d', tokens.next()), name)
  news.announce('jobs')
end

-- For a job that had a claim when this call began. The first claim was noted, and no worker has been called idle since.
function changes.need_no_note(name)
  noted[name] = true
end

-- Anyone may take a lock with a worker's name, and that must leave nothing behind.
function changes.note_if_stored(name)
  if not noted[name] and redis.call('HGET', keys.jobs, name) then changes.note(name) end
end

function changes.forget(name)
  redis.call('ZREM', keys.job_changes, name)
end

function changes.look()
  news.request('jobs')
  local after, names = input.after, nil
  local at = { epoch = string.format('%d', state.epoch), token = string.format('%d', tokens.last) }
  if after and after.epoch == at.epoch then
    names = redis.call('ZRANGEBYSCORE', keys.job_changes, '(' .. after.token, '+inf', 'LIMIT', '0', MOST_NAMED + 1)
  end
  return { names = names and #names <= MOST_NAMED and names or nil, at = at, now = call.now }
end

return changes
