-- The coordinators that serve the namespace. A recovery ends early only by hearing from all of them, so none may grant
-- while another believes in a roster without it. docs/recovery.md has the rules.
--
-- `members` has each by its id. `version` changes with them. `left_ttl` is the longest TTL among the leases that only
-- former members knew of, which lasts while those are in the ledger, and at least until `left_until`.

local call = ...
local redis, input, keys, now = call.redis, call.input, call.keys, call.now
local constants = require('constants')
local hints = lazy('store.hints')
local state = require('recovery.state')
local tokens = require('store.tokens')

local roster = {}
local changed = false

local SILENCE_MS = constants.SILENCE_MS
-- A longer view outlasts a longer outage, but a newcomer must wait it out if its owner has died. A lone member's death
-- is likely, and that of several at once is not.
local LONE_VIEW_MS, SHARED_VIEW_MS = 10000, 60000
-- A member's entry is written at most this often.
local BEAT_MS = math.min(500, input.maxTtlMs / 8)

function roster.new()
  return { members = {}, version = 0, left_ttl = 0, left_until = 0, left_at = 0, used_at = now }
end

function roster.ids()
  local ids = {}
  for id in pairs(state.roster and state.roster.members or {}) do ids[id] = true end
  return ids
end

function roster.wake_all()
  for id in pairs(state.roster.members) do hints.wake(id) end
end

-- Returns the roster for a new epoch. Stored members prove nothing, but are likely to have something to report.
function roster.disband()
  local empty = roster.new()
  if not state.roster then return empty end
  roster.wake_all()
  empty.used_at, empty.left_at = math.min(state.roster.used_at, now), math.min(state.roster.left_at, now)
  return empty
end

function roster.save()
  changed = true
end

local function join(members)
  -- Whoever had this seat before is dead, and has no view to wait for.
  for _, other in pairs(members) do
    if input.seat ~= '' and other.seat == input.seat then other.admitted, other.view_until = false, 0 end
  end
  state.roster.version = tokens.next()
  members[input.member] = { label = input.label, seat = input.seat, joined = state.roster.version, joined_at = now,
    admitted = false, seen_at = 0, view_until = 0, ttl = 0 }
  return members[input.member]
end

function roster.remove(id)
  state.roster.members[id] = nil
  state.roster.version, state.roster.left_at = tokens.next(), now
  changed = true
end

-- When this coordinator may admit itself, and whose silence it waits out.
function roster.admission()
  local members = state.roster.members
  local joined_at, at, labels = members[input.member] and members[input.member].joined_at or now, 0, {}
  for _, other in pairs(members) do
    if other.admitted then
      -- If the data is an old copy, or the clock has stepped, a live member needs a moment to notice.
      at = math.max(at, other.view_until + SILENCE_MS, joined_at + SILENCE_MS)
      labels[#labels + 1] = other.label
    end
  end
  return at, labels
end

local function seek_admission(me)
  local at, labels = roster.admission()
  -- In doubt, the silent members may be serving another primary.
  me.admitted = #labels == 0 or (call.surely_past >= at and not input.inDoubt)
  if me.admitted then return end
  for id, other in pairs(state.roster.members) do
    if other.admitted then hints.wake(id) end
  end
end

local function tend_others(members)
  local seen = input.markEpoch == state.epoch and input.rosterVersion or 0
  for id, other in pairs(members) do
    local promised_until = math.max(other.view_until, other.seen_at + SILENCE_MS + other.ttl)
    if id ~= input.member and promised_until + SILENCE_MS < call.surely_past and not input.inDoubt then
      roster.remove(id)
    elseif not other.admitted and other.joined <= seen and now - other.seen_at < SILENCE_MS then
      other.admitted, changed = true, true
      hints.wake(id)
    end
  end
end

local function view_ms()
  local longest = LONE_VIEW_MS
  for id, other in pairs(state.roster.members) do
    if id ~= input.member and other.view_until > now then longest = SHARED_VIEW_MS end
  end
  -- A view that was renewed on an old primary must have lapsed a second before the new one's window ends.
  return math.min(longest, input.maxTtlMs - SILENCE_MS)
end

-- Notes that this coordinator is here.
function roster.attend()
  local members = state.roster.members
  local me = members[input.member] or join(members)
  if now - me.seen_at >= BEAT_MS then me.seen_at, changed = now, true end
  if input.used and now - state.roster.used_at > 60000 then state.roster.used_at, changed = now, true end
end

-- Outside a recovery: admits, removes, and renews this coordinator's view.
function roster.tend()
  local current = state.roster
  local me = current.members[input.member]
  if not me.admitted then seek_admission(me) end
  if not me.admitted then return end
  if input.sweep then tend_others(current.members) end
  if changed or me.view_until == 0 then me.view_until, changed = math.max(me.view_until, now + view_ms()), true end
  if current.left_ttl > 0 and call.surely_past >= current.left_until and redis.call('EXISTS', keys.ledger) == 0 then
    current.left_ttl, changed = 0, true
  end
end

-- A silent member stays on the roster for as long as a lease that it served could last.
function roster.note_ttl(ttl)
  local me = state.roster.members[input.member]
  if ttl > me.ttl then me.ttl, changed = ttl, true end
end

-- Until when this coordinator's entry needs no writing.
function roster.next_beat()
  return state.roster.members[input.member].seen_at + BEAT_MS
end

-- The roster's part of a normal reply: a `Standing` of src/coordinator/store.ts.
function roster.standing()
  local current, labels = state.roster, nil
  local me = current.members[input.member]
  if current.version ~= input.rosterVersion then
    labels = {}
    for id, member in pairs(current.members) do labels[id] = member.label end
  end
  return { me.seen_at, math.min(me.view_until, now + SHARED_VIEW_MS), current.version, current.left_ttl,
    now - current.left_at, now - current.used_at, labels and cjson.encode(labels) or '' }
end

table.insert(call.flushes, function()
  if changed then state.set({ roster = state.roster }) end
end)

return roster
