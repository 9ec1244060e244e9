package tenure

import (
	"cmp"
	"reflect"
	"sync"

	"tenure.example/tenure/internal/exactjson"
)

const (
	mostItemBytes = 64 << 10
	chunkItems    = 1000
	chunkBytes    = 256 << 10
)

func encodeItem[Item any](item Item) (string, error) {
	text, err := exactjson.Encode(item)
	if err != nil {
		return "", invalid("an item must be a JSON value: %v", err)
	}
	return text, checkText("an item as JSON", text, 1, mostItemBytes)
}

func decodeItem[Item any](text string) (Item, error) {
	item, err := exactjson.Decode[Item](text)
	if err != nil {
		return item, invalid("the item does not fit %v: %v", reflect.TypeFor[Item](), err)
	}
	return item, nil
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
