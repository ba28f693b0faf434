// Models and histories in the form that Porcupine has, so that its tests need only another import.

package plumbline

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"math"
	"os"
	"slices"
	"strconv"
	"time"
)

// An Operation is a call with its instants. Intervals that touch are concurrent.
type Operation struct {
	ClientId int
	Input    any
	Call     int64
	Output   any
	Return   int64
	Metadata any // only shown
	// Indeterminate marks a call that may take effect at any time after Call, or never. That is
	// checked much faster than a Return at the end of time. The model still gets its Output.
	Indeterminate bool
}

// An EventKind tells the two events of a call apart.
type EventKind bool

const (
	CallEvent   EventKind = false
	ReturnEvent EventKind = true
)

// An Event is the start of a call with its input, or the end with its output. The two share an Id,
// and a history lists events in the order in which they happened.
type Event struct {
	ClientId int
	Kind     EventKind
	Value    any
	Id       int
	Metadata any
	// Indeterminate, on a ReturnEvent, is as in Operation.
	Indeterminate bool
}

// A Model is a [TypedModel] without types, whose step always gets the recorded output.
type Model struct {
	// These split a history into parts that are checked alone, each from Init.
	Partition      func(history []Operation) [][]Operation
	PartitionEvent func(history []Event) [][]Event
	Init           func() any
	Step           func(state, input, output any) (bool, any)
	// StepContext takes the place of Step. Its context ends at the timeout.
	StepContext               func(ctx context.Context, state, input, output any) (bool, any)
	Equal                     func(a, b any) bool
	Hash                      func(state any) uint64
	DescribeOperation         func(input, output any) string
	DescribeState             func(state any) string
	DescribeOperationMetadata func(metadata any) string
	// These facts are optional, and can make the search much faster. See TypedModel.
	ReadOnly, AlwaysLegal, Overwrites func(input, output any) bool
	MayExplain                        func(state, input, output any) bool

	inits func() []any
	steps func(ctx context.Context, state, input, output any) []any
}

// A NondeterministicModel is a Model that may start in, and step to, any of several states.
type NondeterministicModel struct {
	Partition                 func(history []Operation) [][]Operation
	PartitionEvent            func(history []Event) [][]Event
	Init                      func() []any
	Step                      func(state, input, output any) []any
	StepContext               func(ctx context.Context, state, input, output any) []any
	Equal                     func(a, b any) bool
	Hash                      func(state any) uint64
	DescribeOperation         func(input, output any) string
	DescribeState             func(state any) string
	DescribeOperationMetadata func(metadata any) string
}

// ToModel returns a Model to check with. The search follows each state by itself, so the result has
// no Init or Step of its own. Facts may be added to it.
func (n *NondeterministicModel) ToModel() Model {
	steps := n.StepContext
	if step := n.Step; steps == nil && step != nil {
		steps = func(_ context.Context, state, input, output any) []any { return step(state, input, output) }
	}
	return Model{
		Partition: n.Partition, PartitionEvent: n.PartitionEvent, Equal: n.Equal, Hash: n.Hash,
		DescribeOperation: n.DescribeOperation, DescribeState: n.DescribeState,
		DescribeOperationMetadata: n.DescribeOperationMetadata,
		inits:                     n.Init, steps: steps,
	}
}

// LinearizationInfo is the result of a verbose check. It prints as the report.
type LinearizationInfo struct{ *Result }

// CheckOperations says whether a history is linearizable. It and the five functions after it panic
// with an [*Error] if the history or the model is malformed. If memory runs out they give Unknown,
// or here false.
func CheckOperations(model Model, history []Operation) bool {
	return CheckOperationsTimeout(model, history, 0) == Ok
}

// CheckOperationsTimeout gives Unknown once the timeout, unless it is 0, has passed.
func CheckOperationsTimeout(model Model, history []Operation, timeout time.Duration) CheckResult {
	result := model.check(split(model.Partition, history), Options{Timeout: timeout, VerdictOnly: true})
	defer result.Close()
	return result.Verdict
}

