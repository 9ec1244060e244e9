package tenure

import (
	"context"
	"errors"
	"fmt"
	"slices"
)

// Do runs body under the lock, and releases it after, even if body panics.
//
// If the lock is lost, the context of body ends with the cause [ErrLockLost]. The error of Do then matches ErrLockLost,
// as well as any error that body returned.
func (c *Client) Do(ctx context.Context, name string, body func(context.Context, *Lock) error, options ...Option) error {
	if body == nil {
		return invalid("Do needs a function")
	}
	return c.scopes.run(ctx, func(ctx context.Context) error {
		lock, err := c.Acquire(ctx, name, append(slices.Clip(options), scoped)...)
		if err != nil {
			return err
		}
		defer lock.Release(ctx)
		outer, _ := ctx.Value(c).(*nesting)
		held, cancel := lock.Context(context.WithValue(ctx, c, &nesting{outer, ctx.Value(c.scopes).(*scope), lock}))
		defer cancel()
		// This goroutine may have been kept waiting since the grant.
		if err := lock.Err(); err != nil {
			return err
		}
		err = body(held, lock)
		if loss := c.lease.confirm(lock); err == nil {
			return loss
		} else if loss != nil && !errors.Is(err, loss) {
			return fmt.Errorf("%w (%w)", err, loss)
		}
		return err
	})
}

// nesting is a call of Do, as the context of its body remembers it.
type nesting struct {
	outer *nesting
	scope *scope
	lock  *Lock
}

// checkNesting refuses an endless wait for a lock that only the caller's own return can free.
func (c *Client) checkNesting(ctx context.Context, names []string, options *lockOptions) error {
	if options.try || options.wait > 0 {
		return nil
	}
	for around, _ := ctx.Value(c).(*nesting); around != nil; around = around.outer {
		for _, name := range around.lock.request.names {
			conflicts := slices.Contains(names, name) && (options.exclusive() || around.lock.Exclusive())
			if conflicts && around.scope.goroutine == goroutineID() && around.lock.Held() {
				return invalid("lock %q is held by the Do around this call, and locks are not re-entrant", name)
			}
		}
	}
	return nil
}
