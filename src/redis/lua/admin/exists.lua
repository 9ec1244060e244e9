-- Whether the namespace has ever been used. It writes nothing.

return redis.call('EXISTS', KEYS[1])
