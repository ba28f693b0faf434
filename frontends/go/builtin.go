// The library's own models.

package plumbline

// #include <plumbline/model.h>
import "C"

// A Builtin names a built-in model, such as "cas-register", "kv" or "list-append". The other fields
// are the flags of `plumbline check` with the same names.
type Builtin struct {
	Name         string
	Initial      any // nil for the model's usual state
	Answers      string
	IgnoreErrors bool
	AllowVacuous bool
}

// A Request is the input of a built-in model, as in a Jepsen history. Key, Value and the call's
// output are taken as encoding/json writes them. Calls with different keys act on different objects.
type Request struct {
	Operation  string
	Key, Value any
}

func (m Builtin) bind() (*binding[Request, any], error) {
	var texts cTexts
	defer texts.Unpin()
	options := C.plumbline_builtin_options{ignore_errors: flag(m.IgnoreErrors), allow_vacuous: flag(m.AllowVacuous)}
	if m.Initial != nil {
		var initial spelling
		if options.initial = texts.of(string(initial.value(nil, m.Initial))); initial.err != nil {
			return nil, refusal("model.initial", "%v", initial.err)
		}
	}
	if m.Answers != "" {
		options.answers = texts.of(m.Answers)
	}
	name := texts.of(m.Name)
	if texts.err != nil {
		return nil, texts.err
	}
	var message *C.char
	model := C.plumbline_model_builtin_with(name, &options, &message)
	if model == nil {
		return nil, takeError(message)
	}
	return &binding[Request, any]{
		model:  ownModel(model),
		panics: new(panics),
		spellInput: func(s *spelling, request Request) {
			s.operation = s.text(s.operation, request.Operation)
			s.key = s.value(s.key, request.Key)
			s.input = s.value(s.input, request.Value)
		},
		spellOutput: func(s *spelling, output any) { s.output = s.value(s.output, output) },
	}, nil
}
