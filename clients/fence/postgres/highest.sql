-- The second statement. Roll back if the result is above the token. A new row may replace a pruned one, so it answers
-- to the floor too.
-- Parameter: the resource's name as UTF-8 bytes.
SELECT max(CASE WHEN is_new THEN greatest(token, (SELECT max(token) FROM tenure_fence_floor)) ELSE token END)::text
FROM tenure_fence
WHERE resource = $1
