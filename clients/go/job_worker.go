package tenure

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"runtime/debug"
	"strings"

	"tenure.example/tenure/internal/gen"
)

const (
	defaultBatchSize = 10
	longestError     = 1000
	// reportErrorBytes lets a batch in which everything fails still fit in a frame.
	reportErrorBytes = 100_000
)

// worker is this process's part in a job.
type worker[Item any] struct {
	client     *Client
	definition *gen.DefineJobRequest
	lockName   string
	options    JobOptions[Item]
	// stopping ends when it should finish the item at hand, and leave.
	stopping context.Context
}

// run does one claim at a time, under one shared grant of the job's lock. The claim ends if the grant does.
func (w *worker[Item]) run(ctx context.Context) error {
	for failures := 0; w.stopping.Err() == nil; {
		err := w.serve(ctx)
		if err == nil || errors.Is(err, ErrLockLost) || errors.Is(err, ErrNotFound) {
			failures = 0
		} else if w.client.calls.ended(w.stopping) == nil {
			// A failure of the work is in the run's history anyway. This trouble would be seen nowhere.
			if failures++; failures == 1 && w.options.OnError == nil {
				slog.Warn("tenure: cannot work on a job", "job", w.definition.Name, "error", err)
			}
			w.complain(err)
		}
		_ = w.client.calls.backOff(w.stopping, failures)
	}
	return nil
}

func (w *worker[Item]) serve(ctx context.Context) error {
	lock, err := w.client.Acquire(w.stopping, w.lockName, Shared(), scoped)
	if err != nil {
		return err
	}
	defer lock.Release(context.Background())
	ctx, cancel := lock.Context(ctx)
	defer cancel()
	untilStopping, cancelAsking := endingWith(ctx, w.stopping)
	defer cancelAsking()

	calls := w.client.calls
	err = calls.patiently(untilStopping, gen.JobService_DefineJob_FullMethodName, w.definition, &gen.DefineJobResponse{})
	if err != nil {
		return err
	}
	ask := &gen.WorkRequest{Name: w.definition.Name, WorkerToken: lock.Token(), Produces: w.options.Produce != nil}
	if w.options.Consume != nil {
		ask.BatchSize = uint32(cmp.Or(w.options.BatchSize, defaultBatchSize))
	}
	for calls.ended(w.stopping) == nil {
		var answer gen.WorkResponse
		if err := calls.patiently(untilStopping, gen.JobService_Work_FullMethodName, ask, &answer); err == nil {
			ask.Report = w.perform(ctx, answer.Claim, lock)
		} else if calls.ended(w.stopping) == nil {
			return err
		}
	}
	ask.Leaving = true
	err = calls.patiently(ctx, gen.JobService_Work_FullMethodName, ask, &gen.WorkResponse{})
	if errors.Is(err, ErrClosed) {
		// A closing client still has the grant, so what was done need not be done again. That is worth only a short wait.
		briefly, cancel := context.WithTimeout(context.Background(), maxPatience)
		defer cancel()
		return calls.whileClosing().once(briefly, gen.JobService_Work_FullMethodName, ask, &gen.WorkResponse{})
	}
	return err
}

func (w *worker[Item]) perform(ctx context.Context, wire *gen.Claim, lock *Lock) *gen.WorkRequest_Report {
	if wire == nil || !lock.Held() {
		return nil
	}
	claim := Claim{
		RunID: wire.RunId, ScheduledAt: toTime(wire.ScheduledAt), Key: wire.GetKey(),
		Token: wire.Token, Attempt: int(wire.ProduceAttempt),
	}
	if wire.ProduceAttempt > 0 {
		return w.produce(ctx, claim, lock)
	}
	return w.consume(ctx, claim, wire.Items)
}

func (w *worker[Item]) produce(ctx context.Context, claim Claim, lock *Lock) *gen.WorkRequest_Report {
	list := &itemList[Item]{send: func(offset uint32, items []string) error {
		request := &gen.AddItemsRequest{
			Name: w.definition.Name, WorkerToken: lock.Token(), ClaimToken: claim.Token, Offset: offset, Items: items,
		}
		return w.client.calls.patiently(ctx, gen.JobService_AddItems_FullMethodName, request, &gen.AddItemsResponse{})
	}}
	count, err := list.finish(recovered(func() error { return w.options.Produce(ctx, claim, list.emit) }))
	report := &gen.WorkRequest_Report{ClaimToken: claim.Token, Count: count}
	if err != nil {
		w.complain(err)
		report.Error = new(shortened(err, longestError))
	}
	if w.interrupted(ctx) {
		return nil
	}
	return report
}

func (w *worker[Item]) consume(ctx context.Context, claim Claim, items []*gen.Claim_Item) *gen.WorkRequest_Report {
	report := &gen.WorkRequest_Report{ClaimToken: claim.Token}
	for index, wire := range items {
		if ctx.Err() != nil || w.stopping.Err() != nil {
			break
		}
		claim.Attempt, claim.ItemKey = int(wire.Attempt), wire.Key
		err := recovered(func() error {
			item, err := decodeItem[Item](wire.Text)
			if err != nil {
				return err
			}
			return w.options.Consume(ctx, item, claim)
		})
		if err != nil {
			w.complain(err)
		}
		if w.interrupted(ctx) {
			break
		}
		if err != nil {
			text := shortened(err, min(longestError, reportErrorBytes/len(items)))
			report.Failures = append(report.Failures, &gen.WorkRequest_Failure{Index: uint32(index), Error: text})
		}
		report.Count++
	}
	return report
}

// interrupted reports whether the work was told to stop, in which case its result means nothing: an error is no
// failed attempt, and nil no proof that it finished.
func (w *worker[Item]) interrupted(ctx context.Context) bool { return w.client.calls.ended(ctx) != nil }

func (w *worker[Item]) complain(err error) {
	if w.options.OnError != nil {
		w.options.OnError(err)
	}
}

// recovered keeps one bad item from ending every process that takes it in turn.
func recovered(work func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
		}
	}()
	return work()
}

func shortened(err error, mostBytes int) string {
	text := fmt.Sprint(err)
	return strings.ToValidUTF8(text[:min(len(text), mostBytes)], "?")
}
