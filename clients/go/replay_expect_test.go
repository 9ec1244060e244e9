package tenure

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing/synctest"
	"time"
)

var traceKinds = map[string]error{
	"busy": ErrBusy, "timeout": ErrTimeout, "unavailable": ErrUnavailable, "lost": ErrLockLost, "closed": ErrClosed,
	"cancelled": context.Canceled,
}

func (r *replay) expect(w []string) {
	switch {
	case is(w, "no _"):
		r.require(r.findStream(w[1]) == nil, "it was opened")
	case is(w, "_ opens ..."):
		r.expectOpens(w[0], r.fields(w[2:], "within", "to", "holds", "waits"))
	case is(w, "_ sent no acquire"), is(w, "_ sent no release"):
		sent := r.newlySent(w[0], w[3])
		r.require(len(sent) == 0, "it sent %v", sent)
	case is(w, "_ sent acquire _"), is(w, "_ sent release _"):
		sent := r.newlySent(w[0], w[2])
		r.require(slices.Contains(sent, w[3]), "it sent %v", sent)
	case is(w, "_ sent keepalive"), is(w, "_ sent close"):
		r.require(len(r.newlySent(w[0], w[2])) > 0, "it did not")
	case is(w, "_ open"), is(w, "_ cancelled"):
		r.require((r.stream(w[0]).ctx.Err() == nil) == (w[1] == "open"), "it is not")
	case is(w, "_ waiting"):
		r.require(!done(r.caller(w[0]).acquired), "%s", r.caller(w[0]))
	case is(w, "_ granted _"):
		c := r.caller(w[0])
		r.require(done(c.acquired) && c.lock != nil && c.lock.Token() == r.number(w[2]), "%s", c)
	case is(w, "_ failed _") && traceKinds[w[2]] != nil:
		c := r.caller(w[0])
		r.require(done(c.acquired) && errors.Is(c.err, traceKinds[w[2]]), "%s", c)
	case is(w, "_ held"), is(w, "_ not held"):
		r.require(answerOf(r, r.lock(w[0]).Held) == (w[1] == "held"), "the opposite is so")
	case is(w, "_ told"), is(w, "_ not told"):
		r.require(done(r.lock(w[0]).lost) == (w[1] == "told"), "the opposite is so")
	case is(w, "_ remaining _"):
		remaining := answerOf(r, r.lock(w[0]).Remaining)
		r.require((remaining-r.duration(w[2])).Abs() <= 10*time.Millisecond, "%v remain", remaining)
	case is(w, "_ releasing"), is(w, "_ released"):
		released := r.caller(w[0]).released
		r.require(released != nil && done(released) == (w[1] == "released"), "it is not")
	default:
		r.unknown()
	}
}

func (r *replay) expectOpens(name string, fields map[string]string) {
	const step = 5 * time.Millisecond
	for left := r.duration(cmp.Or(fields["within"], "0")); left > 0 && r.findStream(name) == nil; left -= step {
		r.advance(step)
	}
	s := r.stream(name)
	r.require(s.host == cmp.Or(fields["to"], s.host), "it went to %s", s.host)
	frames := s.frames()
	r.require(len(frames) > 0 && frames[0].Open != nil, "it did not start with an open")
	var holds, waits []string
	for _, each := range frames[0].Open.Requests {
		if each.Token != nil {
			holds = append(holds, fmt.Sprint(r.nameOf(each.Id), ":", *each.Token))
		} else {
			waits = append(waits, r.nameOf(each.Id))
		}
	}
	r.require(strings.Join(holds, ",") == fields["holds"] && strings.Join(waits, ",") == fields["waits"],
		"it holds %v and waits for %v", holds, waits)
}

// newlySent lists the commands of one kind that a stream has carried since the last `sent` line for it.
func (r *replay) newlySent(stream, kind string) []string {
	sent := map[string][]string{}
	frames := r.stream(stream).frames()
	for _, frame := range frames[r.checked[stream]:] {
		for _, each := range frame.Acquires {
			sent["acquire"] = append(sent["acquire"], r.nameOf(each.Id))
		}
		for _, id := range frame.Releases {
			sent["release"] = append(sent["release"], r.nameOf(id))
		}
		if frame.KeepAlive > 0 {
			sent["keepalive"] = append(sent["keepalive"], fmt.Sprint(frame.KeepAlive))
		}
		if frame.Close {
			sent["close"] = append(sent["close"], "close")
		}
	}
	r.checked[stream] = len(frames)
	return sent[kind]
}

func (r *replay) nameOf(id uint32) string {
	for name, c := range r.callers {
		if c.id == id {
			return name
		}
	}
	return fmt.Sprint(id)
}

func (c *caller) String() string {
	switch {
	case !done(c.acquired):
		return "it is waiting"
	case c.lock != nil:
		return fmt.Sprint("it has the token ", c.lock.Token())
	}
	return fmt.Sprint("it failed: ", c.err)
}

func done(signal <-chan struct{}) bool {
	select {
	case <-signal:
		return true
	default:
		return false
	}
}

// ask starts a call, and returns once that has answered or is waiting.
func ask[T any](call func() T) chan T {
	answer := make(chan T, 1)
	go func() { answer <- call() }()
	synctest.Wait()
	return answer
}

// answerOf makes a call that must not wait.
func answerOf[T any](r *replay, call func() T) T {
	answer := ask(call)
	r.require(len(answer) > 0, "the call waits")
	return <-answer
}
