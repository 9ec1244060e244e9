-- A sequence is a counter, and the epoch in which it was seeded. Its values go up to 2^63, so they stay text here.
--
-- A block is taken to be used later, so the caller's database may not show it when the idle counter is seeded again.
-- The end of the last block therefore outlives the counter, until a seed has passed it.

local call = ...
local redis, input, keys = call.redis, call.input, call.keys
local access = require('store.access')
local holders = require('locks.holders')
local recovery = require('store.recovery')
local refusals = require('store.refusals')
local ttl_hash = require('store.ttl_hash')

local operations = {}

local BLOCK_KEPT_MS = 10 * 366 * 24 * 3600 * 1000

local counter_field, epoch_field = 'sequence:' .. input.name, 'seeded:' .. input.name
local block_field = 'block:' .. input.name
local this_epoch = string.format('%d', recovery.epoch)

local function is_seeded()
  return ttl_hash.get(counter_field) and ttl_hash.get(epoch_field) == this_epoch
end

-- Lua compares text by the server's locale, which may not order digits by value.
local function is_above(a, b)
  if #a ~= #b then return #a > #b end
  local high_a, high_b = tonumber(string.sub(a, 1, 10)), tonumber(string.sub(b, 1, 10))
  if high_a ~= high_b then return high_a > high_b end
  return (tonumber(string.sub(a, 11)) or 0) > (tonumber(string.sub(b, 11)) or 0)
end

local function seed()
  local grant = holders.find(input.seedLock, tonumber(input.seed.token))
  if not grant or grant.cutoff > 0 or holders.predates_recovery(grant) then
    return refusals.of('LOCK_LOST', 'the seed was read under a grant that is no longer current')
  end
  if access.full then return refusals.of('STORE_FULL') end
  if not ttl_hash.have_room(counter_field, input.maxValues) then return refusals.over_limit('sequences') end
  local stored, block_end = unpack(redis.call('HMGET', keys.ttl_values, counter_field, block_field))
  local highest = input.seed.highest
  if block_end and is_above(block_end, highest) then
    highest = block_end
  elseif block_end then
    ttl_hash.keep(block_field, 0)
  end
  if stored and is_above(stored, highest) then highest = stored end
  ttl_hash.set(counter_field, highest, input.idleMs)
  ttl_hash.set(epoch_field, this_epoch, input.idleMs)
end

-- Takes `count` values and returns the last, or returns nothing if the sequence needs a seed and none came.
function operations.take()
  if recovery.active then return refusals.of('RECOVERING') end
  if not is_seeded() then
    if not input.seed then return {} end
    local refusal = seed()
    if refusal then return refusal end
  end
  -- Some versions of Redis write a large round number with an exponent.
  local count = string.format('%d', input.count)
  if type(redis.pcall('HINCRBY', keys.ttl_values, counter_field, count)) == 'table' then
    return refusals.of('LIMIT_EXCEEDED', 'the sequence would pass 2^63 - 1')
  end
  ttl_hash.keep(counter_field, input.idleMs)
  ttl_hash.keep(epoch_field, input.idleMs)
  local last = redis.call('HGET', keys.ttl_values, counter_field)
  if input.block then ttl_hash.set(block_field, last, BLOCK_KEPT_MS) end
  return { last = last }
end

return operations
