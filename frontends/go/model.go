// Models that are written in Go. Their states, inputs and outputs stay in tables here, and the
// library knows them by their places.

package plumbline

/*
#include <plumbline/model.h>

int plumblineAnswer(uintptr_t, plumbline_question*);
*/
import "C"

import (
	"cmp"
	"fmt"
	"strconv"
	"sync/atomic"
	"unsafe"
)

// A TypedModel says what one client alone would see, with states S, inputs I and outputs O. It needs
// Init and Step, or their plurals. An output is nil if the call never answered, and a step then
// gives what the call may do with any output.
//
// The functions are called from several threads at once. They must depend only on their arguments
// and change none of them. They may panic, but must not end their goroutine as t.Fatal does.
type TypedModel[S, I, O any] struct {
	Name string
	Init func() S
	Step func(state S, input I, output *O) (legal bool, next S)
	// Inits and Steps are for a model that may be in one of several states. A call is illegal if it
	// leads to none.
	Inits func() []S
	Steps func(state S, input I, output *O) []S

	// Equal is == by default, or reflect.DeepEqual for a type that has no ==.
	Equal func(a, b S) bool
	// Hash must be the same for Equal states. By default the contents are hashed, eight references
	// deep. Write one for a linked structure, or if Equal overlooks a part of the state.
	Hash func(state S) uint64

	// Key says which object a call acts on. Each object starts in Init, and S is the state of one.
	Key func(input I) string

	// The facts make the search faster. One that Step is seen to contradict is an error.
	//
	// ReadOnly: wherever the call is legal, it leaves the state as it is.
	// AlwaysLegal: it is legal in every state.
	// Overwrites: it is legal in every state, and always leads to the same one.
	ReadOnly, AlwaysLegal, Overwrites func(input I, output *O) bool
	// Needs gives a state if the call is illegal in every other. A call with no output may also be
	// legal elsewhere, provided that it has no effect there.
	Needs func(input I, output *O) (state S, known bool)
	// MayExplain is false only if the call is illegal in this state, and in every state that calls
	// which do not overwrite can lead to from it.
	MayExplain func(state S, input I, output O) bool

	// These give the words of reports and pages. By default values are printed with %v.
	DescribeOperation func(input I, output *O) string
	DescribeState     func(state S) string
	// Objection says why a call is illegal in a state, such as "needs a free lock".
	Objection func(state S, input I, output *O) string
}

// gaveUp is the panic of a step whose context has ended, so that its answer does not count.
type gaveUp struct{}

type answerer interface {
	answer(question *C.plumbline_question) C.int
}

// answerers holds the models that the library knows. A cgo.Handle would cost each step a hash.
var answerers table[answerer]

//export plumblineAnswer
func plumblineAnswer(handle C.uintptr_t, question *C.plumbline_question) C.int {
	if question.topic == C.PLUMBLINE_ASK_FORGET {
		answerers.remove([]uintptr{uintptr(handle)})
		return C.PLUMBLINE_ANSWERED
	}
	return (*answerers.at(uintptr(handle))).answer(question)
}

type boundModel[S, I, O any] struct {
	TypedModel[S, I, O]
	states     table[S]
	inputs     numbering[I]
	outputs    numbering[O]
	stateBytes atomic.Uint64 // the size of the state that was last measured
	panics     panics
}

func (m TypedModel[S, I, O]) bind() (*binding[I, O], error) {
	if (m.Init == nil) == (m.Inits == nil) || (m.Step == nil) == (m.Steps == nil) {
		return nil, refusal("model.incomplete", "a model needs one of Init and Inits, and one of Step and Steps")
	}
	if m.Hash == nil && m.Equal != nil {
		if m.Needs != nil || m.Overwrites != nil {
			return nil, refusal("model.incomplete", "a model with Equal needs a Hash to declare Needs or Overwrites")
		}
		m.Hash = hashContents[S]
	}
	if m.Hash == nil && m.Steps != nil {
		m.Hash = hashContents[S] // one of several states is found again by its hash, so no address will do
	}
	if m.Hash == nil {
		m.Hash = hashPlainly[S]
	}
	if m.Equal == nil {
		m.Equal = equalPlainly[S]
	}
	var texts cTexts
	defer texts.Unpin()
	name := texts.of(cmp.Or(m.Name, "user-written"))
	if texts.err != nil {
		return nil, texts.err
	}
	bound := &boundModel[S, I, O]{TypedModel: m}
	handle, _ := answerers.add(bound)
	var message *C.char
	model := C.plumbline_model_own(&C.plumbline_own_model{
		name: name, context: C.uintptr_t(handle), answer: (*[0]byte)(C.plumblineAnswer),
		has_facts: flag(m.ReadOnly != nil || m.AlwaysLegal != nil || m.Overwrites != nil || m.Needs != nil || m.MayExplain != nil),
	}, &message)
	if model == nil {
		answerers.remove([]uintptr{handle})
		return nil, takeError(message)
	}
	return &binding[I, O]{ownModel(model), &bound.panics, bound.spellInput, bound.spellOutput, true}, nil
}

