package tenure

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

func runOnce[Item any](t *testing.T, job *Job[Item], items []Item) Run {
	id, _, err := job.Trigger(t.Context(), Trigger[Item]{Items: items})
	return must(job.Wait(t.Context(), must(id, err)))
}

func TestAPanicABadErrorAndAnItemOfAnotherTypeFailOnlyTheirItems(t *testing.T) {
	client, ctx := connect(t, Config{}), t.Context()
	must(OpenJob(ctx, client, "j", JobOptions[int64]{MaxAttempts: 1, Consume: func(_ context.Context, item int64, _ Claim) error {
		if item == 1 {
			panic("mine")
		}
		if item != 1<<62+1 {
			return errors.New("\xff" + strings.Repeat("é", 2000))
		}
		return nil
	}}))
	untyped := must(OpenJob(ctx, client, "j", JobOptions[any]{}))
	if run := runOnce(t, untyped, []any{1, 2, "three", int64(1<<62 + 1)}); run.Done != 1 || run.SetAside != 3 {
		t.Errorf("got %+v", run)
	}
	var failures []string
	for entry, err := range untyped.SetAside(ctx, "") {
		failures = append(failures, must(entry, err).Error[:5])
	}
	if slices.Sort(failures); !slices.Equal(failures, []string{"?éé", "panic", "tenur"}) {
		t.Errorf("got %q", failures)
	}
	var unfit []string
	for entry, err := range must(OpenJob(ctx, client, "j", JobOptions[int64]{})).SetAside(ctx, "") {
		if must(entry, err).DecodeErr != nil && strings.Contains(entry.Error, "does not fit int64") {
			unfit = append(unfit, entry.Text)
		}
	}
	if !slices.Equal(unfit, []string{`"three"`}) {
		t.Errorf("got %q", unfit)
	}
}

func TestAProducerThatIgnoresAFailedEmitSealsNoList(t *testing.T) {
	job := must(OpenJob(t.Context(), connect(t, Config{}), "j", JobOptions[any]{
		MaxAttempts: 1,
		Produce: func(_ context.Context, _ Claim, emit func(any) error) error {
			emit(make(chan int))
			return nil
		},
	}))
	if run := runOnce(t, job, nil); run.State != RunFailed || !strings.Contains(run.Error, "JSON") {
		t.Errorf("got %+v", run)
	}
}

func TestATriggerTooLargeForAFrameIsRefused(t *testing.T) {
	job := must(OpenJob(t.Context(), connect(t, Config{}), "j", JobOptions[string]{MaxAttempts: 1}))
	for _, count := range []int{40, 200} {
		items := slices.Repeat([]string{strings.Repeat("x", 60_000)}, count)
		_, _, err := job.Trigger(soon(t, 10*time.Second), Trigger[string]{Items: items})
		expectError(t, err, ErrLimitExceeded)
	}
}

func TestAJobCanBeClosedFromItsOwnCallbacks(t *testing.T) {
	ctx := t.Context()
	for _, from := range []string{"Consume", "a goroutine of Consume", "OnError"} {
		opened, closed := make(chan *Job[int], 1), make(chan error, 1)
		job := must(OpenJob(ctx, connect(t, Config{}), "j", JobOptions[int]{
			MaxAttempts: 1,
			Consume: func(inner context.Context, _ int, _ Claim) error {
				var helper sync.WaitGroup
				defer helper.Wait()
				switch from {
				case "Consume":
					closed <- (<-opened).Close(ctx)
				case "a goroutine of Consume":
					helper.Go(func() { closed <- (<-opened).Close(inner) })
				}
				return errors.New("mine")
			},
			OnError: func(error) {
				if from == "OnError" {
					closed <- (<-opened).Close(ctx)
				}
			},
		}))
		opened <- job
		if run := runOnce(t, job, []int{1}); run.SetAside != 1 || <-closed != nil || job.Close(ctx) != nil {
			t.Errorf("from %s: got %+v", from, run)
		}
	}
}

func TestClosingTheClientRepeatsOnlyTheItemAtHand(t *testing.T) {
	for _, result := range []error{nil, context.Canceled} {
		config, ctx := Config{Namespace: fmt.Sprint("closing-", lastNamespace.Add(1))}, t.Context()
		leaving, atHand := connect(t, config), make(chan struct{})
		job := must(OpenJob(ctx, leaving, "j", JobOptions[int]{MaxAttempts: 1, Consume: func(ctx context.Context, item int, _ Claim) error {
			if item == 1 {
				return nil
			}
			close(atHand)
			<-ctx.Done()
			return result
		}}))
		id, _, err := job.Trigger(ctx, Trigger[int]{Items: []int{1, 2, 3}})
		<-atHand
		leaving.Close()

		rest := make(chan int, 3)
		successor := must(OpenJob(ctx, connect(t, config), "j", JobOptions[int]{Consume: func(_ context.Context, item int, _ Claim) error {
			rest <- item
			return nil
		}}))
		if run := must(successor.Wait(ctx, must(id, err))); run.Done != 3 || len(rest) != 2 || <-rest+<-rest != 5 {
			t.Errorf("got %+v", run)
		}
	}
}
