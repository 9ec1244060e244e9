package tenure

import (
	"cmp"
	"encoding/json"
	"strings"
	"sync"
)

const (
	mostItemBytes = 64 << 10
	chunkItems    = 1000
	chunkBytes    = 256 << 10
)

func encodeItem(item any) (string, error) {
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	// Escapes would count against the item's size.
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(item); err != nil {
		return "", invalid("an item must be a JSON value: %v", err)
	}
	text := strings.TrimSuffix(out.String(), "\n")
	return text, checkText("an item as JSON", text, 1, mostItemBytes)
}

// itemList sends a run's items in pieces that each fit a call. Only one is in memory at a time.
type itemList[Item any] struct {
	send func(offset uint32, items []string) error

	mu    sync.Mutex
	chunk []string
	bytes int
	sent  uint32
	// err stays, so that a producer which ignores it cannot seal a list with items missing.
	err error
}

func (l *itemList[Item]) emit(item Item) error {
	text, err := encodeItem(item)
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.err = cmp.Or(l.err, err); l.err != nil {
		return l.err
	}
	l.chunk, l.bytes = append(l.chunk, text), l.bytes+len(text)
	if len(l.chunk) >= chunkItems || l.bytes >= chunkBytes {
		l.flush()
	}
	return l.err
}

// finish takes the producer's error, and returns how many items were sent, and why the list is not whole.
func (l *itemList[Item]) finish(produceErr error) (uint32, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if produceErr == nil && l.err == nil && len(l.chunk) > 0 {
		l.flush()
	}
	err := produceErr
	if err == nil {
		err = l.err
	}
	l.err = invalid("emit was called after Produce had returned")
	return l.sent, err
}

func (l *itemList[Item]) flush() {
	if l.err = l.send(l.sent, l.chunk); l.err == nil {
		l.sent += uint32(len(l.chunk))
	}
	l.chunk, l.bytes = nil, 0
}
