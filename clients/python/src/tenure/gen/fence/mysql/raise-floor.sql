-- The first step of pruning, which must commit before the second starts. Tokens follow the clock in microseconds, so
-- one that is far ahead is a mistake, and must not lift the floor for everyone.
-- Run both steps at READ COMMITTED.
-- Parameter: for how many seconds a row has been unused.
INSERT INTO tenure_fence_floor (id, token)
SELECT 1, COALESCE(MAX(token), 0)
FROM tenure_fence, (SELECT UNIX_TIMESTAMP() - ? AS cutoff) AS given
WHERE used_at <= cutoff AND token < (cutoff + 1) * 1000000
ON DUPLICATE KEY UPDATE token = GREATEST(tenure_fence_floor.token, VALUES(token))
