package tenure

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"
)

// The kinds of error. Test for them with [errors.Is].
var (
	// ErrBusy means that the lock is held, and the caller would not wait.
	ErrBusy = errors.New("tenure: the lock is held")
	// ErrTimeout means that the lock was still held when the wait ended.
	ErrTimeout = errors.New("tenure: the wait timed out")
	// ErrLockLost means that the lock may now be someone else's.
	ErrLockLost = errors.New("tenure: the lock was lost")
	// ErrUnavailable means that nobody can say now whether the lock is free.
	ErrUnavailable = errors.New("tenure: unavailable")
	// ErrStaleToken means that storage has seen a higher token, so a guard refused the work.
	ErrStaleToken = errors.New("tenure: the token is stale")
	// ErrLimitExceeded means that a limit of the coordinator was passed, or that Redis is full.
	ErrLimitExceeded = errors.New("tenure: over a limit")
	// ErrLimitMismatch means that the lock is in use as a semaphore and the request has no limit, or the reverse.
	ErrLimitMismatch = errors.New("tenure: the lock is in use as another kind")
	// ErrNotFound means that there is no such job or run.
	ErrNotFound = errors.New("tenure: not found")
	// ErrWrongState means that the job or run is not in a state that allows the call.
	ErrWrongState = errors.New("tenure: wrong state")
	// ErrDenied means that the API key is missing, unknown, or lacks the role.
	ErrDenied = errors.New("tenure: denied")
	// ErrInvalid means that a name, duration, address or other option is malformed or out of range.
	ErrInvalid = errors.New("tenure: invalid argument")
	// ErrClosed means that the client has been closed.
	ErrClosed = errors.New("tenure: the client is closed")
)

const (
	reasonInvalid     = "INVALID_ARGUMENT"
	reasonBusy        = "LOCK_BUSY"
	reasonTimedOut    = "WAIT_TIMED_OUT"
	reasonLost        = "LOCK_LOST"
	reasonDropped     = "STREAM_DROPPED"
	reasonExpired     = "LEASE_EXPIRED"
	reasonRecovering  = "RECOVERING"
	reasonNoRedis     = "STORE_UNAVAILABLE"
	reasonOtherStore  = "STORE_MISMATCH"
	reasonNotFound    = "NOT_FOUND"
	reasonNoRole      = "PERMISSION_DENIED"
	reasonUnreachable = "UNREACHABLE"
	reasonClosed      = "CLIENT_CLOSED"
)

// kinds lacks only the reasons that mean ErrUnavailable, which include any that a newer coordinator may add.
var kinds = map[string]error{
	reasonInvalid:        ErrInvalid,
	reasonTimedOut:       ErrTimeout,
	reasonLost:           ErrLockLost,
	reasonNotFound:       ErrNotFound,
	reasonNoRole:         ErrDenied,
	reasonClosed:         ErrClosed,
	"UNAUTHENTICATED":    ErrDenied,
	reasonBusy:           ErrBusy,
	"LIMIT_EXCEEDED":     ErrLimitExceeded,
	"STORE_FULL":         ErrLimitExceeded,
	"LIMIT_MISMATCH":     ErrLimitMismatch,
	"WRONG_STATE":        ErrWrongState,
	"PROTOCOL_VIOLATION": ErrWrongState,
}

// Error has the details of a failure. Get it with [errors.As].
type Error struct {
	// Reason is one of the protocol's, such as "RECOVERING", or else "UNREACHABLE" or "CLIENT_CLOSED".
	Reason  string
	Message string
	// RetryAfter says when to try again after [ErrUnavailable].
	RetryAfter time.Duration
	cause      error
}

func (e *Error) Error() string { return "tenure: " + e.Message }

// Is matches the error's kind.
func (e *Error) Is(target error) bool {
	if kind, known := kinds[e.Reason]; known {
		return target == kind
	}
	return target == ErrUnavailable
}

// Unwrap returns the error of the context whose deadline ended the call, if one did.
func (e *Error) Unwrap() error { return e.cause }

func (e *Error) because(cause error) *Error {
	copied := *e
	copied.cause = cause
	return &copied
}

func newError(reason, format string, args ...any) *Error {
	e := &Error{Reason: reason, Message: fmt.Sprintf(format, args...)}
	if e.Is(ErrUnavailable) {
		e.RetryAfter = time.Second
	}
	return e
}

func invalid(format string, args ...any) error { return newError(reasonInvalid, format, args...) }

func closedError() *Error { return newError(reasonClosed, "the client is closed") }

func unreachable(address, cause string) *Error {
	return newError(reasonUnreachable, "cannot reach a coordinator at %s: %s", address, cause)
}

func recovering(cause string, left time.Duration) *Error {
	left = left.Truncate(time.Millisecond) + time.Millisecond
	cause = cmp.Or(cause, "recovering because Redis may have lost data")
	e := newError(reasonRecovering, "%s; grants resume in %v at most", cause, left)
	// A recovery can end at any moment.
	e.RetryAfter = min(left, time.Second)
	return e
}

// contextError matches both the context's error and its cause. It is nil while the context lasts.
func contextError(ctx context.Context) error {
	err := ctx.Err()
	if err == nil {
		return nil
	}
	cause := context.Cause(ctx)
	if errors.Is(cause, err) {
		return cause
	}
	return fmt.Errorf("%w: %w", err, cause)
}
