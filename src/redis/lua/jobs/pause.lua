-- Whether a job is paused. Coordinators remember the last change and report it in a recovery, so that a loss of data
-- does not start work that an operator has stopped. A change is { paused, at, token }, and the higher token is later.

local call = ...
local input, now = call.input, call.now
local jobs = require('jobs.record')
local notes = require('jobs.notes')
local owed = lazy('jobs.owed')
local runs = lazy('jobs.runs')
local state = require('recovery.state')
local tokens = require('store.tokens')

local pause = {}

function pause.change(paused)
  return { paused = paused, at = now, token = string.format('%d', tokens.next()) }
end

function pause.set()
  local job = jobs.find(input.name)
  if not job and not notes.load('pause', input.name, state.generation) then return jobs.unknown() end
  -- Redis has lost the job, and no worker has defined it since.
  if not job then
    local change = pause.change(input.paused)
    notes.save('pause', input.name, state.generation, change)
    return { floor = { name = input.name, pause = change } }
  end
  if jobs.is_paused(job) ~= input.paused then
    job.pause = pause.change(input.paused)
    jobs.save(job)
  end
  return { floor = owed.floor_of(job, runs.find(job, job.current)) }
end

-- Takes a `Floor` of src/coordinator/store.ts.
function pause.raise(floor)
  local job, token = jobs.find(floor.name), tonumber(floor.pause.token)
  local known = job and job.pause or notes.load('pause', floor.name, state.epoch)
  if known and tonumber(known.token) >= token then return end
  if not job then return notes.save('pause', floor.name, state.epoch, floor.pause) end
  -- A job that was made after the change, and before this recovery, is another one of the same name.
  if tonumber(job.id) > token and tonumber(job.id) < state.epoch then return end
  job.pause = floor.pause
  jobs.save(job)
end

-- For a job that is being made. A note counts only if its recovery discarded the data.
function pause.take_note(name)
  return notes.take('pause', name, state.generation)
end

return pause
