-- A job: its definition, when it is next due, and which run is under way. Its other keys share one prefix.

local jobs = {}

local job_hash = hashes.open(keys.jobs, function(_, packed)
  return packed and cmsgpack.unpack(packed)
end, cmsgpack.pack)

function jobs.find(name)
  return hashes.get(job_hash, name)
end

function jobs.save(job)
  hashes.put(job_hash, job.name, job)
end

function jobs.delete(job)
  hashes.put(job_hash, job.name, false)
end

function jobs.key(job, part)
  return keys.job .. job.id .. ':' .. part
end

-- Each worker holds this lock, shared. Its grant stands for the worker, and its claims end with it.
function jobs.worker_lock(job)
  return 'tenure:job:' .. job.name
end

function jobs.unknown()
  return refuse('NOT_FOUND', 'no worker has defined this job')
end
