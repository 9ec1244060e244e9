package tenure

import "sync"

// mostPendingEvents bounds the backlog of a callback that hangs. The oldest are dropped.
const mostPendingEvents = 1000

// events runs the user's connection callbacks in order, apart from the client's own work.
type events struct {
	onConnect    func()
	onDisconnect func(error)
	// firstAnswer gets nil, or why the first round of attempts failed.
	firstAnswer chan *Error

	mu      sync.Mutex
	pending []func()
	running bool
}

func (e *events) connected() {
	if e.onConnect != nil {
		e.post(e.onConnect)
	}
	e.answered(nil)
}

func (e *events) disconnected(err error) {
	if e.onDisconnect != nil {
		e.post(func() { e.onDisconnect(err) })
	}
}

func (e *events) answered(err *Error) {
	select {
	case e.firstAnswer <- err:
	default:
	}
}

func (e *events) post(callback func()) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.pending = append(e.pending[max(0, len(e.pending)+1-mostPendingEvents):], callback)
	if !e.running {
		e.running = true
		go func() {
			for callback := e.next(); callback != nil; callback = e.next() {
				callback()
			}
		}()
	}
}

func (e *events) next() (callback func()) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.running = len(e.pending) > 0; e.running {
		callback, e.pending = e.pending[0], e.pending[1:]
	}
	return callback
}