// CheckOperationsVerbose also explains a violation. Its report counts calls from 0, in the order of
// their invocations.
func CheckOperationsVerbose(model Model, history []Operation, timeout time.Duration) (CheckResult, LinearizationInfo) {
	result := model.check(split(model.Partition, history), Options{Timeout: timeout})
	return result.Verdict, LinearizationInfo{result}
}

// CheckEvents is CheckOperations for events.
func CheckEvents(model Model, history []Event) bool {
	return CheckEventsTimeout(model, history, 0) == Ok
}

// CheckEventsTimeout is CheckOperationsTimeout for events.
func CheckEventsTimeout(model Model, history []Event, timeout time.Duration) CheckResult {
	result := model.check(model.operations(history), Options{Timeout: timeout, VerdictOnly: true})
	defer result.Close()
	return result.Verdict
}

// CheckEventsVerbose is CheckOperationsVerbose for events.
func CheckEventsVerbose(model Model, history []Event, timeout time.Duration) (CheckResult, LinearizationInfo) {
	result := model.check(model.operations(history), Options{Timeout: timeout})
	return result.Verdict, LinearizationInfo{result}
}

// Visualize writes the page, in the words of the model that was checked.
func Visualize(_ Model, info LinearizationInfo, to io.Writer) error { return info.WritePage(to) }

// VisualizePath writes the page to a file.
func VisualizePath(_ Model, info LinearizationInfo, path string) error {
	var page bytes.Buffer
	if err := info.WritePage(&page); err != nil {
		return err
	}
	return os.WriteFile(path, page.Bytes(), 0o666)
}

func split[T any](partition func([]T) [][]T, history []T) [][]T {
	if partition == nil {
		return [][]T{history}
	}
	return partition(history)
}

// operations pairs the events of each part. An event's instant is its place in the whole history,
// unless the part has put it later.
func (m Model) operations(history []Event) (parts [][]Operation) {
	type name struct {
		id   int
		kind EventKind
	}
	places := map[name]int64{}
	if m.PartitionEvent != nil {
		for place, event := range history {
			places[name{event.Id, event.Kind}] = int64(place)
		}
	}
	for _, events := range split(m.PartitionEvent, history) {
		part, running, now := make([]Operation, 0, len(events)/2), map[int]int{}, int64(-1)
		for _, event := range events {
			now = max(now+1, places[name{event.Id, event.Kind}])
			index, begun := running[event.Id]
			if begun != (event.Kind == ReturnEvent) {
				panic(refusal("history.malformed", "the events with Id %d are not a call and then its return", event.Id))
			}
			if !begun {
				running[event.Id] = len(part)
				part = append(part, Operation{ClientId: event.ClientId, Input: event.Value, Call: now, Metadata: event.Metadata})
				continue
			}
			delete(running, event.Id)
			call := &part[index]
			call.Output, call.Return, call.Indeterminate = event.Value, now, event.Indeterminate
			if event.Metadata != nil {
				call.Metadata = event.Metadata
			}
		}
		for id := range running {
			panic(refusal("history.malformed", "the call with Id %d has no ReturnEvent; give it one that is Indeterminate", id))
		}
		if len(part) > 0 {
			parts = append(parts, part)
		}
	}
	// A function that gathers the parts in a map gives them in any order, and reports number them.
	slices.SortStableFunc(parts, func(a, b []Operation) int { return cmp.Compare(a[0].Call, b[0].Call) })
	return parts
}

// An exchange is the input of the typed model. It holds the output too, because the search asks what
// a call may do with its output unknown, and a Model cannot say. That the call then keeps its
// recorded output rules out no real order.
type exchange struct {
	input, output, metadata any
	part                    int
}

