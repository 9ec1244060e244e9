-- The latest grants that were taken from their holders, for the log and the status page. They are kept apart from
-- hand-offs, which are far more frequent.

local call = ...
local keys, now = call.keys, call.now
local counters = require('store.counters')
local recent = require('store.recent')
local requests = require('leases.requests')

local losses = {}

local KEPT = 200
local KEPT_MS = 7 * 24 * 3600 * 1000
-- So that one large lease neither slows the call nor pushes out all that came before.
local MOST_IN_A_CALL = 20

local entries = recent.list(keys.losses, KEPT, KEPT_MS)

-- `reason` is a `LossReason` of src/telemetry/metrics.ts.
function losses.note(grant, reason)
  counters.add('losses', reason)
  if #entries == MOST_IN_A_CALL then return end
  entries[#entries + 1] = cjson.encode({ at = now, name = grant.name, token = string.format('%d', grant.token),
    owner = requests.owner(grant.lease_id), reason = reason,
    heldMs = reason ~= 'recovery' and now - grant.since or nil })
  call.counts.lost = entries
end

return losses
