// Reads the JSON Lines of the generators into typed calls.

package main

import (
	"bytes"
	"encoding/json"
	"log"
	"os"
	"strconv"

	"plumbline"
)

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

type event struct {
	Process int
	Type, F string
	Key     any
	Value   json.RawMessage
}

func decoded[T any](text []byte) (value T) {
	err := json.Unmarshal(text, &value)
	return must(value, err)
}

func read[I, O any](path string, input func(event) I, output func(event) O) (calls []plumbline.Call[I, O]) {
	running, now := map[int]int{}, int64(0)
	for line := range bytes.Lines(must(os.ReadFile(path))) {
		e := decoded[event](line)
		now++
		if e.Type == "invoke" {
			running[e.Process] = len(calls)
			calls = append(calls, plumbline.Call[I, O]{Client: e.Process, Input: input(e), Invoked: now, Status: plumbline.Indeterminate})
			continue
		}
		call := &calls[running[e.Process]]
		call.Returned = now
		switch e.Type {
		case "ok":
			call.Status, call.Output = plumbline.Answered, output(e)
		case "fail":
			call.Status = plumbline.Failed
		}
	}
	return calls
}

func bankCalls(path string) []plumbline.Call[transfer, []int] {
	return read(path, func(e event) transfer {
		in := decoded[transfer](e.Value)
		in.read = e.F == "read"
		return in
	}, func(e event) (balances []int) {
		if e.F == "read" {
			byName := decoded[map[string]int](e.Value)
			for account := range len(byName) {
				balances = append(balances, byName[strconv.Itoa(account)])
			}
		}
		return balances
	})
}

func revisionedKvCalls(path string) []plumbline.Call[request, reply] {
	return read(path, func(e event) request {
		in := decoded[request](e.Value)
		in.f = e.F
		return in
	}, func(e event) reply { return decoded[reply](e.Value) })
}

func logCalls(path string) []plumbline.Call[logCall, logReply] {
	return read(path, func(e event) logCall { return logCall{e.F == "read", decoded[int](e.Value)} }, func(e event) logReply {
		if e.F == "read" {
			return decoded[logReply](e.Value)
		}
		return logReply{Length: decoded[int](e.Value)}
	})
}

// registerCalls gives the values as a harness would hold them: nil, an int or a pair of ints.
func registerCalls(path string) []plumbline.Call[plumbline.Request, any] {
	value := func(e event) any {
		switch e.Value[0] {
		case 'n':
			return nil
		case '[':
			pair := decoded[[2]int](e.Value)
			return []any{pair[0], pair[1]}
		}
		return decoded[int](e.Value)
	}
	return read(path, func(e event) plumbline.Request { return plumbline.Request{Operation: e.F, Key: e.Key, Value: value(e)} }, value)
}