func (m Model) check(parts [][]Operation, options Options) *Result {
	count := 0
	for _, part := range parts {
		count += len(part)
	}
	calls := make([]Call[exchange, struct{}], 0, count)
	for number, part := range parts {
		for _, o := range part {
			call := Call[exchange, struct{}]{Client: o.ClientId, Input: exchange{o.Input, o.Output, nil, number}, Invoked: o.Call, Returned: o.Return}
			if !options.VerdictOnly {
				call.Input.metadata = o.Metadata
			}
			if o.Indeterminate {
				call.Status = Indeterminate
			}
			// The library keeps the last instant for "never".
			call.Invoked, call.Returned = min(o.Call, math.MaxInt64-1), min(o.Return, math.MaxInt64-1)
			calls = append(calls, call)
		}
	}
	if !options.VerdictOnly {
		slices.SortStableFunc(calls, func(a, b Call[exchange, struct{}]) int { return cmp.Compare(a.Invoked, b.Invoked) })
	}

	if m.inits != nil && len(m.inits()) == 0 {
		// With no state to start in, no call is legal.
		m = Model{Init: func() any { return "none" }, Step: func(_, _, _ any) (bool, any) { return false, nil }, DescribeOperation: m.DescribeOperation}
	}

	ctx := context.Background()
	if options.Timeout = max(options.Timeout, 0); options.Timeout > 0 {
		timed, stop := context.WithTimeout(ctx, options.Timeout)
		ctx = timed
		// A page takes steps after the check.
		defer func() { stop(); ctx = context.Background() }()
	}
	typed := m.typed(&ctx)
	if len(parts) > 1 {
		typed.Key = func(e exchange) string { return "part " + strconv.Itoa(e.part) }
	}
	result, err := Check(context.Background(), typed, calls, options)
	if err != nil {
		panic(err)
	}
	return result
}

func (m Model) typed(ctx *context.Context) TypedModel[any, exchange, struct{}] {
	typed := TypedModel[any, exchange, struct{}]{Init: m.Init, Inits: m.inits, Equal: m.Equal, Hash: m.Hash, DescribeState: m.DescribeState}
	requireTime := func() {
		if (*ctx).Err() != nil {
			panic(gaveUp{})
		}
	}
	if m.steps != nil {
		typed.Steps = func(state any, e exchange, _ *struct{}) []any {
			next := m.steps(*ctx, state, e.input, e.output)
			requireTime()
			return next
		}
	}
	switch {
	case m.StepContext != nil:
		typed.Step = func(state any, e exchange, _ *struct{}) (bool, any) {
			legal, next := m.StepContext(*ctx, state, e.input, e.output)
			requireTime()
			return legal, next
		}
	case m.Step != nil:
		typed.Step = func(state any, e exchange, _ *struct{}) (bool, any) { return m.Step(state, e.input, e.output) }
	}
	fact := func(holds func(input, output any) bool) func(exchange, *struct{}) bool {
		if holds == nil {
			return nil
		}
		return func(e exchange, _ *struct{}) bool { return holds(e.input, e.output) }
	}
	typed.ReadOnly, typed.AlwaysLegal, typed.Overwrites = fact(m.ReadOnly), fact(m.AlwaysLegal), fact(m.Overwrites)
	if m.MayExplain != nil {
		typed.MayExplain = func(state any, e exchange, _ struct{}) bool { return m.MayExplain(state, e.input, e.output) }
	}
	typed.DescribeOperation = func(e exchange, _ *struct{}) (words string) {
		if m.DescribeOperation != nil {
			words = m.DescribeOperation(e.input, e.output)
		} else {
			words = fmt.Sprintf("%v -> %v", e.input, e.output)
		}
		if e.metadata == nil {
			return words
		} else if m.DescribeOperationMetadata != nil {
			return words + " (" + m.DescribeOperationMetadata(e.metadata) + ")"
		}
		return fmt.Sprintf("%s (%v)", words, e.metadata)
	}
	return typed
}
