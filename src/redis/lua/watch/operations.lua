-- What a coordinator needs to serve watches. See src/coordinator/watches/.

local call = ...
local redis, input, keys, now = call.redis, call.input, call.keys, call.now
local changes = require('watch.changes')
local describe = require('locks.describe')
local list = require('locks.list')
local locks = require('locks.record')
local news = require('store.news')
local refusals = require('store.refusals')
local state = require('recovery.state')

local operations = {}

local REGISTERED_MS = 5000
local PAGE = 500

local function register(key, members)
  if #members == 0 then return end
  redis.call('ZREMRANGEBYSCORE', key, '-inf', now)
  for _, member in ipairs(members) do redis.call('ZADD', key, now + REGISTERED_MS, member) end
  redis.call('HSET', keys.meta, 'watched_until', now + REGISTERED_MS)
end

local function position()
  return { epoch = string.format('%d', state.epoch), revision = changes.revision(), now = now }
end

function operations.start_watch()
  if state.rebuilding then return refusals.of('RECOVERING') end
  local start = input.prefixes[1]
  local prefix_is_new = start and (tonumber(redis.call('ZSCORE', keys.watched_prefixes, start)) or 0) <= now
  if prefix_is_new and redis.call('ZCOUNT', keys.watched_prefixes, now, '+inf') >= input.maxPrefixes then
    return refusals.over_limit('watchedPrefixes')
  end
  register(keys.watched_names, input.names)
  register(keys.watched_prefixes, input.prefixes)
  return position()
end

-- One page of the present state, with the revision at which it was read.
function operations.snapshot()
  if state.rebuilding then return refusals.of('RECOVERING') end
  local page = { cursor = '0', locks = { input.name and describe.lock(locks.find(input.name), changes.HOLDERS) } }
  if not input.name then page = list.page(input.prefix, input.cursor, changes.HOLDERS) end
  page.at = position()
  return page
end

-- The entries after a revision. It also keeps the given watches registered.
function operations.follow()
  if state.rebuilding then return refusals.of('RECOVERING') end
  local at = position()
  local behind = at.revision - input.after.revision
  local lapsed = now - input.registeredAt >= REGISTERED_MS
  if lapsed or at.epoch ~= input.after.epoch or behind < 0 or behind > redis.call('LLEN', keys.changes) then
    return refusals.of('WATCH_INTERRUPTED', 'the watch has missed changes, and must start again')
  end
  register(keys.watched_names, input.names)
  register(keys.watched_prefixes, input.prefixes)
  news.request('watches')
  local count = math.min(behind, PAGE)
  return { changes = count > 0 and redis.call('LRANGE', keys.changes, -behind, count - behind - 1) or {},
    more = behind > count, now = now }
end

return operations
