// Models in Porcupine's form, held to a search of every order.

package plumbline

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"
)

// A command puts a value in a slot, or with 0 reads the slot. A flaky put may be lost.
type command struct {
	slot, value int
	flaky       bool
}

func slotStates(state, input, output any) []any {
	switch in := input.(command); {
	case in.flaky:
		return []any{state, in.value}
	case in.value != 0:
		return []any{in.value}
	case state == output.(int):
		return []any{state}
	}
	return nil
}

var slots = NondeterministicModel{
	Init: func() []any { return []any{0, 1} },
	Step: slotStates,
	Partition: func(history []Operation) [][]Operation {
		parts := make([][]Operation, 2)
		for _, o := range history {
			parts[o.Input.(command).slot] = append(parts[o.Input.(command).slot], o)
		}
		return parts
	},
	PartitionEvent: func(history []Event) [][]Event {
		parts, slotOf := make([][]Event, 2), map[int]int{}
		for _, event := range history {
			if event.Kind == CallEvent {
				slotOf[event.Id] = event.Value.(command).slot
			}
			parts[slotOf[event.Id]] = append(parts[slotOf[event.Id]], event)
		}
		return parts
	},
}

func someOrderExplains(state any, rest []Operation) bool {
	for i, o := range rest {
		if slices.ContainsFunc(rest, func(other Operation) bool { return !other.Indeterminate && other.Return < o.Call }) {
			continue
		}
		for _, next := range slotStates(state, o.Input, o.Output) {
			if someOrderExplains(next, slices.Delete(slices.Clone(rest), i, i+1)) {
				return true
			}
		}
	}
	return !slices.ContainsFunc(rest, func(o Operation) bool { return !o.Indeterminate })
}

func eventsOf(history []Operation) (events []Event) {
	for id, o := range history {
		events = append(events, Event{Kind: CallEvent, Value: o.Input, Id: id})
	}
	for id, o := range history {
		events = append(events, Event{Kind: ReturnEvent, Value: o.Output, Id: id, Indeterminate: o.Indeterminate})
	}
	instant := func(e Event) int64 {
		return map[EventKind]int64{CallEvent: history[e.Id].Call, ReturnEvent: history[e.Id].Return}[e.Kind]
	}
	slices.SortStableFunc(events, func(a, b Event) int { return cmp.Compare(instant(a), instant(b)) })
	return events
}

func TestVerdictsAgreeWithEveryOrder(t *testing.T) {
	random, passes := rand.New(rand.NewPCG(1, 2)), 0
	const rounds = 1500
	for round := range rounds {
		history := make([]Operation, random.IntN(12))
		for i := range history {
			in, call := command{random.IntN(2), random.IntN(2) * (1 + random.IntN(2)), random.IntN(8) == 0}, random.Int64N(20)
			history[i] = Operation{Input: in, Output: random.IntN(3), Call: call, Return: call + random.Int64N(8), Indeterminate: random.IntN(8) == 0}
			if random.IntN(12) == 0 {
				history[i].Return = math.MaxInt64
			}
		}
		expected := !slices.ContainsFunc(slots.Partition(history), func(part []Operation) bool {
			return !someOrderExplains(0, part) && !someOrderExplains(1, part)
		})
		model := slots.ToModel()
		if round%2 == 0 {
			model.ReadOnly = func(input, _ any) bool { return input.(command) == command{slot: input.(command).slot} }
			model.AlwaysLegal = func(input, output any) bool { return !model.ReadOnly(input, output) }
			model.Overwrites = func(input, _ any) bool { return input.(command).value != 0 && !input.(command).flaky }
			model.MayExplain = func(state, _, output any) bool {
				return state == output || slices.ContainsFunc(history, func(o Operation) bool { return o.Input.(command).flaky })
			}
		}
		verdict, info := CheckOperationsVerbose(model, history, 0)
		if (verdict == Ok) != expected || CheckOperations(model, history) != expected || CheckEvents(model, eventsOf(history)) != expected {
			t.Fatalf("expected %v for %+v:\n%s", expected, history, info)
		}
		info.Close()
		passes += int(flag(expected))
	}
	if passes < rounds/5 || passes > rounds*4/5 {
		t.Fatalf("%d of the histories pass, so one verdict is hardly tested", passes)
	}
}

func TestVisualize(t *testing.T) {
	model := slots.ToModel()
	model.DescribeOperation = func(_, output any) string { return fmt.Sprint("peek ", output) }
	verdict, info := CheckOperationsVerbose(model, []Operation{{Input: command{}, Output: 9, Metadata: "on n3"}}, time.Minute)
	var page strings.Builder
	if err := Visualize(model, info, &page); err != nil || verdict != Illegal || !strings.Contains(page.String(), "peek 9 (on n3)") {
		t.Fatal(err, info)
	}
}

func TestAStepThatItsTimeoutEndedIsNotIllegal(t *testing.T) {
	model := Model{Init: func() any { return nil }, StepContext: func(ctx context.Context, _, _, _ any) (bool, any) {
		<-ctx.Done()
		return false, nil
	}}
	if verdict := CheckOperationsTimeout(model, []Operation{{}}, 20*time.Millisecond); verdict != Unknown {
		t.Fatal(verdict)
	}
}

func TestUnpairedEventsAreRefused(t *testing.T) {
	for _, events := range [][]Event{{{Kind: CallEvent}}, {{Kind: ReturnEvent}}, {{Kind: CallEvent}, {Kind: CallEvent}}} {
		err, _ := panicOf(func() { CheckEvents(Model{}, events) }).(error)
		expectError(t, err, "history.malformed")
	}
}

func TestCornersOfPorcupinesForm(t *testing.T) {
	read := []Operation{{Input: command{}, Output: 0, Call: math.MaxInt64, Return: math.MaxInt64}}
	stateless := slots
	stateless.Init = func() []any { return nil }
	if !CheckOperations(slots.ToModel(), read) || CheckOperations(stateless.ToModel(), read) || !CheckOperations(stateless.ToModel(), nil) {
		t.Fatal("wrong verdict at the last instant, or with no initial state")
	}
	unsigned := Model{Init: func() any { return 0 }, Step: func(state, _, output any) (bool, any) { return !math.Signbit(output.(float64)), state }}
	if CheckOperations(unsigned, []Operation{{Output: 0.0}, {Output: math.Copysign(0, -1)}}) {
		t.Fatal("-0.0 was taken for 0.0")
	}
}

func TestSuccessorsMayComeInAnyOrder(t *testing.T) {
	tickets := map[string]bool{}
	for i := range 50 {
		tickets[fmt.Sprint(i, strings.Repeat(".", 1<<18))] = true
	}
	lottery := NondeterministicModel{Init: func() []any { return []any{strings.Repeat(" ", 1<<18)} }, Step: func(state, draws, output any) (next []any) {
		for ticket := range tickets {
			if draws == true || (ticket == state && ticket == output) {
				next = append(next, ticket)
			}
		}
		return next
	}}
	for ticket := range tickets {
		if !CheckOperations(lottery.ToModel(), []Operation{{Input: true}, {Output: ticket, Call: 1, Return: 1}}) {
			t.Fatal("a ticket that can be drawn was refused")
		}
	}
}