func (m *boundModel[S, I, O]) spellInput(s *spelling, input I) {
	s.operation = append(s.operation, `"call"`...)
	if m.Key == nil {
		s.key = append(s.key, "null"...)
	} else {
		// A key may be any bytes. Escaping keeps different ones apart.
		quoted := strconv.Quote(m.Key(input))
		s.key = s.text(s.key, quoted[1:len(quoted)-1])
	}
	s.input = strconv.AppendUint(s.input, uint64(m.inputs.number(input)), 10)
}

func (m *boundModel[S, I, O]) spellOutput(s *spelling, output O) {
	s.output = strconv.AppendUint(s.output, uint64(m.outputs.number(output)), 10)
}

func (m *boundModel[S, I, O]) call(q *C.plumbline_question) (I, *O) {
	input := *m.inputs.at(uintptr(q.input))
	if q.output == C.PLUMBLINE_NO_OUTPUT {
		return input, nil
	}
	return input, m.outputs.at(uintptr(q.output))
}

func (m *boundModel[S, I, O]) state(handle C.uintptr_t) S { return *m.states.at(uintptr(handle)) }

func (m *boundModel[S, I, O]) answer(q *C.plumbline_question) (status C.int) {
	defer func() {
		if recovered := recover(); recovered == (gaveUp{}) {
			status = C.PLUMBLINE_GAVE_UP
		} else {
			m.panics.keep(recovered)
		}
	}()
	switch q.topic {
	case C.PLUMBLINE_ASK_STEP:
		m.step(q)
	case C.PLUMBLINE_ASK_EQUAL:
		q.answer = flag(m.Equal(m.state(q.state), m.state(q.other)))
	case C.PLUMBLINE_ASK_RELEASE:
		m.states.remove(unsafe.Slice((*uintptr)(unsafe.Pointer(q.released)), q.count))
	case C.PLUMBLINE_ASK_DROP:
		m.inputs.drop(uintptr(q.input))
		if q.output != C.PLUMBLINE_NO_OUTPUT {
			m.outputs.drop(uintptr(q.output))
		}
	case C.PLUMBLINE_ASK_START:
		if m.Init != nil {
			m.giveNew(q, m.Init())
			break
		}
		for _, state := range m.Inits() {
			m.giveNew(q, state)
		}
	case C.PLUMBLINE_ASK_FACTS:
		m.facts(q)
	case C.PLUMBLINE_ASK_MAY_EXPLAIN:
		input, output := m.call(q)
		q.answer = flag(m.MayExplain(m.state(q.state), input, *output))
	default:
		words := m.words(q)
		C.plumbline_give_text(q, (*C.char)(unsafe.Pointer(unsafe.StringData(words))), C.size_t(len(words)))
	}
	return C.PLUMBLINE_ANSWERED
}

func (m *boundModel[S, I, O]) step(q *C.plumbline_question) {
	state := m.state(q.state)
	input, output := m.call(q)
	follow := func(next S) {
		if m.Equal(state, next) {
			give(q, C.plumbline_state{handle: q.state})
		} else {
			m.giveNew(q, next)
		}
	}
	if m.Step == nil {
		for _, next := range m.Steps(state, input, output) {
			follow(next)
		}
	} else if legal, next := m.Step(state, input, output); legal {
		follow(next)
	}
}

func (m *boundModel[S, I, O]) giveNew(q *C.plumbline_question, state S) {
	const statesAMeasurement = 128
	hash := m.Hash(state)
	place, added := m.states.add(state)
	if added%statesAMeasurement == 0 {
		m.stateBytes.Store(sizeOf(state))
	}
	give(q, C.plumbline_state{handle: C.uintptr_t(place), hash: C.uint64_t(hash), bytes: C.uint64_t(m.stateBytes.Load())})
}

func give(q *C.plumbline_question, state C.plumbline_state) {
	if q.has_next == 0 {
		q.next, q.has_next = state, 1
		return
	}
	another := state // so that only this case allocates
	C.plumbline_give_state(q, &another)
}

func (m *boundModel[S, I, O]) facts(q *C.plumbline_question) {
	input, output := m.call(q)
	holds := func(fact func(I, *O) bool) C.uint32_t { return flag(fact != nil && fact(input, output)) }
	q.answer = holds(m.ReadOnly)*C.PLUMBLINE_READ_ONLY + holds(m.Overwrites)*C.PLUMBLINE_OVERWRITES +
		holds(m.AlwaysLegal)*C.PLUMBLINE_ALWAYS_LEGAL + flag(m.MayExplain != nil)*C.PLUMBLINE_LOOKAHEAD
	if m.Needs != nil {
		if state, known := m.Needs(input, output); known {
			m.giveNew(q, state)
		}
	}
}

func (m *boundModel[S, I, O]) words(q *C.plumbline_question) string {
	switch q.topic {
	case C.PLUMBLINE_ASK_DESCRIBE_STATE:
		if m.DescribeState == nil {
			return fmt.Sprint(m.state(q.state))
		}
		return m.DescribeState(m.state(q.state))
	case C.PLUMBLINE_ASK_DESCRIBE_CALL:
		input, output := m.call(q)
		if m.DescribeOperation != nil {
			return m.DescribeOperation(input, output)
		} else if output == nil {
			return fmt.Sprint(input)
		}
		return fmt.Sprintf("%v -> %v", input, *output)
	case C.PLUMBLINE_ASK_OBJECTION:
		if input, output := m.call(q); m.Objection != nil {
			return m.Objection(m.state(q.state), input, output)
		}
	}
	return ""
}
