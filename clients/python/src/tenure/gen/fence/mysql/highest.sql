-- The second statement. Roll back if the result is above the token. A new row may replace a pruned one, so it answers
-- to the floor too. With several resources, present all of them first, since this read fixes the snapshot.
-- Parameter: the resource's name as UTF-8 bytes.
SELECT CAST(GREATEST(token, is_new * (SELECT COALESCE(MAX(token), 0) FROM tenure_fence_floor)) AS CHAR)
FROM tenure_fence
WHERE resource = ?
FOR UPDATE
