// What a check finds, and its reports.

package plumbline

// #include <plumbline/model.h>
import "C"

import (
	"io"
	"sync"
	"unsafe"
)

// A CheckResult is a verdict.
type CheckResult string

const (
	// Ok means that the history is linearizable.
	Ok CheckResult = "Ok"
	// Illegal means that it is not.
	Illegal CheckResult = "Illegal"
	// Unknown means that a limit ended the check first. It is not a pass.
	Unknown CheckResult = "Unknown"
)

// A Result holds a verdict with its evidence. Its reports call the model's descriptions. It is safe
// from many goroutines.
type Result struct {
	Verdict CheckResult

	mutex  sync.Mutex
	native *owned[*C.plumbline_result] // nil once it is closed
	panics *panics
}

func newResult(pointer *C.plumbline_result, message **C.char, panics *panics) (*Result, error) {
	err := takeError(*message)
	if err != nil || panics.first.Load() != nil {
		C.plumbline_result_free(pointer)
		panics.resume()
		return nil, err
	}
	result := &Result{Verdict: Unknown, panics: panics}
	switch C.plumbline_result_verdict(pointer) {
	case C.PLUMBLINE_LINEARIZABLE:
		result.Verdict = Ok
	case C.PLUMBLINE_VIOLATION:
		result.Verdict = Illegal
	}
	result.native = own(pointer, func(p *C.plumbline_result) { C.plumbline_result_free(p) })
	return result, nil
}

// Ok is true only for a pass.
func (r *Result) Ok() bool { return r != nil && r.Verdict == Ok }

// Order returns the witness of a pass, as positions of calls in the history.
func (r *Result) Order() (order []int) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if r.native != nil {
		var length C.size_t
		calls := C.plumbline_result_order(r.native.pointer, &length)
		for _, call := range unsafe.Slice(calls, length) {
			order = append(order, int(call))
		}
	}
	return order
}

// String returns the report that `plumbline check` prints.
func (r *Result) String() string {
	report, err := r.text(func(p *C.plumbline_result, message **C.char) *C.char { return C.plumbline_result_text(p, message) })
	if err != nil {
		return string(r.Verdict) + " (" + err.Error() + ")"
	}
	return report
}

// MarshalJSON returns the report of `plumbline check --format json`.
func (r *Result) MarshalJSON() ([]byte, error) {
	report, err := r.text(func(p *C.plumbline_result, message **C.char) *C.char { return C.plumbline_result_json(p, message) })
	return []byte(report), err
}

// WritePage writes an HTML page that draws the calls, with one lane for each client.
func (r *Result) WritePage(to io.Writer) error {
	page, err := r.text(func(p *C.plumbline_result, message **C.char) *C.char { return C.plumbline_result_page(p, message) })
	if err == nil {
		_, err = io.WriteString(to, page)
	}
	return err
}

// Close frees the history and the states now. The garbage collector does so too, but cannot see how
// large they are. Only the verdict remains.
func (r *Result) Close() {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if r.native != nil {
		r.native.free()
		r.native = nil
	}
}

func (r *Result) text(report func(*C.plumbline_result, **C.char) *C.char) (string, error) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if r.native == nil {
		return "", refusal("result.closed", "the result has been closed")
	}
	defer r.panics.resume()
	var message *C.char
	text := report(r.native.pointer, &message)
	defer C.plumbline_text_free(text)
	return C.GoString(text), takeError(message)
}
