-- Who holds a lock. Shared grants and those of semaphores are in one sorted set, ordered by name and then token.

local call = ...
local redis, keys = call.redis, call.keys
local constants = require('constants')
local job_changes = lazy('jobs.changes')
local leases = require('leases.record')
local locks = require('locks.record')
local requests = require('leases.requests')
local state = require('recovery.state')

local holders = {}

local function holder_range(lock, token)
  return locks.range(lock.name) .. string.format(':%016d', token)
end

local function holder_entry(lock, request)
  return holder_range(lock, request.token) .. ':' .. requests.reference(request)
end

local function add_weight(lock, limit, weight)
  if lock.used == 0 then lock.limit = limit end
  if lock.used_by_limit or limit ~= lock.limit then
    local by_limit, count = lock.used_by_limit or { [lock.limit] = lock.used }, 0
    local total = (by_limit[limit] or 0) + weight
    by_limit[limit], lock.limit = total > 0 and total or nil, math.huge
    for each in pairs(by_limit) do lock.limit, count = math.min(lock.limit, each), count + 1 end
    lock.used_by_limit = count > 1 and by_limit or nil
  end
  lock.used = lock.used + weight
end

function holders.add(lock, request)
  local kind = request.kind
  if kind.weight == 0 then
    lock.holder, lock.limit = requests.reference(request), 0
  else
    add_weight(lock, kind.limit, kind.weight)
    redis.call('ZADD', keys.holders, '0', holder_entry(lock, request))
  end
end

-- A grant has ended or been revoked. If it was an idle worker's, a coordinator may still be answering it from memory.
function holders.note_end(lock)
  local prefix = constants.WORKER_LOCK_PREFIX
  if string.sub(lock.name, 1, #prefix) == prefix then job_changes.note_if_stored(string.sub(lock.name, #prefix + 1)) end
end

function holders.remove(lock, request)
  local kind = request.kind
  if kind.weight == 0 then
    lock.holder = ''
  else
    add_weight(lock, kind.limit, -kind.weight)
    redis.call('ZREM', keys.holders, holder_entry(lock, request))
    holders.note_end(lock)
  end
end

-- The oldest `count` of them.
function holders.list(lock, count)
  if lock.holder ~= '' then return { requests.follow(lock.holder) } end
  return lock.used > 0 and locks.follow_range(keys.holders, lock, locks.range(lock.name), count) or {}
end

function holders.count(lock)
  if lock.used == 0 then return lock.holder == '' and 0 or 1 end
  local start = locks.range(lock.name)
  return redis.call('ZLEXCOUNT', keys.holders, '[' .. start .. ':', '(' .. start .. ';')
end

-- The grant with this token, unless its lease has run out.
function holders.find(name, token)
  local lock = locks.find(name)
  local request = lock.holder ~= '' and requests.follow(lock.holder)
    or lock.used > 0 and locks.follow_range(keys.holders, lock, holder_range(lock, token), '1')[1]
  return request and request.token == token and leases.is_alive(request.lease_id) and request
end

-- A grant that was reclaimed vouches for nothing that its holder read or was given before Redis forgot.
function holders.predates_recovery(request)
  return state.rebuilding or request.since < state.ends_at
end

return holders
