package tenure

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/binary"
	"time"

	"tenure.example/tenure/internal/gen"
)

// OncePerOption changes a call of [Client.OncePer].
type OncePerOption func(*oncePerOptions)

type oncePerOptions struct {
	peek  bool
	dueAt time.Time
}

// Peek only asks whether the work is due, and records nothing.
func Peek() OncePerOption { return func(o *oncePerOptions) { o.peek = true } }

// DueAt is when the caller's own clock started this attempt. The period counts from then, so that a wait for the lock
// does not make the next attempt look early.
func DueAt(at time.Time) OncePerOption { return func(o *oncePerOptions) { o.dueAt = at } }

// OncePer is true for one caller in each period, among all that give this name. The lock may be nil. If it is a grant
// of the lock of that name, and has ended when the work is due, the call fails with [ErrLockLost].
func (c *Client) OncePer(
	ctx context.Context, name string, period time.Duration, lock *Lock, options ...OncePerOption,
) (bool, error) {
	if err := cmp.Or(checkName(name), checkRange("a period", period, time.Second, year)); err != nil {
		return false, err
	}
	var o oncePerOptions
	for _, apply := range options {
		if apply == nil {
			return false, invalid("an option is nil")
		}
		apply(&o)
	}
	request := &gen.OncePerRequest{Name: name, Period: unlessZero(period)}
	if !o.peek {
		var random [8]byte
		rand.Read(random[:])
		request.RequestId = max(1, binary.BigEndian.Uint64(random[:]))
		if lock != nil {
			request.Token = new(lock.Token())
		}
	}
	var answer gen.OncePerResponse
	err := c.calls.persist(ctx, func() error {
		if !o.dueAt.IsZero() {
			request.Waited = unlessZero(max(0, time.Since(o.dueAt)))
		}
		return c.calls.once(ctx, gen.JobService_OncePer_FullMethodName, request, &answer)
	})
	return answer.Due, err
}
