package tenure

import (
	"cmp"
	"context"
	"time"

	"tenure.example/tenure/internal/gen"
)

// OncePer reports whether a period has passed since name last began, less a quarter of it or a minute, whichever is
// shorter. With a grant of the lock of that name, a true answer records that it begins now. With nil it only asks.
func (c *Client) OncePer(ctx context.Context, name string, period time.Duration, lock *Lock) (bool, error) {
	if err := cmp.Or(checkName(name), checkRange("a period", period, time.Second, year)); err != nil {
		return false, err
	}
	request := &gen.OncePerRequest{Name: name, Period: unlessZero(period)}
	if lock != nil {
		request.Token = new(lock.Token())
	}
	var answer gen.OncePerResponse
	err := c.calls.patiently(ctx, gen.JobService_OncePer_FullMethodName, request, &answer)
	return answer.Due, err
}
