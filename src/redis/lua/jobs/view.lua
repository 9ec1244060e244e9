-- Jobs and runs as others see them. See src/coordinator/jobs/records.ts.

local function describe_job(job)
  return { name = job.name, schedule = job.schedule, dialect = job.dialect, timeZone = job.timeZone,
    nextAt = job.nextAt, workers = holders.count(locks.find(jobs.worker_lock(job))),
    queuedRuns = redis.call('LLEN', jobs.key(job, 'queue')),
    failedRuns = redis.call('ZCARD', jobs.key(job, 'failures')),
    current = runs.find(job, job.current) or nil, last = runs.find(job, job.last) or nil }
end

function operations.list_jobs()
  local cursor, fields = unpack(redis.call('HSCAN', keys.jobs, input.cursor, 'COUNT', '50'))
  local page = {}
  for i = 1, #fields, 2 do page[#page + 1] = describe_job(jobs.find(fields[i])) end
  return { cursor = cursor, jobs = page }
end

function operations.list_runs()
  local job = jobs.find(input.name)
  if not job then return jobs.unknown() end
  local list = {}
  for _, id in ipairs(input.runId and { input.runId } or redis.call('HKEYS', jobs.key(job, 'runs'))) do
    list[#list + 1] = runs.find(job, id) or nil
  end
  return { runs = list }
end

function operations.list_set_aside()
  return on_run(latest_failure, function(job, run)
    local last = input.offset + batch_room(run, 500) - 1
    local texts = redis.call('LRANGE', runs.key(job, run, 'set_aside'), input.offset, last)
    for i, stored in ipairs(texts) do texts[i] = copies.read(stored) end
    return { runId = run.id, total = run.setAside, items = texts,
      errors = redis.call('LRANGE', runs.key(job, run, 'errors'), input.offset, last) }
  end)
end
