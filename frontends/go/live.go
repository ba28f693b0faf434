// Checks a recording while its clients are still running.

package plumbline

// #include <plumbline/model.h>
import "C"

import (
	"context"
	"runtime"
	"sync/atomic"
)

// A LiveCheck checks a recorder's calls as they come, and drops those that are explained. Where a
// verdict would need dropped calls, it is Unknown. It is safe from many goroutines.
type LiveCheck struct {
	native    *owned[*C.plumbline_live]
	recording *atomic.Pointer[error]
	panics    *panics
}

// Live starts a live check, after which the recorder's Check and Save return errors. The context and
// the timeout end the whole check, and the budget is for each window.
func (r *Recorder[I, O]) Live(ctx context.Context, options Options) (*LiveCheck, error) {
	defer runtime.KeepAlive(r)
	chosen, stop := options.start(ctx, r.bound.panics)
	var message *C.char
	live := C.plumbline_live_new(r.native.pointer, r.bound.model.pointer, chosen, C.size_t(options.Window), &message)
	if live == nil {
		stop()
		return nil, takeError(message)
	}
	return &LiveCheck{own(live, func(p *C.plumbline_live) { C.plumbline_live_free(p); stop() }), &r.err, r.bound.panics}, nil
}

// Violated says whether the run can stop: a violation is certain, or else Finish will fail. It never
// waits.
func (l *LiveCheck) Violated() bool {
	defer runtime.KeepAlive(l)
	return C.plumbline_live_violated(l.native.pointer, nil) != 0 || l.recording.Load() != nil
}

// Doubt says why the verdict has become Unknown, and is empty if it has not. The check goes on, since
// a later violation still counts.
func (l *LiveCheck) Doubt() string {
	defer runtime.KeepAlive(l)
	reason := C.plumbline_live_doubt(l.native.pointer, nil)
	defer C.plumbline_text_free(reason)
	return C.GoString(reason)
}

// CatchUp waits until the calls so far are checked. Clients that are faster than the check can use
// it to keep memory bounded.
func (l *LiveCheck) CatchUp() {
	defer runtime.KeepAlive(l)
	C.plumbline_live_catch_up(l.native.pointer, nil)
}

// Finish checks what is left, with the calls in flight as indeterminate. Later calls are not
// checked. A panic in the model goes on here.
func (l *LiveCheck) Finish() (*Result, error) {
	defer runtime.KeepAlive(l)
	var message *C.char
	result, err := newResult(C.plumbline_live_finish(l.native.pointer, &message), &message, l.panics)
	if recording := l.recording.Load(); recording != nil {
		return nil, *recording
	}
	return result, err
}
