-- The first scheduled time that a job has not finished. Coordinators remember it and report it in a recovery, so that a
-- Redis which has lost data neither skips that time nor goes back to earlier ones.

local call = ...
local jobs = require('jobs.record')
local notes = require('jobs.notes')
local state = require('recovery.state')

local owed = {}

-- With no note, a job that is defined this soon after a loss of data is taken to be one that was lost.
local PRESUMED_MS = 30000

-- A time for each schedule, since a coordinator may remember one that the job no longer has.
local function load(name, epoch)
  return notes.load('owed', name, epoch) or {}
end

-- Takes a `Floor` of src/coordinator/store.ts.
function owed.raise(floor)
  local times = { { at = floor.at, timing = floor.timing } }
  for _, note in ipairs(load(floor.name, state.epoch)) do
    if not jobs.same_timing(note.timing, floor.timing) then
      times[#times + 1] = note
    elseif note.at >= floor.at then
      return
    end
  end
  local job = jobs.find(floor.name)
  local same = job and jobs.same_timing(job, floor.timing)
  -- A worker can define the job again before this report comes, and it then counts from that moment.
  local defined_since = job and tonumber(job.id) > state.epoch
  if same and job.nextAt and (defined_since or job.nextAt < floor.at) then
    job.nextAt = floor.at
    jobs.save(job)
  end
  if defined_since or not same then notes.save('owed', floor.name, state.epoch, times) end
end

-- Notes count only if their recovery discarded the data.
function owed.find(name)
  local times = load(name, state.generation)
  -- The coordinator that remembers the job may not have reported, or may have left before the loss.
  local after_loss = state.rebuilding or (state.lost_until > 0 and call.now < state.ends_at + PRESUMED_MS)
  local job = jobs.find(name)
  -- A later recovery that kept the data has moved `began_at` on. A generation's number is a time in microseconds.
  local lost_at = math.min(state.began_at, math.floor(state.generation / 1000))
  if after_loss and (not job or job.undefined) then times[#times + 1] = { at = lost_at } end
  return times
end

-- Until the recovery ends, later reports are compared with them.
function owed.forget(name)
  if not state.recovery then notes.take('owed', name, state.generation) end
end

function owed.floor_of(job, run)
  return { name = job.name, at = run and run.scheduledAt or job.nextAt, timing = jobs.copy_timing(job, {}),
    -- A job's making is later than any pause of an earlier one with its name.
    pause = job.pause or { paused = false, at = 0, token = job.id } }
end

return owed
