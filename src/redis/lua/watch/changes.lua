-- The log that watches follow: the state of each watched lock after every script that changed it.
--
-- Nothing is logged for locks that nobody watches. `meta` counts all entries ever made, and the list has the newest.

local call = ...
local redis, keys, now = call.redis, call.keys, call.now
local describe = lazy('locks.describe')
local locks = require('locks.record')
local news = lazy('store.news')
local state = require('recovery.state')
local targets = lazy('watch.targets')

local changes = { KEPT = 10000, HOLDERS = 16 }

local function watched_among(names)
  local watched, is_watched = {}, targets.include
  for name in pairs(names) do
    if is_watched(name) then watched[#watched + 1] = name end
  end
  return watched
end

function changes.log()
  if call.watched_until <= now or state.rebuilding or not next(locks.changed()) then return end
  local names = watched_among(locks.changed())
  if #names == 0 then return end
  for _, name in ipairs(names) do
    redis.call('RPUSH', keys.changes, cjson.encode(describe.lock(locks.find(name), changes.HOLDERS)))
  end
  redis.call('LTRIM', keys.changes, -changes.KEPT, '-1')
  redis.call('HINCRBY', keys.meta, 'changes', #names)
  news.announce('watches')
end

function changes.sweep()
  if call.watched_until > now then return end
  redis.call('UNLINK', keys.changes, keys.watched_names, keys.watched_prefixes)
  redis.call('HDEL', keys.meta, 'watched_until')
  news.withdraw('watches')
end

function changes.revision()
  return tonumber(redis.call('HGET', keys.meta, 'changes')) or 0
end

return changes
