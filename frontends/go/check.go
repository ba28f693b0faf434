// Package plumbline checks whether a history of concurrent calls is linearizable.
//
// Write a [TypedModel] or name a [Builtin] one, and give [Check] the calls with their instants, or
// let a [Recorder] take them. [Model], [CheckOperations] and [CheckEvents] have Porcupine's names
// and meaning. All checking is done by libplumbline_c, which pkg-config must find.
package plumbline

/*
#cgo pkg-config: plumbline-c
#include <plumbline/model.h>

void plumblineProgress(uintptr_t, plumbline_progress*);
void plumblineViolation(uintptr_t);
*/
import "C"

import (
	"context"
	"runtime"
	"runtime/cgo"
	"time"
	"unsafe"
)

// A Status says what is known of a call's effect.
type Status uint8

const (
	// Answered calls took effect once, within their interval.
	Answered Status = C.PLUMBLINE_OK
	// Failed calls had no effect and showed nothing. A timeout is not a failure.
	Failed Status = C.PLUMBLINE_FAILED
	// Indeterminate calls may take effect at any time after their invocation, or never.
	Indeterminate Status = C.PLUMBLINE_INDETERMINATE
)

// A Call precedes another if it returned strictly before that was invoked. Its Output and Returned
// count only if it is Answered. Client is a label for reports.
type Call[I, O any] struct {
	Client            int
	Input             I
	Output            O
	Invoked, Returned int64
	Status            Status
}

// A Checker is a model of calls with inputs I and outputs O: a [TypedModel] or a [Builtin].
type Checker[I, O any] interface {
	bind() (*binding[I, O], error)
}

// Options holds the limits of a check, any of which ends it in Unknown. Zero means the default.
type Options struct {
	Timeout     time.Duration
	Budget      uint64 // steps of the search, which are the same on every machine
	MemoryLimit uint64 // bytes
	Threads     uint32
	NoShrink    bool   // name the failing call, but do not look for a few calls that fail alone
	VerdictOnly bool   // do not explain a violation at all
	AuditFacts  bool   // test the model's facts along the whole history, whatever the verdict
	Window      uint64 // for a live check, how many calls are checked together before most are dropped
	// Progress is called about ten times a second, from any thread.
	Progress func(callsDone, calls int)
}

// Check decides a history, whose calls may be in any order. If ctx ends first, the verdict is
// Unknown. The error is an [*Error], or says which value cannot be passed on. A panic in the model
// goes on in the caller.
func Check[I, O any](ctx context.Context, model Checker[I, O], calls []Call[I, O], options Options) (*Result, error) {
	bound, err := model.bind()
	if err != nil {
		return nil, err
	}
	defer bound.model.free()
	history, err := bound.history(calls)
	if err != nil {
		return nil, err
	}
	defer C.plumbline_history_free(history)
	return bound.check(ctx, history, options)
}

// CheckFile reads and decides a history as `plumbline check` does. Several paths are one history,
// joined by time.
func CheckFile(ctx context.Context, model Builtin, options Options, paths ...string) (*Result, error) {
	bound, err := model.bind()
	if err != nil {
		return nil, err
	}
	defer bound.model.free()
	var texts cTexts
	defer texts.Unpin()
	names := make([]*C.char, len(paths))
	for i, path := range paths {
		names[i] = texts.of(path)
	}
	if texts.err != nil {
		return nil, texts.err
	}
	return bound.run(ctx, options, func(chosen *C.plumbline_check_options, message **C.char) *C.plumbline_result {
		return C.plumbline_check_files(bound.model.pointer, unsafe.SliceData(names), C.size_t(len(names)), nil, chosen, message)
	})
}

