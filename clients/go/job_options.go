package tenure

import (
	"cmp"
	"context"
	"time"

	"tenure.example/tenure/internal/gen"
)

// JobOptions defines a job, and this process's part in it. Items travel as JSON.
//
// The context of Produce and Consume ends when the work may pass to another worker. A panic in them counts as a failure.
type JobOptions[Item any] struct {
	// Schedule is five-field cron, or Quartz. Default: on demand only.
	Schedule string
	// TimeZone is an IANA name. Default: UTC.
	TimeZone string
	// CatchUp is how late a scheduled run may start. Default: any time until the next is due.
	CatchUp time.Duration
	// MaxAttempts is for each item, and for Produce. Default: 3.
	MaxAttempts int
	// Backoff is the pause after a first failure, which doubles with each further one. Default: 1 s.
	Backoff time.Duration
	// BatchSize is how many items this process claims at a time. Default: 10.
	BatchSize int
	// Concurrency is how many batches this process works on at once. Default: 1.
	Concurrency int

	// Produce runs on one worker for each run, and emits its items, if it has any. Once emit fails, so has the attempt.
	Produce func(ctx context.Context, claim Claim, emit func(Item) error) error
	// Consume runs at least once for each item. If it fails, the item is tried again later.
	Consume func(ctx context.Context, item Item, claim Claim) error
	// OnError hears of each failure of Produce or Consume, and of trouble that keeps this process from working.
	// Without it, only the latter is logged, by [log/slog]. The worker waits for it, so call [Job.Close] from another
	// goroutine.
	OnError func(error)
}

// Claim is one worker's right to produce a run's items, or to consume some of them.
type Claim struct {
	RunID string
	// ScheduledAt is zero for a run on demand.
	ScheduledAt time.Time
	// Key is that of the run's trigger, if it had one.
	Key string
	// Token is higher than that of every earlier claim on the same work. Pass it to storage with each write.
	Token int64
	// Attempt counts from 1.
	Attempt int
}

func (o JobOptions[Item]) check() error {
	return cmp.Or(
		checkText("Schedule", o.Schedule, 0, 1000),
		checkText("TimeZone", o.TimeZone, 0, 1000),
		checkRange("CatchUp", o.CatchUp, 0, year),
		checkRange("Backoff", o.Backoff, 0, year),
		checkRange("MaxAttempts", o.MaxAttempts, 0, 1000),
		checkRange("BatchSize", o.BatchSize, 0, 1000),
		checkRange("Concurrency", o.Concurrency, 0, 1000),
	)
}

// definition is nil if the options only refer to the job.
func (o JobOptions[Item]) definition(name string) *gen.DefineJobRequest {
	hasSettings := o.Schedule != "" || o.TimeZone != "" || o.CatchUp != 0 || o.MaxAttempts != 0 || o.Backoff != 0
	// A process that only consumes must not erase the schedule that the producers give.
	keepSettings := o.Produce == nil && !hasSettings
	if keepSettings && o.Consume == nil {
		return nil
	}
	return &gen.DefineJobRequest{
		Name: name, Schedule: o.Schedule, TimeZone: o.TimeZone, CatchUp: unlessZero(o.CatchUp),
		MaxAttempts: uint32(o.MaxAttempts), Backoff: unlessZero(o.Backoff), KeepSettings: keepSettings,
	}
}
