-- Notices that Redis may have forgotten something, and then begins a recovery. docs/recovery.md has the protocol.

local call = ...
local redis, input, keys, now = call.redis, call.input, call.keys, call.now
local constants = require('constants')
local identity = require('store.identity')
local roster = lazy('recovery.roster')
local server = lazy('store.server')
local state = require('recovery.state')
local tokens = require('store.tokens')

local notice = {}

local EVICTED_FREELY = 'any'
local UNPROVEN = 'the data directory may have lost writes'

-- A volatile-* policy can only take lease keys, whose loss is harmless (see leases/record.lua). Any other eviction
-- may have taken a lock, and is remembered until the policy is mended.
local function refuse_cache(known)
  if not server.evicts_any_key() then return end
  if known then redis.call('HSET', keys.meta, 'evicted', EVICTED_FREELY) end
  error({
    unavailable = 'POLICY maxmemory-policy allkeys-* lets Redis evict locks: set it to noeviction or volatile-*',
  })
end

local function find_new_server(known)
  -- See src/redis/private/trust.ts.
  if input.durable then return (known.run_id or '') ~= input.lineage and UNPROVEN or nil end
  if known.run_id ~= identity.run_id then return 'Redis restarted or failed over' end
  if known.replication_id ~= identity.replication_id and server.was_promoted() then return 'Redis was promoted' end
  if server.named_again(known.sentinel_epoch) then return 'the Sentinels named this Redis again' end
end

-- Whether the data is older than what this coordinator has seen.
local function went_back()
  if state.epoch < input.epoch then return true end
  if state.recovery or state.epoch ~= input.markEpoch then return false end
  if tokens.last < input.markCounter then return true end
  -- Others may have moved the counter on again, but only this coordinator moves its own entry.
  -- An operation can be overtaken by the batch with which its coordinator leaves.
  local member = state.roster.members[input.member]
  return not input.module and now < (input.viewUntil or 0) and (not member or member.seen_at < input.seenAt)
end

local function find_step()
  local step, member = input.step, state.roster.members[input.member]
  -- Unless another coordinator has begun a recovery since.
  if step and (state.epoch == step.epoch or state.began_at < step.past) then return "Redis's clock stepped forward" end
  -- Stored times would hold everything up until the clock had caught up with them.
  if math.max(state.began_at, member and member.seen_at or 0) > now + constants.SILENCE_MS then
    return "Redis's clock stepped back"
  end
end

-- Returns why a recovery is needed, and whether the data may yet prove whole.
local function find_loss(known, has_counter)
  if not known then
    if input.durable and input.lineage ~= '' then return UNPROVEN, false end
    return input.epoch > 0 and 'the namespace is empty' or 'the namespace is new, or Redis has lost it', false
  end
  if known.damaged then return 'a script failed half way', false end
  if known.evicted == EVICTED_FREELY then return 'Redis evicted keys', false end
  if known.unfinished then return 'the release before this one was recovering', false end
  local cause = find_new_server(known)
  if not has_counter or went_back() then return cause or 'Redis went back to older data', false end
  if cause then return cause, not input.durable end
  return find_step(), true
end

-- When the stored leases and the stored window will all have ended.
local function last_stored_promise()
  local expiry = tonumber(redis.call('ZRANGE', keys.expiries, '-1', '-1', 'WITHSCORES')[2]) or 0
  return math.max(expiry, state.recovery and state.recovery.quiet_at + state.max_ttl or state.ends_at)
end

local function begin(known, cause, may_be_whole)
  -- Until the recovery is stored, in case an error comes first.
  state.mark_damaged()
  local moved = known and find_new_server(known)
  local unused = not known and input.epoch == 0
  -- If the data may be whole, any loss dates from when this server took over. A loss in place can be from a moment ago.
  local started = now - (moved and may_be_whole and server.term() or 0)
  -- The private Redis has lost nothing since its lineage began.
  if input.durable and (moved or unused) then started = math.max(0, now - input.termMs) end
  -- From then on, no coordinator that keeps up with the primary passes on a reply from an earlier one.
  local opens_at = started + constants.SILENCE_MS
  local max_ttl = math.max(state.max_ttl, input.maxTtlMs)
  local window_end = now + constants.SILENCE_MS + max_ttl
  local recovery = {
    keepable = may_be_whole and not state.recovery, stored_epoch = state.epoch, stored_counter = tokens.last,
    -- Whether the namespace may never have been used.
    unused = unused,
    -- As `opens_at`, for a coordinator that follows an address late.
    quiet_at = opens_at + ((moved or not known) and input.lateMs or 0),
    -- A slot can leave and return unseen, so the window never ends before what is stored. That may be another server's
    -- time, so it never makes the window longer than a whole one either.
    stored_end = math.min(last_stored_promise(), window_end),
    -- Those whom a view names, and those whom the stored roster does, until they report.
    awaited = {}, listed = roster.ids(), reported = {},
    has_valid_view = false, rebuilding = false,
    left_ttl = state.roster and state.roster.left_ttl or 0,
  }
  tokens.raise(input.lastToken)
  redis.call('UNLINK', keys.ledger, keys.ledger_entries)
  state.set({ format = constants.FORMAT, epoch = tokens.next(), cause = cause, began_at = now, max_ttl = max_ttl,
    opens_at = opens_at, ledger_until = 0, recovery = recovery, roster = roster.disband() })
  -- These lie ahead only if the clock has gone back.
  if state.ends_at > now then
    state.set({ ends_at = now, lost_until = math.min(state.lost_until, now),
      seeds_at = math.min(state.seeds_at, now + constants.VALUE_IN_FLIGHT_MS) })
  end
  if state.frozen_until > window_end then state.set({ frozen_until = window_end }) end
  redis.call('HDEL', keys.meta, 'damaged')
end

function notice.check()
  local known = state.load()
  if not input.durable and (not known or known.evicted ~= identity.evicted) then refuse_cache(known) end

  local cause, may_be_whole = find_loss(known, tokens.load())
  if cause then begin(known, cause, may_be_whole) end
  if input.durable then
    if cause then redis.call('HSET', keys.meta, 'run_id', input.lineage) end
  elseif cause or known.replication_id ~= identity.replication_id or known.evicted ~= identity.evicted then
    redis.call('HSET', keys.meta, 'run_id', identity.run_id, 'history', identity.replication_id,
      'evicted', identity.evicted, 'naming', server.sentinel_epoch(known and known.sentinel_epoch))
  end

  tokens.raise(math.max(input.lastToken, state.epoch))
  if input.maxTtlMs > state.max_ttl then state.set({ max_ttl = input.maxTtlMs }) end
  state.work_out_phase()
end

return notice
