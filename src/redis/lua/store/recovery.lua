-- Notices that Redis may have forgotten something, and then starts a new epoch with a recovery window.
--
-- Nothing is answered until `opens_at`, so that every coordinator has left the old primary. Live holders then reclaim
-- until `ends_at`, by when every lease that Redis could have forgotten has run out. Only then do grants resume.

local call = ...
local redis, input, keys, now = call.redis, call.input, call.keys, call.now
local constants = require('constants')
local server = lazy('store.server')
local tokens = require('store.tokens')

local FORMAT, SILENCE_MS = constants.FORMAT, constants.SILENCE_MS
local EVICTED_FREELY = 'any'

local recovery = { epoch = 0, opens_at = 0, ends_at = 0, max_ttl = 0, cause = '', active = false, watched_until = 0 }

local function load_meta()
  local meta = redis.call('HMGET', keys.meta, 'format', 'epoch', 'opens_at', 'ends_at', 'max_ttl', 'cause',
    'run_id', 'history', 'evicted', 'naming', 'watched_until', 'damaged')
  if not meta[1] then return nil end
  if meta[1] ~= FORMAT then
    error({ unavailable = 'FORMAT the namespace is in format ' .. meta[1] .. ', and this Tenure reads format '
      .. FORMAT })
  end
  recovery.epoch, recovery.opens_at, recovery.ends_at = tonumber(meta[2]), tonumber(meta[3]), tonumber(meta[4])
  recovery.max_ttl, recovery.cause = tonumber(meta[5]), meta[6]
  recovery.watched_until = tonumber(meta[11]) or 0
  return { run_id = meta[7], replication_id = meta[8], evicted = meta[9], sentinel_epoch = tonumber(meta[10]),
    damaged = meta[12] }
end

-- A volatile-* policy can only take lease keys, whose loss is harmless (see leases/record.lua). Any other eviction
-- may have taken a lock, and is remembered until the policy is mended.
local function refuse_cache(known)
  if not server.evicts_any_key() then return end
  if known then redis.call('HSET', keys.meta, 'evicted', EVICTED_FREELY) end
  error({
    unavailable = 'POLICY maxmemory-policy allkeys-* lets Redis evict locks: set it to noeviction or volatile-*',
  })
end

-- Returns why the stored state cannot be trusted, and whether that dates from the start of this server's term.
local function find_loss(known, has_counter)
  if not known then
    if input.epoch > 0 then return 'the namespace is empty', false end
    return 'the namespace is new, or Redis has lost it', true
  end
  if known.damaged then return 'a script failed half way', false end
  if known.evicted == EVICTED_FREELY then return 'Redis evicted keys', false end
  if not input.durable then
    if known.run_id ~= server.run_id then return 'Redis restarted or failed over', true end
    if known.replication_id ~= server.replication_id and server.was_promoted() then
      return 'Redis was promoted', true
    end
    if known.sentinel_epoch ~= input.sentinelEpoch then return 'the Sentinels named this Redis again', true end
  end
  local went_back = not has_counter or tokens.last < input.lastToken or recovery.epoch < input.epoch
  if went_back and now >= recovery.ends_at then return 'the token counter went back', false end
  return nil
end

-- When the stored leases and the stored window will all have ended.
local function last_promise()
  local expiry = tonumber(redis.call('ZRANGE', keys.expiries, '-1', '-1', 'WITHSCORES')[2])
  return math.max(recovery.ends_at, expiry or 0)
end

-- Has the next call begin a recovery.
function recovery.mark_damaged()
  redis.call('HSET', keys.meta, 'damaged', '1')
end

local function begin(cause, may_backdate)
  -- Until the window is stored, in case an error comes after the locks have gone.
  recovery.mark_damaged()
  local started = now
  if may_backdate then started = input.durable and 0 or now - server.term() end
  tokens.raise(input.lastToken)
  recovery.epoch = tokens.next()
  recovery.cause = cause
  recovery.max_ttl = math.max(recovery.max_ttl, input.maxTtlMs)
  recovery.opens_at = started + SILENCE_MS
  -- A slot can leave and return unseen, so backdating never cuts short what is stored. That may be another server's
  -- time, so it never makes the window longer than a whole one either.
  local stored_end = math.min(last_promise(), now + SILENCE_MS + recovery.max_ttl)
  recovery.ends_at = math.max(recovery.opens_at + recovery.max_ttl, stored_end)
  -- Each lease's own requests carry their epoch, and go when it resumes or expires. So this takes constant time.
  redis.call('UNLINK', keys.locks, keys.holders, keys.queue, keys.deadlines, keys.stalled, keys.inbox)
  redis.call('HSET', keys.meta, 'format', FORMAT, 'epoch', string.format('%d', recovery.epoch), 'cause', cause,
    'opens_at', recovery.opens_at, 'ends_at', recovery.ends_at, 'max_ttl', recovery.max_ttl)
  redis.call('HDEL', keys.meta, 'damaged')
end

function recovery.set_max_ttl(max_ttl)
  recovery.max_ttl = max_ttl
  if now < recovery.ends_at then recovery.ends_at = math.max(recovery.ends_at, recovery.opens_at + max_ttl) end
  redis.call('HSET', keys.meta, 'max_ttl', max_ttl, 'ends_at', recovery.ends_at)
end

function recovery.check()
  local known = load_meta()
  if not input.durable then
    server.describe()
    if not known or known.evicted ~= server.evicted then refuse_cache(known) end
  end

  local cause, may_backdate = find_loss(known, tokens.load())
  if cause then begin(cause, may_backdate) end
  if not input.durable
    and (cause or known.replication_id ~= server.replication_id or known.evicted ~= server.evicted) then
    redis.call('HSET', keys.meta, 'run_id', server.run_id, 'history', server.replication_id,
      'evicted', server.evicted, 'naming', input.sentinelEpoch)
  end

  tokens.raise(math.max(input.lastToken, recovery.epoch))
  if input.maxTtlMs > recovery.max_ttl then recovery.set_max_ttl(input.maxTtlMs) end
  recovery.active = now < recovery.ends_at
end

return recovery
