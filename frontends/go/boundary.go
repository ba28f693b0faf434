// How values, errors, panics and ownership cross between Go and the library.

package plumbline

// #include <plumbline/model.h>
import "C"

import (
	"bytes"
	"encoding"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"runtime"
	"runtime/debug"
	"strconv"
	"strings"
	"sync/atomic"
	"unsafe"
)

// An Error says why there is no verdict. Code is a stable name, such as "model.unknown".
type Error struct{ Code, Detail string }

func (e *Error) Error() string { return e.Code + ": " + e.Detail }

func refusal(code, format string, arguments ...any) error {
	return &Error{code, fmt.Sprintf(format, arguments...)}
}

// takeError frees the library's message, if there is one.
func takeError(message *C.char) error {
	if message == nil {
		return nil
	}
	defer C.plumbline_text_free(message)
	code, detail, _ := strings.Cut(C.GoString(message), ": ")
	return &Error{code, detail}
}

// A binding is a model as the library holds it, with the way to write its calls as JSON.
type binding[I, O any] struct {
	model       *owned[*C.plumbline_model]
	panics      *panics
	spellInput  func(*spelling, I)
	spellOutput func(*spelling, O)
	numbered    bool // whether that JSON is only the places of values in tables
}

// An owned pointer of the library is freed by free, or else once it is unreachable.
type owned[P any] struct {
	pointer P
	release func(P)
	cleanup runtime.Cleanup
}

func own[P any](pointer P, release func(P)) *owned[P] {
	o := &owned[P]{pointer: pointer, release: release}
	o.cleanup = runtime.AddCleanup(o, release, pointer)
	return o
}

func ownModel(model *C.plumbline_model) *owned[*C.plumbline_model] {
	return own(model, func(p *C.plumbline_model) { C.plumbline_model_free(p) })
}

// take hands the pointer to the caller, who must free it.
func (o *owned[P]) take() P {
	o.cleanup.Stop()
	return o.pointer
}

func (o *owned[P]) free() { o.release(o.take()) }

// panics carries the first panic of a user's function past the library's frames.
type panics struct{ first atomic.Pointer[any] }

// A fault is a run-time error with the stack on which it happened, which would otherwise be lost.
type fault struct {
	cause runtime.Error
	stack []byte
}

func (f fault) Error() string { return f.cause.Error() + "\n\n" + string(f.stack) }
func (f fault) Unwrap() error { return f.cause }
func (f fault) RuntimeError() {}

// keep takes what recover returned, and says whether there was a panic.
func (p *panics) keep(recovered any) bool {
	if recovered == nil {
		return false
	}
	value := recovered // so that only a panic allocates
	if cause, is := value.(runtime.Error); is {
		value = fault{cause, debug.Stack()}
	}
	p.first.CompareAndSwap(nil, &value)
	return true
}

func (p *panics) resume() {
	if value := p.first.Swap(nil); value != nil {
		panic(*value)
	}
}

// cTexts lends Go's memory to the library until Unpin.
type cTexts struct {
	runtime.Pinner
	err error
}

// ended takes bytes that end in a zero.
func (t *cTexts) ended(text []byte) *C.char {
	t.Pin(&text[0])
	return (*C.char)(unsafe.Pointer(&text[0]))
}

func (t *cTexts) of(text string) *C.char {
	if strings.Contains(text, "\x00") {
		t.err = refusal("argument.text", "%q has a zero byte", text)
	}
	return t.ended(append([]byte(text), 0))
}

func flag(set bool) C.uint32_t {
	if set {
		return 1
	}
	return 0
}

// A spelling gathers the JSON of calls, and an error if some value has none.
type spelling struct {
	operation, key, input, output []byte
	err                           error
}

// end appends a byte to each column.
func (s *spelling) end(with byte) {
	s.operation, s.key, s.input, s.output = append(s.operation, with), append(s.key, with), append(s.input, with), append(s.output, with)
}

// text and value write what encoding/json would. The usual cases skip it, because it takes longer
// than the check.
func (s *spelling) text(to []byte, text string) []byte {
	for i := range len(text) {
		if c := text[i]; c < ' ' || c > '~' || c == '"' || c == '\\' {
			return s.marshal(to, text)
		}
	}
	return append(append(append(to, '"'), text...), '"')
}

func (s *spelling) value(to []byte, value any) []byte {
	switch value := value.(type) {
	case nil:
		return append(to, "null"...)
	case int:
		return strconv.AppendInt(to, int64(value), 10)
	case int64:
		return strconv.AppendInt(to, value, 10)
	case string:
		return s.text(to, value)
	case []any:
		if len(value) == 2 {
			return append(s.value(append(s.value(append(to, '['), value[0]), ','), value[1]), ']')
		}
	}
	return s.marshal(to, value)
}

func (s *spelling) marshal(to []byte, value any) []byte {
	text, err := json.Marshal(value)
	// This escape stands for any byte that is not UTF-8, so different values would become one.
	if bytes.Contains(text, []byte(`\ufffd`)) && bytes.Contains(bytes.ReplaceAll(text, []byte(`\\`), nil), []byte(`\ufffd`)) {
		err = errors.New("a string is not UTF-8; pass it as a []byte")
	}
	if err == nil {
		err = hiddenField(reflect.ValueOf(value))
	}
	if err != nil {
		s.err = err
	}
	return append(to, text...)
}

// hiddenField finds a field that encoding/json leaves out unasked, so that different values, such as
// any two errors, would become one.
func hiddenField(v reflect.Value) (err error) {
	if !v.IsValid() || v.Type().Implements(reflect.TypeFor[json.Marshaler]()) || v.Type().Implements(reflect.TypeFor[encoding.TextMarshaler]()) {
		return nil
	}
	switch v.Kind() {
	case reflect.Pointer, reflect.Interface:
		return hiddenField(v.Elem())
	case reflect.Slice, reflect.Array:
		for i := 0; i < v.Len() && err == nil; i++ {
			err = hiddenField(v.Index(i))
		}
	case reflect.Map:
		for entry := v.MapRange(); err == nil && entry.Next(); {
			err = hiddenField(entry.Value())
		}
	case reflect.Struct:
		for i := 0; i < v.NumField() && err == nil; i++ {
			field := v.Type().Field(i)
			if field.Tag.Get("json") == "-" {
				continue
			}
			if !field.IsExported() && !(field.Anonymous && field.Type.Kind() == reflect.Struct) {
				return fmt.Errorf("JSON would leave out the field %s of %s; export it, or pass a string", field.Name, v.Type())
			}
			err = hiddenField(v.Field(i))
		}
	}
	return err
}
