// Typed and built-in models, the recorder, and what must not get lost at the boundary.

package plumbline

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
)

var background = context.Background()

func mustCheck[I, O any](t *testing.T, model Checker[I, O], calls []Call[I, O], options Options) *Result {
	t.Helper()
	result, err := Check(background, model, calls, options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(result.Close)
	return result
}

func expect(t *testing.T, result *Result, verdict CheckResult, phrases ...string) {
	t.Helper()
	report := strings.Join(strings.Fields(result.String()), " ")
	missing := slices.IndexFunc(phrases, func(phrase string) bool { return !strings.Contains(report, phrase) })
	if result.Verdict != verdict || result.Ok() != (verdict == Ok) || missing >= 0 {
		t.Fatalf("expected %s and %q, got:\n%s", verdict, phrases, result)
	}
}

func expectError(t *testing.T, err error, code string) {
	t.Helper()
	var refused *Error
	if !errors.As(err, &refused) || refused.Code != code {
		t.Fatalf("expected %s, got %v", code, err)
	}
}

func panicOf(work func()) (value any) {
	defer func() { value = recover() }()
	work()
	return nil
}

// inTurn gives the calls instants that do not overlap.
func inTurn[I, O any](calls ...Call[I, O]) []Call[I, O] {
	for i := range calls {
		calls[i].Invoked, calls[i].Returned = int64(2*i), int64(2*i+1)
	}
	return calls
}

// A note appends its text to a diary. One with no text reads the diary.
type note struct{ diary, text string }
type entry = Call[note, []string]

func diaries() TypedModel[[]string, note, []string] {
	return TypedModel[[]string, note, []string]{
		Name: "diaries",
		Init: func() []string { return nil },
		Step: func(lines []string, in note, seen *[]string) (bool, []string) {
			if in.text == "" {
				return seen == nil || slices.Equal(*seen, lines), lines
			}
			return true, append(slices.Clip(lines), in.text)
		},
		Key:           func(in note) string { return in.diary },
		DescribeState: func(lines []string) string { return "<" + strings.Join(lines, "+") + ">" },
		DescribeOperation: func(in note, seen *[]string) string {
			if in.text == "" && seen != nil {
				return "recall " + strings.Join(*seen, "+")
			}
			return "jot " + in.text
		},
		Objection: func([]string, note, *[]string) string { return "misremembers" },
	}
}

func manyDiaries(count int) (calls []entry) {
	for i := range count {
		name := string([]byte{byte(i), byte(i >> 8)})
		calls = append(calls, entry{Input: note{name, "a"}}, entry{Input: note{name, "b"}, Status: Indeterminate},
			entry{Input: note{name, "c"}, Status: Failed}, entry{Input: note{name, ""}, Output: []string{"a", "b"}})
	}
	return inTurn(calls...)
}

func TestReportsUseTheModelsWords(t *testing.T) {
	calls := inTurn(entry{Input: note{"x", "a"}}, entry{Input: note{"x", "b"}}, entry{Input: note{"x", ""}, Output: []string{"b"}})
	result := mustCheck(t, diaries(), calls, Options{})
	expect(t, result, Illegal, "model: diaries", "recall b", "<a+b>", "misremembers")
	var page strings.Builder
	if err := result.WritePage(&page); err != nil || !strings.Contains(page.String(), "&lt;a+b&gt;") {
		t.Fatal(err, page.String())
	}
	if report, err := json.Marshal(result); err != nil || !strings.Contains(string(report), `"subject_key":"x"`) {
		t.Fatal(err, string(report))
	}
	result.Close()
	expectError(t, result.WritePage(&page), "result.closed")
}

func TestKeysStatusesAndFacts(t *testing.T) {
	model := diaries()
	model.ReadOnly = func(in note, _ *[]string) bool { return in.text == "" }
	model.AlwaysLegal = func(in note, _ *[]string) bool { return in.text != "" }
	model.Needs = func(in note, seen *[]string) ([]string, bool) {
		if in.text != "" || seen == nil {
			return nil, false
		}
		return *seen, true
	}
	model.MayExplain = func(lines []string, _ note, seen []string) bool { return len(lines) <= len(seen) }
	calls := manyDiaries(1000)
	result := mustCheck(t, model, calls, Options{AuditFacts: true})
	expect(t, result, Ok, "1000 partitions", "2000 ok, 1000 failed, 1000 unanswered")
	if order := result.Order(); len(order) != 3000 || order[0] != 0 {
		t.Fatal(order)
	}
	calls[3999].Output = []string{"a", "c"}
	expect(t, mustCheck(t, model, calls, Options{}), Illegal, "recall a+c")
	model.Overwrites = model.AlwaysLegal
	_, err := Check(background, model, calls, Options{})
	expectError(t, err, "model.fact")
}

// liveModels collects garbage until the library has forgotten all models, or for some seconds.
func liveModels() (count int) {
	for range 500 {
		runtime.GC()
		answerers.mutex.Lock()
		count = int(answerers.used) - len(answerers.free)
		answerers.mutex.Unlock()
		if count == 0 {
			break
		}
		time.Sleep(10 * time.Millisecond)
	}
	return count
}

func TestAPanicReachesTheCallerAndLeaksNothing(t *testing.T) {
	calls := manyDiaries(1000)
	calls[3999].Output = nil
	for name, spoil := range map[string]func(*TypedModel[[]string, note, []string]){
		"Init":  func(m *TypedModel[[]string, note, []string]) { m.Init = func() []string { panic("boom") } },
		"Key":   func(m *TypedModel[[]string, note, []string]) { m.Key = func(note) string { panic("boom") } },
		"Hash":  func(m *TypedModel[[]string, note, []string]) { m.Hash = func([]string) uint64 { panic("boom") } },
		"Equal": func(m *TypedModel[[]string, note, []string]) { m.Equal = func(_, _ []string) bool { panic("boom") } },
		"Describe": func(m *TypedModel[[]string, note, []string]) {
			m.DescribeState = func([]string) string { panic("boom") }
		},
	} {
		model := diaries()
		spoil(&model)
		if value := panicOf(func() { mustCheck(t, model, calls, Options{}) }); value != "boom" {
			t.Errorf("%s: got %v", name, value)
		}
	}
	model := diaries()
	model.Step = func(lines []string, _ note, _ *[]string) (bool, []string) { return lines[7] == "", nil }
	fault, _ := panicOf(func() { mustCheck(t, model, calls, Options{}) }).(runtime.Error)
	if fault == nil || !strings.Contains(fault.Error(), "check_test.go") {
		t.Errorf("got %v", fault)
	}
	if _, err := Check(background, diaries(), calls, Options{}); err != nil {
		t.Fatal(err)
	}
	if count := liveModels(); count != 0 {
		t.Errorf("%d models are still held", count)
	}
}

func TestLimitsCancellationAndProgress(t *testing.T) {
	slow := diaries()
	step := slow.Step
	slow.Step = func(lines []string, in note, seen *[]string) (bool, []string) {
		time.Sleep(5 * time.Millisecond)
		return step(lines, in, seen)
	}
	calls := manyDiaries(5000)
	expect(t, mustCheck(t, diaries(), calls, Options{Budget: 10}), Unknown, "budget")
	expect(t, mustCheck(t, slow, calls, Options{Timeout: 20 * time.Millisecond}), Unknown, "timeout")
	ctx, cancel := context.WithCancel(background)
	result, err := Check(ctx, slow, calls, Options{Progress: func(int, int) { cancel() }})
	if err != nil {
		t.Fatal(err)
	}
	expect(t, result, Unknown, "cancel")
	if value := panicOf(func() { mustCheck(t, slow, calls, Options{Progress: func(int, int) { panic("boom") }}) }); value != "boom" {
		t.Fatal(value)
	}
}

func TestEqualContentsHashAlike(t *testing.T) {
	type node struct {
		next  *node
		rows  map[string]any
		sizes []int32
	}
	build := func(last int32) *node {
		made := &node{rows: map[string]any{}, sizes: []int32{1, last}}
		for i := range 50 {
			made.rows[fmt.Sprint(i)] = []any{i, 0.5, true}
		}
		made.next = made
		return made
	}
	if first := hashContents(build(2)); first != hashContents(build(2)) || first == hashContents(build(3)) {
		t.Fatal("the hash does not follow the contents")
	}
}

func TestBuiltInModels(t *testing.T) {
	type call = Call[Request, any]
	calls := inTurn(call{Input: Request{"write", "clé\n", map[string]int{"a": 1}}},
		call{Input: Request{"cas", "clé\n", []any{map[string]any{"a": 1.0}, `\ufffd`}}},
		call{Input: Request{"read", "clé\n", nil}, Output: `\ufffd`}, call{Input: Request{"read", 7, nil}, Output: int64(-3)})
	expect(t, mustCheck(t, Builtin{Name: "cas-register", Initial: -3}, calls, Options{}), Ok)
	expect(t, mustCheck(t, Builtin{Name: "cas-register"}, calls, Options{}), Illegal, "read -> -3")
	expect(t, mustCheck(t, Builtin{Name: "kv", AllowVacuous: true}, nil, Options{}), Ok)

	for code, value := range map[string]any{"call.value": "\xff", "model.value": 5} {
		calls[1].Input.Value = value
		_, err := Check(background, Builtin{Name: "cas-register"}, calls, Options{})
		expectError(t, err, code)
	}
	for _, hidden := range []any{errors.New("a"), []note{{}}, map[string]any{"a": &note{}}} {
		_, err := Check(background, Builtin{Name: "register"}, inTurn(call{Input: Request{"write", nil, hidden}}), Options{})
		expectError(t, err, "call.value")
	}
	// A write of nil that timed out writes nothing else.
	calls = inTurn(call{Input: Request{"write", nil, struct{ At time.Time }{}}}, call{Input: Request{"write", nil, nil}, Status: Indeterminate},
		call{Input: Request{"read", nil, nil}, Output: 999})
	expect(t, mustCheck(t, Builtin{Name: "register"}, calls, Options{}), Illegal)
	_, err := Check(background, Builtin{Name: "nonesuch"}, calls, Options{})
	expectError(t, err, "model.unknown")
	_, err = Check(background, TypedModel[int, Request, any]{}, calls, Options{})
	expectError(t, err, "model.incomplete")
	_, err = CheckFile(background, Builtin{Name: "kv"}, Options{}, "no/such/file")
	expectError(t, err, "file.unreadable")
}

func TestRecorder(t *testing.T) {
	typed, _ := NewRecorder(diaries())
	client := typed.Client()
	client.Invoke(note{"x", "a"}).Ok(nil)
	client.Invoke(note{"x", "b"}).Indeterminate()
	client.Invoke(note{"x", "c"}).Failed()
	client.Invoke(note{"x", "d"})
	typed.Nemesis("pause", "n1")
	read := client.Invoke(note{"x", ""})
	read.Ok([]string{"a", "d", "b"})
	result, _ := typed.Check(background, Options{})
	expect(t, result, Ok, "2 ok, 1 failed, 2 unanswered")
	read.Failed()
	_, err := typed.Check(background, Options{})
	expectError(t, err, "history.completed-twice")

	model, path := Builtin{Name: "register"}, filepath.Join(t.TempDir(), "history.jsonl")
	builtin, _ := NewRecorder(model)
	builtin.Client().Invoke(Request{"write", "x", 1}).Ok(nil)
	builtin.Client().Invoke(Request{"read", "x", nil}).Ok(2)
	if err := builtin.Save(path); err != nil {
		t.Fatal(err)
	}
	result, _ = CheckFile(background, model, Options{}, path)
	expect(t, result, Illegal, "read -> 2", "line 3")
}

func TestLiveCheck(t *testing.T) {
	counter := TypedModel[int, int, int]{
		Init: func() int { return 0 },
		Step: func(total, amount int, seen *int) (bool, int) {
			if amount < 0 {
				panic("boom")
			}
			return seen == nil || *seen == total+amount, total + amount
		},
		Needs: func(amount int, seen *int) (int, bool) {
			if seen == nil {
				return 0, false
			}
			return *seen - amount, true
		},
	}
	const calls = 20000
	for _, last := range []int{0, 1, -1} {
		recorder, _ := NewRecorder(counter)
		live, err := recorder.Live(background, Options{Window: 512})
		if err != nil {
			t.Fatal(err)
		}
		client := recorder.Client()
		for total := 1; total <= calls; total++ {
			client.Invoke(1).Ok(total)
		}
		live.CatchUp()
		// The numbers of dropped calls are given out again.
		var row spelling
		recorder.bound.spellOutput(&row, -1)
		if number, _ := strconv.Atoi(string(row.output)); live.Violated() || live.Doubt() != "" || number >= calls {
			t.Fatal(number)
		}
		client.Invoke(last).Ok(calls)
		if live.CatchUp(); live.Violated() != (last != 0) {
			t.Fatal("Violated is wrong after adding", last)
		}
		var result *Result
		if value := panicOf(func() { result, err = live.Finish() }); (value == "boom") != (last < 0) || err != nil {
			t.Fatal(value, err)
		} else if last == 0 {
			expect(t, result, Ok, "20001 ok")
		} else if last == 1 {
			expect(t, result, Illegal, "1 -> 20000")
		}
	}
}
