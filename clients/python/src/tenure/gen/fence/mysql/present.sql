-- The first statement of a fenced transaction. It locks the resource's row until the transaction ends.
-- Run it once for each name: a second run would pass for a row that has already answered to the floor.
-- If it meets a deadlock, begin the transaction again.
-- Parameters: the resource's name as UTF-8 bytes, and the token.
INSERT INTO tenure_fence (resource, token, is_new, used_at)
VALUES (?, ?, TRUE, UNIX_TIMESTAMP())
ON DUPLICATE KEY UPDATE token = GREATEST(token, VALUES(token)), is_new = FALSE, used_at = UNIX_TIMESTAMP()
