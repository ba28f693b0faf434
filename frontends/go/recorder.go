// Records the calls of running goroutines, with instants that need no clock.

package plumbline

// #include <plumbline/model.h>
import "C"

import (
	"cmp"
	"context"
	"encoding/json"
	"runtime"
	"sync/atomic"
)

// A Recorder takes the calls of many goroutines for one model. It keeps inputs and outputs, which
// must not change afterwards. A call that cannot be recorded makes Check return an error.
type Recorder[I, O any] struct {
	bound  *binding[I, O]
	native *owned[*C.plumbline_recorder]
	err    atomic.Pointer[error]
}

// A Client is for one goroutine at a time.
type Client[I, O any] struct {
	recorder *Recorder[I, O]
	native   *owned[*C.plumbline_client]
}

// A Pending call is completed once, from any goroutine. One that never is stays indeterminate.
type Pending[I, O any] struct {
	recorder *Recorder[I, O]
	native   atomic.Pointer[owned[*C.plumbline_call]]
}

// NewRecorder returns an error if the model is incomplete or unknown.
func NewRecorder[I, O any](model Checker[I, O]) (*Recorder[I, O], error) {
	bound, err := model.bind()
	if err != nil {
		return nil, err
	}
	native := own(C.plumbline_recorder_new(nil), func(p *C.plumbline_recorder) { C.plumbline_recorder_free(p) })
	return &Recorder[I, O]{bound: bound, native: native}, nil
}

func (r *Recorder[I, O]) keep(errs ...error) {
	for _, err := range errs {
		if err != nil {
			first := err // so that only an error allocates
			r.err.CompareAndSwap(nil, &first)
		}
	}
}

// Client returns a new client. They are numbered from 0.
func (r *Recorder[I, O]) Client() *Client[I, O] {
	defer runtime.KeepAlive(r)
	return &Client[I, O]{r, own(C.plumbline_client_new(r.native.pointer, nil), func(p *C.plumbline_client) { C.plumbline_client_free(p) })}
}

// Invoke is called just before the real call.
func (c *Client[I, O]) Invoke(input I) *Pending[I, O] {
	defer runtime.KeepAlive(c)
	var row spelling
	c.recorder.bound.spellInput(&row, input)
	var operation string
	if row.err == nil {
		row.err = json.Unmarshal(row.operation, &operation)
	}
	var texts cTexts
	defer texts.Unpin()
	var key, message *C.char
	if string(row.key) != "null" {
		key = texts.ended(append(row.key, 0))
	}
	call := C.plumbline_invoke(c.native.pointer, texts.of(operation), key, texts.ended(append(row.input, 0)), &message)
	c.recorder.keep(row.err, texts.err, takeError(message))
	pending := &Pending[I, O]{recorder: c.recorder}
	pending.native.Store(own(call, func(p *C.plumbline_call) { C.plumbline_indeterminate(p) }))
	return pending
}

func (p *Pending[I, O]) take() *C.plumbline_call {
	native := p.native.Swap(nil)
	if native == nil {
		p.recorder.keep(refusal("history.completed-twice", "a call is already complete; give each call one completion"))
		return nil
	}
	return native.take()
}

// Ok says that the call took effect, and gave this output.
func (p *Pending[I, O]) Ok(output O) {
	var row spelling
	p.recorder.bound.spellOutput(&row, output)
	var texts cTexts
	defer texts.Unpin()
	var message *C.char
	C.plumbline_ok(p.take(), texts.ended(append(row.output, 0)), &message)
	p.recorder.keep(row.err, takeError(message))
}

// Failed says that the call had no effect and showed nothing. A timeout is not a failure.
func (p *Pending[I, O]) Failed() { C.plumbline_failed(p.take()) }

// Indeterminate says that the call may take effect at any later time, or never.
func (p *Pending[I, O]) Indeterminate() { C.plumbline_indeterminate(p.take()) }

// Nemesis notes a fault for the page to draw.
func (r *Recorder[I, O]) Nemesis(operation string, value any) {
	defer runtime.KeepAlive(r)
	var row spelling
	var texts cTexts
	defer texts.Unpin()
	var message *C.char
	C.plumbline_nemesis(r.native.pointer, texts.of(operation), texts.ended(append(row.value(nil, value), 0)), &message)
	r.keep(row.err, texts.err, takeError(message))
}

// Check decides the calls so far. Clients may still run or hang: their calls in flight are then
// indeterminate.
func (r *Recorder[I, O]) Check(ctx context.Context, options Options) (*Result, error) {
	history, err := r.history()
	defer C.plumbline_history_free(history)
	if err != nil {
		return nil, err
	}
	return r.bound.check(ctx, history, options)
}

// Save writes the calls so far as a file for `plumbline check`. It is for a Builtin model.
func (r *Recorder[I, O]) Save(path string) error {
	if r.bound.numbered {
		return refusal("history.unspelled", "only the calls of a built-in model can be saved")
	}
	history, err := r.history()
	defer C.plumbline_history_free(history)
	var texts cTexts
	defer texts.Unpin()
	name := texts.of(path)
	if err = cmp.Or(err, texts.err); err != nil {
		return err
	}
	var message *C.char
	C.plumbline_history_save(history, name, &message)
	return takeError(message)
}

func (r *Recorder[I, O]) history() (*C.plumbline_history, error) {
	defer runtime.KeepAlive(r)
	var message *C.char
	history := C.plumbline_history_recorded(r.native.pointer, r.bound.model.pointer, &message)
	err := takeError(message)
	if recording := r.err.Load(); recording != nil {
		err = *recording
	}
	return history, err
}
