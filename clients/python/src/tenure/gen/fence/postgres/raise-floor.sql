-- The first step of pruning, which must commit before the second starts. Tokens follow the clock in microseconds, so
-- one that is far ahead is a mistake, and must not lift the floor for everyone.
-- Run both steps at READ COMMITTED.
-- Parameter: for how many seconds a row has been unused.
INSERT INTO tenure_fence_floor AS known (id, token)
SELECT 1, coalesce(max(token), 0)
FROM tenure_fence, (SELECT now() - make_interval(secs => $1) AS cutoff) AS given
WHERE used_at < cutoff AND token < extract(epoch FROM cutoff) * 1000000
ON CONFLICT (id) DO UPDATE SET token = excluded.token WHERE excluded.token > known.token
