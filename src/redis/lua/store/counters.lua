-- Counts for the coordinator's metrics: `Counts` in src/coordinator/store.ts.

local call = ...

local counters = {}

function counters.add(metric, label)
  call.counts = call.counts or {}
  local within, key = call.counts, metric
  if label then
    within[metric] = within[metric] or {}
    within, key = within[metric], label
  end
  within[key] = (within[key] or 0) + 1
end

return counters
