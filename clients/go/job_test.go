package tenure

import (
	"context"
	"errors"
	"slices"
	"strings"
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
	if slices.Sort(failures); !slices.Equal(failures, []string{"?éé", "json:", "panic"}) {
		t.Errorf("got %q", failures)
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