// history passes all the calls in one crossing, as columns.
func (b *binding[I, O]) history(calls []Call[I, O]) (*C.plumbline_history, error) {
	count := len(calls)
	instants, statuses := make([]C.int64_t, 3*count+1), make([]C.uint8_t, count+1)
	room := func(bytesACall int) []byte { return make([]byte, 0, bytesACall*count+3) }
	row := spelling{operation: room(8), key: room(5), input: room(5), output: room(5)}
	row.end('[')
	for i := range calls {
		call := &calls[i]
		instants[i], instants[count+i], instants[2*count+i] = C.int64_t(call.Client), C.int64_t(call.Invoked), C.int64_t(call.Returned)
		statuses[i] = C.uint8_t(call.Status)
		if i > 0 {
			row.end(',')
		}
		b.spellInput(&row, call.Input)
		if call.Status == Answered {
			b.spellOutput(&row, call.Output)
		} else {
			row.output = append(row.output, '0')
		}
		if row.err != nil {
			return nil, refusal("call.value", "call %d: %v", i, row.err)
		}
	}
	row.end(']')
	row.end(0)
	var texts cTexts
	defer texts.Unpin()
	texts.Pin(&instants[0])
	texts.Pin(&statuses[0])
	columns := C.plumbline_calls{
		count: C.size_t(count), statuses: &statuses[0],
		clients: &instants[0], invoked: &instants[count], returned: &instants[2*count],
		operations: texts.ended(row.operation), keys: texts.ended(row.key),
		inputs: texts.ended(row.input), outputs: texts.ended(row.output),
	}
	var message *C.char
	history := C.plumbline_history_of(&columns, &message)
	return history, takeError(message)
}

func (b *binding[I, O]) check(ctx context.Context, history *C.plumbline_history, options Options) (*Result, error) {
	return b.run(ctx, options, func(chosen *C.plumbline_check_options, message **C.char) *C.plumbline_result {
		return C.plumbline_check_with(b.model.pointer, history, chosen, message)
	})
}

// A run is what the library's calls back need to know of the check under way.
type run struct {
	cancellation *owned[*C.plumbline_cancellation]
	progress     func(callsDone, calls int)
	panics       *panics
}

func (r *run) cancel() {
	C.plumbline_cancel(r.cancellation.pointer)
	runtime.KeepAlive(r)
}

//export plumblineProgress
func plumblineProgress(handle C.uintptr_t, progress *C.plumbline_progress) {
	r := cgo.Handle(handle).Value().(*run)
	defer func() {
		if r.panics.keep(recover()) {
			r.cancel()
		}
	}()
	r.progress(int(progress.calls_done), int(progress.calls))
}

//export plumblineViolation
func plumblineViolation(handle C.uintptr_t) { cgo.Handle(handle).Value().(*run).cancel() }

// start returns the options for the library, which are valid until stop.
func (o Options) start(ctx context.Context, panics *panics) (chosen *C.plumbline_check_options, stop func()) {
	cancellation := own(C.plumbline_cancellation_new(nil), func(p *C.plumbline_cancellation) { C.plumbline_cancellation_free(p) })
	r := &run{cancellation, o.Progress, panics}
	handle, unwatch := cgo.NewHandle(r), context.AfterFunc(ctx, r.cancel)
	if ctx.Err() != nil {
		r.cancel()
	}
	chosen = &C.plumbline_check_options{
		limits: C.plumbline_options{
			budget: C.uint64_t(o.Budget), timeout: C.double(o.Timeout.Seconds()),
			memory_limit: C.uint64_t(o.MemoryLimit), threads: C.uint32_t(o.Threads), no_shrink: flag(o.NoShrink),
		},
		audit_facts: flag(o.AuditFacts), cancellation: cancellation.pointer, context: C.uintptr_t(handle),
	}
	if o.Progress != nil {
		chosen.on_progress = (*[0]byte)(C.plumblineProgress)
	}
	if o.VerdictOnly {
		chosen.on_violation = (*[0]byte)(C.plumblineViolation)
	}
	return chosen, func() { unwatch(); handle.Delete() }
}

func (b *binding[I, O]) run(ctx context.Context, options Options, check func(*C.plumbline_check_options, **C.char) *C.plumbline_result) (*Result, error) {
	defer runtime.KeepAlive(b)
	chosen, stop := options.start(ctx, b.panics)
	defer stop()
	var message *C.char
	return newResult(check(chosen, &message), &message, b.panics)
}
