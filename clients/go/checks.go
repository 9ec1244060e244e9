package tenure

import (
	"time"
	"unicode/utf8"

	"google.golang.org/protobuf/types/known/durationpb"
)

const (
	year          = 366 * 24 * time.Hour
	mostNameBytes = 512
)

// checkText stops a huge or malformed text before it can end the stream that other locks share.
func checkText(what, text string, leastBytes, mostBytes int) error {
	if len(text) < leastBytes || len(text) > mostBytes {
		return invalid("%s has %d to %d bytes, and this one has %d", what, leastBytes, mostBytes, len(text))
	}
	if !utf8.ValidString(text) {
		return invalid("%s must be valid UTF-8", what)
	}
	return nil
}

func checkName(name string) error { return checkText("a name", name, 1, mostNameBytes) }

// checkShortName is for a sequence or a job.
func checkShortName(name string) error { return checkText("a name", name, 1, 480) }

func checkRange[N int | time.Duration](what string, value, least, most N) error {
	if value < least || value > most {
		return invalid("%s must be from %v to %v, not %v", what, least, most, value)
	}
	return nil
}

// unlessZero leaves a zero duration to the coordinator's default.
func unlessZero(d time.Duration) *durationpb.Duration {
	if d == 0 {
		return nil
	}
	return durationpb.New(d)
}
